"""The labels have a type that the model's loss does not take.

Unless `problem_type` says otherwise, a classifier picks its loss from the labels: one output means
regression, 64-bit integers mean one class for each row, and anything else means several labels
for each row. So class numbers must be `int64`, and rows of zeros and ones must be floats. Text is
never a label. The default collator makes floats of a list called `label`, and takes `label_ids`
for a list.

```text error
ValueError: too many dimensions 'str'
```

```text error
RuntimeError: expected target dtype to be Long or Byte, but got Int
```

## Example

```python
from datasets import Dataset
from transformers import AutoModelForSequenceClassification, AutoTokenizer
from transformers import Trainer, TrainingArguments

name = "distilbert-base-uncased"
tokenizer = AutoTokenizer.from_pretrained(name)
tides = Dataset.from_dict({"text": ["Ebb", "Slack water"], "label": [0.0, 2.0]})
tides = tides.map(lambda row: tokenizer(row["text"]))
trainer = Trainer(
    model=AutoModelForSequenceClassification.from_pretrained(name, num_labels=3),
    args=TrainingArguments("out", max_steps=1, save_strategy="no", report_to="none"),
    train_dataset=tides,  # <-
    processing_class=tokenizer,
)
trainer.train()
```

```text error
ValueError: Target size (torch.Size([2])) must be the same as input size (torch.Size([2, 3]))
```

```diff
-from datasets import Dataset
+from datasets import Dataset, Value
-    train_dataset=tides,
+    train_dataset=tides.cast_column("label", Value("int64")),
```
"""

from collections.abc import Iterator
from typing import NamedTuple

from hflint.flow.events import Misused
from hflint.flow.scalars import Number, Text, widened
from hflint.flow.sequences import Seq
from hflint.flow.trace import Trace, assumptions, combine
from hflint.libraries.arrays import Tensor, kind_of, layout_of
from hflint.libraries.batching.events import Collated
from hflint.libraries.batching.feed import Feed
from hflint.libraries.events import LossNeeded
from hflint.libraries.transformers.models.events import ModelCalled
from hflint.libraries.transformers.models.heads import LANGUAGE_MODELS
from hflint.libraries.transformers.tokenizers.state import token_in
from hflint.rule import Report, Rule, Site
from hflint_rules.labels import _batch
from hflint_rules.labels import _label_dtype_fixes as fixes
from hflint_rules.labels._missing_loss import call_without_loss

rule = Rule("label-dtype", __doc__, order=35)
_MULTI_LABEL = "multi_label_classification"


class Mismatch(NamedTuple):
    wanted: str
    """The dtype."""
    purpose: str
    """Words that follow it in the message."""


@rule.on(ModelCalled)
def check_text_at_the_model(called: ModelCalled, site: Site) -> Iterator[Report]:
    given = called.inputs.value("labels")
    if isinstance(layout_of(given).element, Text) and called.model.head in _batch.ROW_CLASSIFIERS:
        column = _batch.label_column(called)
        report = _text_report(column.name if column else "labels", called.feed, given.trace)
        yield report._replace(at=_batch.data_places(called))


@rule.on(ModelCalled)
def check_numbers(called: ModelCalled, site: Site) -> Iterator[Report]:
    labels = _batch.given_labels(called)
    if labels is None or not called.inputs.has("labels"):
        return
    if mismatch := _mismatch(called, labels):
        rests_on_count = called.model.head in _batch.ROW_CLASSIFIERS
        classes = called.model.num_labels.trace if rests_on_count else ()
        yield Report(
            f"The labels are {labels.dtype}, but {_batch.model_name(called)} needs "
            f"{mismatch.wanted} {mismatch.purpose}, so the loss fails.",
            [_batch.written_in_call(called, "labels"), *_batch.data_places(called)],
            combine(labels.trace, labels.element.trace, classes),
            lambda names: fixes.for_numbers(called, labels, mismatch.wanted),
        )


