"""`compute_metrics` mistakes what it gets, or returns something other than a dict.

It is called with one `EvalPrediction`, which has `predictions` and `label_ids` and unpacks into
these two NumPy arrays. `trainer.predict` returns the same two and `metrics`. If the model has
several outputs, as encoder-decoders do, `predictions` is a tuple that starts with the logits. The
result must be a dict from names to numbers, and `evaluate` returns those names after `eval_`.

NumPy arrays have no `.cpu()` or `.softmax()`, and take `axis` where torch takes `dim`. F1,
precision and recall need an `average` other than "binary" if there are more than two classes.
`roc_auc_score` takes one score for each row unless it is given `multi_class`. scikit-learn's
metrics take a tagger's labels only as one flat array, from which -100 should be left out.

```text error
'EvalPrediction' object has no attribute
```

```text error
'tuple' object has no attribute 'argmax'
```

## Example

```python
from sklearn.metrics import accuracy_score
from transformers import AutoModelForSequenceClassification, Trainer, TrainingArguments


def score(result):
    return accuracy_score(result.label_ids, result.predictions.argmax(-1))  # <-


rows = [{"input_ids": [101, 2204, 102], "label": 1}, {"input_ids": [101, 2919, 102], "label": 0}]
model = AutoModelForSequenceClassification.from_pretrained("distilbert-base-uncased")
Trainer(model, TrainingArguments("out", report_to="none"), compute_metrics=score).evaluate(rows)
```

```text error
object does not support item assignment
```

```diff
-    return accuracy_score(result.label_ids, result.predictions.argmax(-1))
+    return {"accuracy": accuracy_score(result.label_ids, result.predictions.argmax(-1))}
```
"""

import ast
from collections.abc import Iterator

from hflint.edits.intents import Replace, Wrap
from hflint.flow.events import Misused
from hflint.flow.scalars import Const, Number, Text
from hflint.flow.sequences import Seq
from hflint.flow.trace import assumption, assumptions, combine
from hflint.flow.values import Value
from hflint.libraries.arrays import Tensor
from hflint.libraries.sklearn.metrics import (
    ClassesCompared,
    ScoresRanked,
    TwoClassesExpected,
    metric_name,
)
from hflint.libraries.torch.events import ArrayMade, TensorExpected
from hflint.libraries.transformers.models.outputs import TENSOR_MEMBERS
from hflint.libraries.transformers.trainer.events import MetricsComputed, MetricsUncallable
from hflint.libraries.transformers.trainer.predictions import Gathered, Gathering, Metrics, Outputs
from hflint.rule import Remedy, Report, Rule, Site
from hflint_rules._wording import listing, quoted, sentence
from hflint_rules.trainer import _compute_metrics_fixes as fixes
from hflint_rules.trainer._returns import return_of

rule = Rule("compute-metrics-misuse", __doc__, order=20)


@rule.on(MetricsComputed)
def check_signature_and_result(event: MetricsComputed, site: Site) -> Iterator[Report]:
    function = event.function
    if event.unfilled:
        yield Report(
            f"The Trainer passes `{function.name}` one EvalPrediction and nothing for "
            f"{listing(event.unfilled)}, so evaluation fails.",
            [event.node],
            fixes=lambda names: fixes.pass_both(event),
        )
    elif what := _described(event.result):
        node = return_of(function, event.result)
        yield Report(
            f"`{function.name}` returns {what}, but the Trainer needs a dict of metrics, so "
            "evaluation fails.",
            [node, event.node],
            fixes=lambda names: fixes.name_results(node, event.result),
        )


@rule.on(MetricsUncallable)
def check_uncallable(event: MetricsUncallable, site: Site) -> Iterator[Report]:
    if metric := metric_name(event.given):
        yield Report(
            f"The Trainer passes `{metric}` one EvalPrediction, but it needs the labels and the "
            "predicted classes, so evaluation fails.",
            [event.node],
            fixes=lambda names: fixes.adapt_metric(event, metric),
        )
        return
    yield Report(
        f"`compute_metrics` takes a function, but {quoted(event.node, 'this')} is "
        f"{_described(event.given) or 'a dict'}, which the Trainer cannot call.",
        [event.node],
        assumptions(event.given.trace),
        lambda names: fixes.pass_function(event),
    )


@rule.on(Misused)
def check_missing_member(event: Misused, site: Site) -> Iterator[Report]:
    value = event.value
    if not isinstance(value, Gathered):
        return
    members = value.fields.names
    if event.operation == "iterate":
        yield Report(
            f"{value.cls} unpacks into {listing(members)}, so this assignment fails.",
            fixes=lambda names: fixes.unpack_all(site.node, len(members)),
        )
        return
    is_attribute = event.operation == "attribute"
    problem = f"has no attribute `{event.detail}`" if is_attribute else "is not a dict"
    yield Report(
        f"{value.cls} {problem}, so this fails. It has the attributes {listing(members)}.",
        fixes=lambda names: fixes.use_member(site.node, event.detail, members),
    )


@rule.on(Misused)
def check_tuple_as_array(event: Misused, site: Site) -> Iterator[Report]:
    if _tuple_origin(event.value) and isinstance(site.node, ast.Attribute | ast.Subscript):
        yield _tuple_report(site.node.value, event.value)


@rule.on(ArrayMade)
def check_tuple_to_numpy(event: ArrayMade, site: Site) -> Iterator[Report]:
    origin = _tuple_origin(event.source)
    # Start and end logits have one shape, so they do make an array.
    if origin and origin.head != "question-answering" and event.node:
        yield _tuple_report(event.node, event.source)


