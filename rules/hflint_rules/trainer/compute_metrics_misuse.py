"""`compute_metrics` mistakes what it gets, or returns something other than a dict.

It is called with one `EvalPrediction`, which has `predictions` and `label_ids` and unpacks into
these two. `trainer.predict` returns the same two and `metrics`. If the model has several outputs,
as encoder-decoders do, `predictions` is a tuple that starts with the logits. The result must be a
dict from names to numbers.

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

from hflint.edits.intents import Rename, Replace, Wrap
from hflint.flow.events import Misused
from hflint.flow.scalars import Const, Number, Text
from hflint.flow.sequences import Seq
from hflint.flow.values import Value
from hflint.libraries.arrays import Tensor
from hflint.libraries.torch.events import ArrayMade
from hflint.libraries.transformers.trainer.events import MetricsComputed
from hflint.libraries.transformers.trainer.predictions import Gathered, Gathering, Outputs
from hflint.libraries.transformers.trainer.signatures import function_of
from hflint.rule import Edit, Report, Rule, Site
from hflint.source.syntax import text_of
from hflint_rules._wording import listing, nearest, quoted, sentence
from hflint_rules.trainer._returns import return_of

rule = Rule("compute-metrics-misuse", __doc__, order=20)

_MEANT = {"logits": "predictions", "preds": "predictions", "labels": "label_ids"}


@rule.on(MetricsComputed)
def signature_and_result(event: MetricsComputed, site: Site) -> Iterator[Report]:
    found = function_of(event.function)
    if found is None:
        return
    function = found[0]
    if event.unfilled:
        yield Report(
            f"The Trainer passes `{function.name}` one EvalPrediction and nothing for "
            f"{listing(event.unfilled)}, so evaluation fails.",
            [event.node],
            fixes=lambda names: _unpack(event),
        )
    elif what := _kind(event.result):
        node = return_of(function, event.result)
        yield Report(
            f"`{function.name}` returns {what}, but the Trainer needs a dict of metrics, so "
            "evaluation fails.",
            [node, event.node],
            fixes=lambda names: _name_results(node, event.result),
        )


@rule.on(Misused)
def missing_member(event: Misused, site: Site) -> Iterator[Report]:
    value = event.value
    if not isinstance(value, Gathered):
        return
    members = value.fields.names
    problem = f"has no attribute `{event.detail}`"
    if event.operation != "attribute":
        problem = "is not a dict"
    yield Report(
        f"{value.cls} {problem}, so this fails. It has the attributes {listing(members)}.",
        fixes=lambda names: _use_member(site.node, event.detail, members),
    )


@rule.on(Misused)
def tuple_as_array(event: Misused, site: Site) -> Iterator[Report]:
    if _gathering(event.value) and isinstance(site.node, ast.Attribute | ast.Subscript):
        yield _tuple_report(site.node.value, event.value)


@rule.on(ArrayMade)
def tuple_to_numpy(event: ArrayMade, site: Site) -> Iterator[Report]:
    origin = _gathering(event.source)
    # Start and end logits have one shape, so they do make an array.
    if origin and origin.head != "question-answering" and event.node:
        yield _tuple_report(event.node, event.source)


def _gathering(value: Value) -> Gathering | None:
    return value.origin if isinstance(value, Outputs) else None


def _tuple_report(node: ast.AST, predictions: Value) -> Report:
    return Report(
        f"{sentence(quoted(node, 'this'))} is a tuple of the model's outputs, with the logits "
        "first, so using it as one array fails.",
        [node],
        predictions.trace,
        lambda names: [Edit("Take the logits", [Wrap(node, after="[0]")])],
    )


def _kind(result: Value) -> str | None:
    if isinstance(result, Const) and result.value is None:
        return "nothing"
    if isinstance(result, Seq):
        return f"a {result.kind}" if result.kind != "iterator" else None
    if isinstance(result, Tensor):
        return "a number" if result.rank == 0 else "an array"
    if result.is_instance("builtins.str") or isinstance(result, Text):
        return "a string"
    return "a number" if isinstance(result, Const | Number) else None


def _name_results(node: ast.expr | None, result: Value) -> Iterator[Edit]:
    if isinstance(node, ast.Tuple | ast.List | ast.Set):
        pairs = (f'"{_name_for(e, at)}": {text_of(e)}' for at, e in enumerate(node.elts))
        yield Edit("Return a dict", [Replace(node, f"{{{', '.join(pairs)}}}")])
    elif node and not result.is_none():
        yield Edit("Return a dict", [Wrap(node, f'{{"{_name_for(node, 0)}": ', "}")])


def _name_for(node: ast.expr, position: int) -> str:
    if isinstance(node, ast.Name):
        return node.id
    callee = text_of(node.func).rpartition(".")[2] if isinstance(node, ast.Call) else ""
    fallback = f"score_{position + 1}" if position else "score"
    return callee.removesuffix("_score") if callee.endswith("_score") else fallback


def _unpack(event: MetricsComputed) -> Iterator[Edit]:
    if event.node and len(event.unfilled) == 1:
        call = Wrap(event.node, "lambda result: ", "(result.predictions, result.label_ids)")
        yield Edit("Pass it the predictions and the labels", [call])


def _use_member(node: ast.AST, name: str, members: tuple[str, ...]) -> Iterator[Edit]:
    meant = _MEANT.get(name) or nearest(name, members, cutoff=0.6)
    if meant and isinstance(node, ast.Attribute):
        yield Edit(f"Use `{meant}`", [Rename(node, meant)])
    elif meant and isinstance(node, ast.Subscript):
        yield Edit(f"Use `{meant}`", [Replace(node, f"{text_of(node.value)}.{meant}")])