@rule.on(ModelCalled)
def check_problem_type(called: ModelCalled, site: Site) -> Iterator[Report]:
    labels, count = _batch.given_labels(called), _batch.class_count(called)
    if labels is None or labels.rank != 1 or count in (None, 1) or "labels" not in called.inputs:
        return
    setting = called.model.problem_type
    if called.model.head in _batch.ROW_CLASSIFIERS and _batch.problem_type(called) == _MULTI_LABEL:
        yield Report(
            f"The labels are one number for each row, but with `{_MULTI_LABEL}` "
            f"{_batch.model_name(called)} needs {count} floats for each, so the loss fails.",
            _batch.data_places(called),
            combine(labels.trace, setting.trace, called.model.num_labels.trace),
            lambda names: fixes.use_single_label(setting),
        )


@rule.on(ModelCalled)
def check_list(called: ModelCalled, site: Site) -> Iterator[Report]:
    labels, written = called.inputs.value("labels"), _batch.written_in_call(called, "labels")
    ids = called.inputs.value("input_ids")
    if not isinstance(labels, Seq) or not isinstance(ids, Tensor) or ids.framework != "pt":
        return
    if written and called.model.label_names == ("labels",) and not token_in(labels):
        yield Report(
            f"The labels are a {labels.kind}, but {_batch.model_name(called)} needs a tensor, so "
            "the loss fails.",
            [written],
            assumptions(labels.trace),
            lambda names: fixes.to_tensor(written),
        )


@rule.on(Collated)
def check_label_ids(event: Collated, site: Site) -> Iterator[Report]:
    """The default collator looks at the first member of `label_ids`."""
    entry, feed = event.fields.get("label_ids"), event.feed
    if event.collator.kind != "default" or event.fields.has("label") is not False or not entry:
        return
    is_one_number = entry.certain and isinstance(widened(entry.value), Number)
    if is_one_number and event.collator.framework == "pt":
        yield Report(
            f"`label_ids` is one number, but {event.collator.name} takes it for a list and fails. "
            "One class for each row goes in `label`.",
            [feed.dataset_node if feed else None],
            event.row.trace,
            lambda names: fixes.rename_label_ids(entry, feed),
        )


@rule.on(Collated)
def check_text_at_the_collator(event: Collated, site: Site) -> Iterator[Report]:
    for key, entry in event.texts():
        if key in _batch.LABEL_COLUMNS:
            yield _text_report(str(key), event.feed, combine(event.row.trace, entry.value.trace))
            return


@rule.on(Misused)
@rule.on(LossNeeded)
def check_skipped_text(event: object, site: Site) -> Iterator[Report]:
    """The default collator leaves out a column of strings."""
    called = call_without_loss(event)
    column = called and _batch.label_column(called)
    if called and column and isinstance(layout_of(column.entry.value).element, Text):
        yield _text_report(column.name, called.feed, _batch.data_trace(called))


def _mismatch(called: ModelCalled, labels: Tensor) -> Mismatch | None:
    head, count = called.model.head, _batch.class_count(called)
    problem = _batch.problem_type(called)
    # torch's cross entropy takes bytes too.
    if labels.dtype in (None, "uint8"):
        return None
    classes = Mismatch("int64", "class numbers") if labels.dtype != "int64" else None
    if head == "token-classification" or head in LANGUAGE_MODELS:
        return classes
    if head not in _batch.ROW_CLASSIFIERS or count in (None, 1) or problem in (None, "regression"):
        return None
    if labels.shape is None or labels.rank not in (1, 2):
        return None
    is_multi_hot = labels.rank == 2 and (labels.shape[1].exact == count or problem == _MULTI_LABEL)
    if is_multi_hot and problem != "single_label_classification":
        is_float = kind_of(labels.dtype) == "float"
        return None if is_float else Mismatch("float32", "for several labels in a row")
    return classes if labels.rank == 1 and problem != _MULTI_LABEL else None


def _text_report(column: str, feed: Feed | None, trace: Trace) -> Report:
    return Report(
        f"`{column}` holds text, which cannot become a tensor of labels. The model needs numbers.",
        [feed.dataset_node if feed else None],
        trace,
        lambda names: fixes.for_text(column, feed, names) if feed else (),
    )
