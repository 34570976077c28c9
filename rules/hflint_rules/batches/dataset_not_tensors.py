"""A dataset gives lists where tensors are needed.

A `datasets.Dataset` stores lists, even when the function given to `map` returns tensors. A
`DataLoader` with no `collate_fn` does not stack lists: it turns them into a list with one tensor
for each token position. Ask for tensors with `with_format("torch")`, on every split that is used.
An own `Dataset` class must return tensors from `__getitem__`.

```text error
AttributeError: 'list' object has no attribute 'to'
```

## Example

```python
from datasets import Dataset
from torch.utils.data import DataLoader
from transformers import AutoModel, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained("distilbert-base-uncased")
model = AutoModel.from_pretrained("distilbert-base-uncased")
notes = Dataset.from_dict({"text": ["Fine.", "The lid came off in a week."]})
notes = notes.map(lambda row: tokenizer(row["text"], padding="max_length", max_length=12))

for batch in DataLoader(notes, batch_size=2):
    states = model(batch["input_ids"], batch["attention_mask"]).last_hidden_state  # <-
```

```text error under=4
AttributeError: 'list' object has no attribute 'size'
```

```text error under=5
must be Tensor, not list
```

```diff
-for batch in DataLoader(notes, batch_size=2):
+for batch in DataLoader(notes.with_format("torch"), batch_size=2):
```
"""

import ast
from collections.abc import Iterator

from hflint.edits.intents import Intent, SetKeyword, Wrap
from hflint.edits.spelling import spell
from hflint.flow.events import Misused
from hflint.flow.mappings import Dict
from hflint.flow.scalars import Number
from hflint.flow.sequences import Seq
from hflint.flow.trace import combine
from hflint.flow.values import Value
from hflint.libraries.arrays import layout_of
from hflint.libraries.batching.feed import Feed
from hflint.libraries.batching.torch_default import Unstacked
from hflint.libraries.datasets.state import Dataset
from hflint.libraries.torch.events import TensorExpected
from hflint.libraries.transformers.models.events import ModelCalled
from hflint.rule import Edit, Report, Rule, Site
from hflint.source.syntax import parent_of
from hflint_rules.batches._feeds import call_of, dataset_name, handed_over

rule = Rule("dataset-not-tensors", __doc__, order=30)


@rule.on(ModelCalled)
def given_to_a_model(event: ModelCalled, site: Site) -> Iterator[Report]:
    if event.model.framework != "pt":
        return
    for name in event.inputs.names:
        if event.model.accepts(name) or name == "input_ids":
            yield from (
                found := list(_check(event.inputs.value(name), f"{event.model.name} fails"))
            )
            if found:
                return


@rule.on(Misused)
def used_as_a_tensor(event: Misused, site: Site) -> Iterator[Report]:
    if event.operation == "attribute":
        yield from _check(event.value, f"`.{event.detail}` raises AttributeError")
    elif event.operation == "item" and isinstance(event.value, Unstacked):
        yield from _check(event.value, "this index raises TypeError")


@rule.on(TensorExpected)
def given_to_torch(event: TensorExpected, site: Site) -> Iterator[Report]:
    if isinstance(event.value, Unstacked):
        yield from _check(event.value, f"`{event.function}` raises TypeError")


def _check(value: Value, outcome: str) -> Iterator[Report]:
    if isinstance(value, Unstacked) and not value.is_text:
        feed = value.feed
        what = f"`{value.key}`" if isinstance(value.key, str) else "their values"
        yield Report(
            f"The rows of {dataset_name(feed)} hold {what} as a list, which a DataLoader turns "
            f"into a list of tensors and not into one tensor, so {outcome}.",
            trace=combine(value.trace, handed_over(feed)),
            fixes=lambda _: _fixes(feed) if feed else (),
        )


def _fixes(feed: Feed) -> Iterator[Edit]:
    call, row = call_of(feed), feed.row
    if isinstance(feed.dataset, Dataset) and feed.dataset_node:
        formatted = Wrap(feed.dataset_node, after='.with_format("torch")')
        yield Edit("Ask the dataset for torch tensors", [formatted])
        return
    if not isinstance(row, Dict):
        return
    lists = [entry.node for _, entry in row.fields.items() if _is_numbers(entry.value)]
    written = list(dict.fromkeys(node for node in lists if node and _is_a_value(node)))
    if written and len(written) == len(lists):
        torch, imports = spell(written[0], "torch")
        wraps: list[Intent] = [Wrap(node, f"{torch}.tensor(", ")") for node in written]
        yield Edit("Put tensors in the rows", [*imports, *wraps])
    elif call and feed.collator_node is None:
        name, imports = spell(call, "transformers", "default_data_collator")
        yield Edit(f"Collate with `{name}`", [*imports, SetKeyword(call, "collate_fn", name)])


def _is_numbers(cell: Value) -> bool:
    return isinstance(cell, Seq) and isinstance(layout_of(cell).element, Number)


def _is_a_value(node: ast.AST) -> bool:
    """Whether the expression gives one entry, and not a whole encoding."""
    owner = parent_of(node)
    if isinstance(owner, ast.Assign):
        return isinstance(owner.targets[0], ast.Subscript)
    return isinstance(owner, ast.Dict) and owner.keys[owner.values.index(node)] is not None  # type: ignore[arg-type]
