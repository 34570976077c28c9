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
from hflint.libraries.batching.collator import IGNORED, Collator
from hflint.libraries.transformers.models.events import ModelCalled
from hflint.libraries.transformers.models.heads import LANGUAGE_MODELS
from hflint.rule import Report, Rule, Site
from hflint_rules._wording import listing
from hflint_rules.labels import _batch
from hflint_rules.labels import _label_out_of_range_fixes as fixes

rule = Rule("label-out-of-range", __doc__, order=70)


@rule.on(ModelCalled)
def check(called: ModelCalled, site: Site) -> Iterator[Report]:
    labels = _batch.given_labels(called)
    if labels is None or not isinstance(labels.element, Number) or not _are_classes(called, labels):
        return
    trace, model = _labels_trace(called, labels), _batch.model_name(called)
    count = _batch.class_count(called)
    seen, possible = labels.element.occurs, labels.element.occurs | labels.element.possible
    # A tagger that sets its number of classes may keep the large tags out on purpose.
    is_default_tagger = called.model.head == "token-classification" and _batch.has_default_head(
        called
    )
    reached = possible if is_default_tagger else seen
    if count is not None and reached and (largest := max(reached)) >= count:
        doubt = _assume_reached(site, is_certain=largest in seen)
        yield Report(
            f"The labels go up to {largest}, but {model} has {count} classes, "
            f"0 to {count - 1}, so the loss fails.",
            _batch.data_places(called),
            combine(trace, doubt, called.model.num_labels.trace),
            lambda names: fixes.for_large(called, reached),
        )
        return
    # Label smoothing takes the labels from the model, and clamps the negative ones.
    if called.inputs.has("labels") and (negative := _negative(possible)):
        doubt = _assume_reached(site, is_certain=bool(_negative(seen)))
        yield Report(
            f"The labels hold {listing(negative)}, which is no class of {model}, so the loss "
            f"fails. Only {IGNORED} is ignored.",
            _batch.data_places(called),
            combine(trace, doubt, _why_a_classifier(called, site)),
            lambda names: fixes.for_negative(called, possible),
        )


def _are_classes(called: ModelCalled, labels: Tensor) -> bool:
    """Whether the loss is a cross entropy, as opposed to a regression or several labels a row."""
    head = called.model.head
    if labels.dtype != "int64":
        return False
    if head not in _batch.ROW_CLASSIFIERS:
        return head == "token-classification" or head in LANGUAGE_MODELS
    is_single = _batch.problem_type(called) not in ("regression", "multi_label_classification")
    return is_single and _batch.class_count(called) != 1 and labels.rank == 1


def _labels_trace(called: ModelCalled, labels: Tensor) -> Trace:
    """Without the assumption that rows differ in length, if padding only adds -100."""
    trace = combine(labels.trace, labels.element.trace)
    collator = called.feed and called.feed.collator
    if not isinstance(collator, Collator):
        return trace
    filler = collator.options.value("label_pad_token_id")
    if not isinstance(filler, Const) or filler.value != IGNORED:
        return trace
    column = _batch.label_column(called)
    shape = layout_of(column.entry.value).shape if column else ()
    lengths = [step for size in shape for step in size.trace]
    about_padding = [step for step in trace if step.node is collator.node or step in lengths]
    return tuple(step for step in trace if not (step.assumed and step in about_padding))


def _negative(numbers: frozenset[float]) -> list[float]:
    return sorted(number for number in numbers if number < 0 and number != IGNORED)


def _assume_reached(site: Site, *, is_certain: bool) -> Trace:
    return () if is_certain else assumption(site.node, "the code that writes that value is reached")


def _why_a_classifier(called: ModelCalled, site: Site) -> Trace:
    """A regressor would take negative labels."""
    if called.model.head not in _batch.ROW_CLASSIFIERS:
        return ()
    if _batch.class_count(called) is None or _batch.problem_type(called) is None:
        return assumption(site.node, "the model is a classifier, not a regressor")
    return called.model.num_labels.trace
