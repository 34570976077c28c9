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

from hflint.edits.intents import Intent, Remove, Replace, SetKeyword, Wrap
from hflint.flow.scalars import Const, Number
from hflint.flow.trace import Trace, assumption, combine
from hflint.libraries.transformers.models.events import ModelCalled
from hflint.rule import Edit, Report, Rule, Site
from hflint_rules._wording import listing
from hflint_rules.labels import _batch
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
    seen = labels.element.occurs
    trace = combine(labels.trace, labels.element.trace)
    model = _batch.model_name(called)
    too_large = sorted(n for n in seen if count is not None and n >= count)
    if too_large and count is not None:
        yield Report(
            f"The labels go up to {too_large[-1]}, but {model} has {count} classes, "
            f"0 to {count - 1}, so the loss fails.",
            _batch.handed_over(called),
            combine(trace, called.model.num_labels.trace),
            lambda names: _fit_classes(called, seen, count),
        )
    # The smoothed loss clamps negative labels.
    elif called.inputs.has("labels") and (negative := _negative(seen | labels.element.possible)):
        yield Report(
            f"The labels hold {listing(negative)}, which is no class of {model}, so the loss "
            f"fails. Only {IGNORED} is ignored.",
            _batch.handed_over(called),
            combine(trace, _doubts(called, site, is_certain=bool(_negative(seen)))),
            lambda names: _leave_out(called, seen),
        )


def _negative(numbers: frozenset[float]) -> list[float]:
    return sorted(number for number in numbers if number < 0 and number != IGNORED)


def _doubts(called: ModelCalled, site: Site, *, is_certain: bool) -> Trace:
    doubts = (
        () if is_certain else assumption(site.node, "the code that writes that value is reached")
    )
    if called.model.head not in _batch.PER_ROW:
        return doubts
    if _batch.class_count(called) is None or _batch.problem_type(called) is None:
        return (*doubts, *assumption(site.node, "the model is a classifier, not a regressor"))
    return combine(doubts, called.model.num_labels.trace)


def _leave_out(called: ModelCalled, seen: frozenset[float]) -> Iterator[Edit]:
    column = _batch.label_column(called)
    if column is None or len(seen) != 1 or (called.step and called.step.phase != "predict"):
        return
    title = f"Remove `{column.name}` for prediction"
    if table := _batch.table_node(called, column.name):
        yield Edit(title, [Wrap(table, after=f'.remove_columns("{column.name}")')])
    elif column.entry.key_node:
        yield Edit(title, [Remove(column.entry.key_node)])


def _fit_classes(called: ModelCalled, seen: frozenset[float], count: int) -> Iterator[Edit]:
    classes = int(max(seen)) + 1
    column = _batch.label_column(called)
    if min(seen) == 1 and classes == count + 1 and called.model.head in _batch.PER_ROW:
        title = "Count the labels from 0"
        if column and (table := _batch.table_node(called, column.name)):
            shift = f'.map(lambda row: {{"{column.name}": row["{column.name}"] - 1}})'
            yield Edit(title, [Wrap(table, after=shift)])
        elif written := _batch.written_in_call(called, "labels") or (column and column.entry.node):
            yield Edit(title, [Wrap(written, after=" - 1")])
    loaded, declared = called.model.loaded, called.model.num_labels
    if loaded is None or loaded.node is None or loaded.given("id2label") is not False:
        return
    intents: list[Intent] = [SetKeyword(loaded.node, "num_labels", str(classes))]
    if isinstance(declared, Const) and declared.node:
        intents = [Replace(declared.node, str(classes))]
    elif loaded.given("config") is not False:
        return
    checkpoint = called.model.checkpoint
    if checkpoint and (checkpoint.architecture or "").endswith("Classification"):
        intents.append(SetKeyword(loaded.node, "ignore_mismatched_sizes", "True"))
    yield Edit(f"Give the model {classes} classes", intents)
