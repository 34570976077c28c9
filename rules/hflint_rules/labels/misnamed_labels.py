"""The labels have a name that the model does not look for.

`forward` takes `labels`. Trainer also keeps `label` and `label_ids`, which its collators rename,
and drops every other column, whatever `label_names` says. A plain DataLoader renames nothing, so
there even `label` is wrong: transformers 4 mostly refuses the keyword, and 5 swallows it and
returns no loss.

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

from hflint.edits.intents import Rename, Wrap
from hflint.flow.events import Misused
from hflint.flow.trace import assumptions, combine
from hflint.libraries.events import LossNeeded
from hflint.libraries.torch.events import Backward
from hflint.libraries.transformers.models.events import ModelCalled
from hflint.rule import Edit, Report, Rule, Site
from hflint.source.syntax import ancestors
from hflint_rules._wording import listing
from hflint_rules.labels import _batch
from hflint_rules.labels._batch import Column

rule = Rule("misnamed-labels", __doc__, order=45)


@rule.on(Misused)
@rule.on(LossNeeded)
@rule.on(Backward)
@rule.on(ModelCalled)
def check_loss(event: object, site: Site) -> Iterator[Report]:
    called = _batch.without_loss(event)
    if called is None or not called.model.label_names or not (columns := _batch.stand_ins(called)):
        return
    names = listing([column.name for column in columns], "and")
    model = _batch.model_name(called)
    fate = (
        f"{model} ignores {names}" if columns[0].name in called.inputs else f"Trainer drops {names}"
    )
    yield _report(called, columns, f"{fate}, and nothing is called `labels`, so there is no loss.")


@rule.on(ModelCalled)
def check_refused(called: ModelCalled, site: Site) -> Iterator[Report]:
    forward = called.model.cls and called.model.cls.forward
    if not forward or forward.takes_any_keyword is not False or not called.model.accepts("labels"):
        return
    refused = [
        c for c in _batch.stand_ins(called) if c.name in called.inputs and "label" in c.name.lower()
    ]
    if refused and called.inputs.has("labels") is False and called.model.framework == "pt":
        model = _batch.model_name(called)
        message = f"{model} takes `labels`, not `{refused[0].name}`, so the call fails."
        report = _report(called, refused, message)
        yield report._replace(trace=combine(report.trace, assumptions(called.model.trace)))


def _report(called: ModelCalled, columns: list[Column], message: str) -> Report:
    key = columns[0].entry.key_node
    # A key that is written outside any function is the raw data's own, and may stay as it is.
    written = key if key and any(isinstance(n, ast.FunctionDef) for n in ancestors(key)) else None
    return Report(
        message,
        [written, *_batch.handed_over(called)],
        combine(_batch.data_trace(called), _batch.certain(called.model.trace)),
        lambda names: (edit for column in columns for edit in _renames(called, column)),
    )


def _renames(called: ModelCalled, column: Column) -> Iterator[Edit]:
    title = f"Rename `{column.name}` to `labels`"
    if column.entry.key_node is not None and not _batch.table_node(called, column.name):
        yield Edit(title, [Rename(column.entry.key_node, "labels")])
    elif table := _batch.table_node(called, column.name):
        yield Edit(title, [Wrap(table, after=f'.rename_column("{column.name}", "labels")')])
