"""A label is not one of the model's classes.

Classes count from 0 to `num_labels - 1`, and `num_labels` is 2 unless you or the checkpoint say
otherwise. Only -100 means "no label". `trainer.predict` computes the loss whenever a label column
is there, so a dummy -1 fails too, as in imdb's `unsupervised` split and most GLUE test splits.

On a GPU the error is this one:

```text error
RuntimeError: CUDA error: device-side assert triggered
```

```text error
Assertion `t >= 0 && t < n_classes` failed.
```

After it every CUDA call in the process fails in the same way, mended code included.
**Restart the process or the notebook's kernel** before you try the fix.

## Example

```python
from datasets import Dataset
from transformers import AutoModelForSequenceClassification, AutoTokenizer
from transformers import Trainer, TrainingArguments

name = "distilbert-base-uncased"
tokenizer = AutoTokenizer.from_pretrained(name)
unseen = Dataset.from_dict({"text": ["Worth the wait", "Too long"], "label": [-1, -1]})
unseen = unseen.map(lambda row: tokenizer(row["text"]))
trainer = Trainer(
    model=AutoModelForSequenceClassification.from_pretrained(name),
    args=TrainingArguments("out", report_to="none"),
    processing_class=tokenizer,
)
print(trainer.predict(unseen).predictions)  # <-
```

```text error
IndexError: Target -1 is out of bounds.
```

```diff
-print(trainer.predict(unseen).predictions)
+print(trainer.predict(unseen.remove_columns("label")).predictions)
```
"""

from collections.abc import Iterator

from hflint.flow.scalars import Const, Number
from hflint.flow.trace import Trace, assumption, combine
from hflint.libraries.arrays import Tensor, layout_of
from hflint.libraries.batching.collator import Collator
from hflint.libraries.transformers.models.events import ModelCalled
from hflint.rule import Report, Rule, Site
from hflint_rules._wording import listing
from hflint_rules.labels import _batch
from hflint_rules.labels import _label_out_of_range_fixes as fixes
from hflint_rules.labels._batch import IGNORED

rule = Rule("label-out-of-range", __doc__, order=70)


@rule.on(ModelCalled)
def check(called: ModelCalled, site: Site) -> Iterator[Report]:
    labels, count = _batch.given_labels(called), _batch.class_count(called)
    if labels is None or labels.dtype != "int64" or not isinstance(labels.element, Number):
        return
    head = called.model.head
    if head in _batch.PER_ROW:
        is_single = _batch.problem_type(called) not in ("regression", "multi_label_classification")
        if count == 1 or not is_single or labels.rank != 1:
            return
    elif head != "token-classification" and head not in _batch.LANGUAGE_MODELS:
        return
    seen, likely = labels.element.occurs, labels.element.occurs | labels.element.possible
    trace = _trace(called, labels)
    model = _batch.model_name(called)
    # A program that thinks of its classes may keep the large ones out on purpose.
    reached = likely if head == "token-classification" and _batch.has_default_head(called) else seen
    too_large = sorted(n for n in reached if count is not None and n >= count)
    if too_large and count is not None:
        doubt = _unless_reached(site, is_certain=too_large[-1] in seen)
        yield Report(
            f"The labels go up to {too_large[-1]}, but {model} has {count} classes, "
            f"0 to {count - 1}, so the loss fails.",
            _batch.handed_over(called),
            combine(trace, doubt, called.model.num_labels.trace),
            lambda names: fixes.for_large(called, reached),
        )
    # The smoothed loss clamps negative labels.
    elif called.inputs.has("labels") and (negative := _negative(likely)):
        yield Report(
            f"The labels hold {listing(negative)}, which is no class of {model}, so the loss "
            f"fails. Only {IGNORED} is ignored.",
            _batch.handed_over(called),
            combine(trace, _doubts(called, site, is_certain=bool(_negative(seen)))),
            lambda names: fixes.for_negative(called, likely),
        )


def _trace(called: ModelCalled, labels: Tensor) -> Trace:
    """Whether a collator has to pad the labels does not matter if it pads them with -100."""
    trace, collator = (
        combine(labels.trace, labels.element.trace),
        called.feed and called.feed.collator,
    )
    if not isinstance(collator, Collator):
        return trace
    filler = collator.options.value("label_pad_token_id")
    if not isinstance(filler, Const) or filler.value != IGNORED:
        return trace
    column = _batch.label_column(called)
    lengths = (
        [step for size in layout_of(column.entry.value).shape for step in size.trace]
        if column
        else []
    )
    return tuple(s for s in trace if not (s.assumed and (s.node is collator.node or s in lengths)))


def _negative(numbers: frozenset[float]) -> list[float]:
    return sorted(number for number in numbers if number < 0 and number != IGNORED)


def _unless_reached(site: Site, *, is_certain: bool) -> Trace:
    return () if is_certain else assumption(site.node, "the code that writes that value is reached")


def _doubts(called: ModelCalled, site: Site, *, is_certain: bool) -> Trace:
    doubts = _unless_reached(site, is_certain=is_certain)
    if called.model.head not in _batch.PER_ROW:
        return doubts
    if _batch.class_count(called) is None or _batch.problem_type(called) is None:
        return (*doubts, *assumption(site.node, "the model is a classifier, not a regressor"))
    return combine(doubts, called.model.num_labels.trace)
