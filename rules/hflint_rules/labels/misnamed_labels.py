"""The labels have a name that the model does not look for.

`forward` takes `labels`. Trainer also keeps `label` and `label_ids`, which its collators rename,
and drops every other column, whatever `label_names` says. A plain DataLoader renames nothing, so
there even `label` is wrong: transformers 4 mostly refuses the keyword, and 5 swallows it and
returns no loss. With `label_names=["label"]` training works, and evaluation finds no labels.

```text error
TypeError: DistilBertForSequenceClassification.forward() got an unexpected keyword argument 'label'
```

## Example

```python
from datasets import Dataset
from transformers import AutoModelForSequenceClassification, AutoTokenizer
from transformers import Trainer, TrainingArguments

name = "distilbert-base-uncased"
tokenizer = AutoTokenizer.from_pretrained(name)
mails = Dataset.from_dict({"text": ["Win a yacht", "Lunch?"], "spam": [1, 0]})
mails = mails.map(lambda row: tokenizer(row["text"]))
trainer = Trainer(
    model=AutoModelForSequenceClassification.from_pretrained(name),
    args=TrainingArguments("out", max_steps=1, save_strategy="no", report_to="none"),
    train_dataset=mails,  # <-
    processing_class=tokenizer,
)
trainer.train()
```

```text error
ValueError: The model did not return a loss from the inputs, only the following keys: logits
```

```diff
-    train_dataset=mails,
+    train_dataset=mails.rename_column("spam", "labels"),
```
"""

import ast
from collections.abc import Iterator

from hflint.edits.intents import InsertBefore, Intent, Rename, Wrap
from hflint.flow.events import Misused
from hflint.flow.trace import assumptions, combine
from hflint.libraries.batching.collator import Collator, Kind
from hflint.libraries.events import LossNeeded
from hflint.libraries.torch.events import Backward, TensorExpected
from hflint.libraries.transformers.models.events import ModelCalled
from hflint.rule import Remedy, Report, Rule, Site
from hflint.source.syntax import ancestors, start_of, statement_of, syntax_of
from hflint_rules._wording import listing
from hflint_rules.labels import _batch
from hflint_rules.labels._batch import Column
from hflint_rules.labels._misnamed_columns import misnamed_columns
from hflint_rules.labels._missing_loss import call_without_loss, decoder_lacks_inputs

rule = Rule("misnamed-labels", __doc__, order=39)
# The keys that each kind of collator turns into `labels`.
_RENAMED_BY: dict[Kind | None, tuple[str, ...]] = {
    "default": ("label", "label_ids"),
    "padding": ("label", "label_ids"),
    "seq2seq": ("label",),
}


@rule.on(Misused)
@rule.on(TensorExpected)
@rule.on(LossNeeded)
@rule.on(Backward)
@rule.on(ModelCalled)
def check_loss(event: object, site: Site) -> Iterator[Report]:
    called = call_without_loss(event)
    if called is None or not called.model.label_names or not (columns := misnamed_columns(called)):
        return
    is_passed = columns[0].name in called.inputs
    # The message names only the columns that share the fate of the likeliest.
    names = listing(c.name for c in columns if (c.name in called.inputs) == is_passed)
    fate = f"{_batch.model_name(called)} ignores {names}" if is_passed else f"Trainer drops {names}"
    yield _report(called, columns, f"{fate}, and nothing is called `labels`, so there is no loss.")


@rule.on(ModelCalled)
def check_refused(called: ModelCalled, site: Site) -> Iterator[Report]:
    """The call fails before any loss is missed."""
    forward = called.model.cls and called.model.cls.forward
    if not forward or not called.model.accepts("labels"):
        return
    if forward.takes_any_keyword is not False and not decoder_lacks_inputs(called):
        return
    refused = [
        c for c in misnamed_columns(called) if c.name in called.inputs and "label" in c.name.lower()
    ]
    if refused and called.inputs.has("labels") is False and called.model.framework == "pt":
        model = _batch.model_name(called)
        message = f"{model} takes `labels`, not `{refused[0].name}`, so the call fails."
        report = _report(called, refused, message)
        yield report._replace(trace=combine(report.trace, assumptions(called.model.trace)))


@rule.on(ModelCalled)
def check_declared(called: ModelCalled, site: Site) -> Iterator[Report]:
    """Evaluation looks for `label_names` in the batch, after the collator has renamed `label`."""
    step = called.step
    if step is None or step.phase != "evaluate" or not called.inputs.has("labels"):
        return
    collator = called.feed and called.feed.collator
    renamed = _RENAMED_BY.get(collator.kind, ()) if isinstance(collator, Collator) else ()
    declared = [name for name in _batch.declared_names(called) if name.value in renamed]
    if name := next((n for n in declared if called.inputs.has(n.value) is False), None):
        edits = [Remedy("Use `labels`", [Rename(name.node, "labels")])] if name.node else []
        yield Report(
            f"`label_names` has `{name.value}`, but in a batch that is called `labels`, so "
            "evaluation gives no loss and no metrics.",
            [name.node],
            step.settings.assumed("label_names"),
            lambda names: edits,
            "warning",
        )


def _report(called: ModelCalled, columns: list[Column], message: str) -> Report:
    key = columns[0].entry.key_node
    # A key that is written outside any function is the raw data's own, and may stay as it is.
    written = key if key and any(isinstance(n, ast.FunctionDef) for n in ancestors(key)) else None
    return Report(
        message,
        [written, *_batch.data_places(called)],
        combine(_batch.data_trace(called), _batch.without_assumptions(called.model.trace)),
        lambda names: (edit for column in columns for edit in _renames(called, column)),
    )


def _renames(called: ModelCalled, column: Column) -> Iterator[Remedy]:
    intents = _in_loop(called, column.name) or _in_data(called, column)
    declared = [n.node for n in _batch.declared_names(called) if n.value == column.name]
    if intents:
        yield Remedy(
            f"Rename `{column.name}` to `labels`",
            [*intents, *(Rename(node, "labels") for node in declared if node)],
        )


def _in_data(called: ModelCalled, column: Column) -> list[Intent]:
    if tables := _batch.datasets_with(called, column.name):
        return [Wrap(table, after=f'.rename_column("{column.name}", "labels")') for table in tables]
    return [Rename(column.entry.key_node, "labels")] if column.entry.key_node else []


def _in_loop(called: ModelCalled, name: str) -> list[Intent]:
    """If the program reads the old key from its batches, only the batch at hand is changed."""
    call, loop = called.node, _batch.loop_around(called)
    spread = [keyword.value for keyword in getattr(call, "keywords", ()) if keyword.arg is None]
    if call is None or loop is None or len(spread) != 1 or not isinstance(spread[0], ast.Name):
        return []
    batch = spread[0].id
    if not any(_reads(statement, batch, name) for statement in syntax_of(call).body):
        return []
    start = start_of(statement_of(call))
    later = [key for key in _reads(loop, batch, name) if start_of(key) > start]
    return [
        InsertBefore(call, f'{batch}["labels"] = {batch}.pop("{name}")'),
        *(Rename(key, "labels") for key in later),
    ]


def _reads(within: ast.AST, variable: str, key: str) -> list[ast.AST]:
    return [
        node.slice
        for node in ast.walk(within)
        if isinstance(node, ast.Subscript)
        and getattr(node.value, "id", None) == variable
        and getattr(node.slice, "value", None) == key
    ]