@rule.on(TensorExpected)
def check_array_to_torch(event: TensorExpected, site: Site) -> Iterator[Report]:
    if _tuple_origin(event.value) and event.node:
        yield _tuple_report(event.node, event.value)
    else:
        yield from _array_report(event.node, event.value, f"`{event.function}`")


@rule.on(Misused)
def check_torch_method(event: Misused, site: Site) -> Iterator[Report]:
    if isinstance(site.node, ast.Attribute) and event.detail in TENSOR_MEMBERS | {"long"}:
        yield from _array_report(site.node.value, event.value, f"`.{event.detail}`")


@rule.on(Misused)
def check_torch_keyword(event: Misused, site: Site) -> Iterator[Report]:
    array = event.value
    if event.operation == "call" and isinstance(array, Tensor) and _is_gathered(array):
        yield Report(
            f"The predictions are a NumPy array, which takes `axis`, not `{event.detail}`, so "
            "this call fails.",
            trace=array.trace,
            fixes=lambda names: fixes.use_axis(site.node),
        )


@rule.on(TwoClassesExpected)
def check_binary_average(event: TwoClassesExpected, site: Site) -> Iterator[Report]:
    labels = event.labels
    if not isinstance(labels, Tensor) or not isinstance(labels.origin, Gathering):
        return
    # A test since the evaluation, such as `len(set(labels)) == 2`, may keep more classes away.
    if labels.rank != 1 or event.path != labels.origin.path:
        return
    classes = labels.element.occurs if isinstance(labels.element, Number) else frozenset()
    if len(classes) > 2:
        yield Report(
            f"`{event.metric}` takes two classes unless `average` says how to combine more, but "
            f"the labels have {len(classes)}, so evaluation fails.",
            trace=combine(labels.trace, labels.element.trace),
            fixes=lambda names: fixes.choose_average(site.node),
        )


@rule.on(ClassesCompared)
def check_rows_of_tags(event: ClassesCompared, site: Site) -> Iterator[Report]:
    """scikit-learn takes a table only if it holds two values, which it reads as flags."""
    if event.library != "sklearn" or len(event.compared) != 2:
        return
    predicted, true = event.compared
    labels = true.value
    if not isinstance(labels, Tensor) or not isinstance(labels.origin, Gathering):
        return
    tags = labels.element
    is_table = labels.rank == 2 and labels.origin.head == "token-classification"
    if not is_table or not isinstance(tags, Number) or len(tags.occurs | tags.possible) <= 2:
        return
    doubt = assumption(site.node, "the labels hold more than two different numbers")
    yield Report(
        f"{sentence(quoted(true.node, 'this'))} has a row of tags for each text, but "
        f"`{event.metric}` takes one flat array, so evaluation fails.",
        [true.node],
        combine(labels.trace, tags.trace, doubt if len(tags.occurs) <= 2 else ()),
        lambda names: fixes.keep_tagged_tokens(true, predicted),
    )


@rule.on(ScoresRanked)
def check_scores_for_auc(event: ScoresRanked, site: Site) -> Iterator[Report]:
    labels, scores = event.labels, event.scores.value
    if not isinstance(labels, Tensor) or not _is_gathered(labels) or labels.rank != 1:
        return
    if not isinstance(scores, Tensor) or scores.shape is None or scores.rank != 2:
        return
    columns = scores.shape[1]
    if columns.exact is not None and columns.exact > 1:
        yield Report(
            "Without `multi_class`, `roc_auc_score` takes one score for each row, but "
            f"{quoted(event.scores.node, 'this')} has {columns.exact}, so evaluation fails.",
            [event.scores.node],
            combine(scores.trace, columns.trace),
            lambda names: fixes.take_margin(event.scores.node) if columns.exact == 2 else (),
        )


@rule.on(Misused)
def check_unprefixed_metric(event: Misused, site: Site) -> Iterator[Report]:
    if isinstance(event.value, Metrics) and isinstance(site.node, ast.Subscript):
        meant, key = f"eval_{event.detail}", site.node.slice
        yield Report(
            f"`evaluate` calls this metric `{meant}`, so reading `{event.detail}` fails.",
            fixes=lambda names: [Remedy(f"Read `{meant}`", [Replace(key, f'"{meant}"')])],
        )


def _is_gathered(array: Tensor) -> bool:
    return isinstance(array.origin, Gathering)


def _array_report(node: ast.AST | None, array: Value, operation: str) -> Iterator[Report]:
    if isinstance(array, Tensor) and _is_gathered(array):
        yield Report(
            f"{sentence(quoted(node, 'this'))} is a NumPy array, not a torch tensor, so "
            f"{operation} fails.",
            [node],
            array.trace,
            lambda names: fixes.to_torch(node),
        )


def _tuple_origin(value: Value) -> Gathering | None:
    """The evaluation that made the value, if it is a tuple of predictions."""
    return value.origin if isinstance(value, Outputs) else None


def _tuple_report(node: ast.AST, predictions: Value) -> Report:
    return Report(
        f"{sentence(quoted(node, 'this'))} is a tuple of the model's outputs, with the logits "
        "first, so using it as one array fails.",
        [node],
        predictions.trace,
        lambda names: [Remedy("Take the logits", [Wrap(node, after="[0]")])],
    )


def _described(result: Value) -> str | None:
    """Words for a value that is known not to be a dict."""
    if isinstance(result, Const) and result.value is None:
        return "nothing"
    if isinstance(result, Seq):
        return f"a {result.kind}" if result.kind != "iterator" else None
    if isinstance(result, Tensor):
        return "a number" if result.rank == 0 else "an array"
    if result.is_instance("builtins.str") or isinstance(result, Text):
        return "a string"
    return "a number" if isinstance(result, Const | Number) else None
