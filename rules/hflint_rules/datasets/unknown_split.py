"""A split is asked for that the data does not have.

Not every dataset has a `validation` split, `train_test_split` makes `train` and `test`, and a
single data file gives only `train`. With `split=`, `load_dataset` returns that one split, so a
later `["train"]` looks for a column of that name.

## Example

```python
from datasets import Dataset

notes = Dataset.from_dict({"text": ["Buy milk.", "Call Ana.", "Pay rent.", "Water plants."]})
parts = notes.train_test_split(test_size=0.25, seed=0)
held_out = parts["validation"]  # <-
```

```text error
KeyError: 'validation'
```

```diff
-held_out = parts["validation"]
+held_out = parts["test"]
```
"""

import ast
from collections.abc import Iterator

from hflint.edits.intents import Rename, Replace
from hflint.flow.events import KeyMissing, Misused
from hflint.flow.scalars import Const
from hflint.flow.sequences import Seq
from hflint.flow.trace import Trace, assumptions, combine
from hflint.libraries.datasets.events import ColumnMissing, SplitMissing
from hflint.libraries.datasets.splits import DatasetDict, PerSplit
from hflint.libraries.datasets.state import Column, Dataset
from hflint.rule import Remedy, Report, Rule, Site
from hflint.source.syntax import text_of
from hflint_rules._wording import listing, sentence
from hflint_rules.datasets._places import literal_of, receiver_of, subject, written_in
from hflint_rules.datasets._unknown_split_fixes import (
    SPLIT_NAMES,
    another_split,
    every_split,
    splits_meant,
    without_splits,
)

rule = Rule("unknown-split", __doc__, order=45)


@rule.on(KeyMissing)
def not_in_the_dict(event: KeyMissing, site: Site) -> Iterator[Report]:
    splits, name = event.mapping, event.key
    if not isinstance(splits, DatasetDict | PerSplit) or not isinstance(name, Const):
        return
    if isinstance(splits, DatasetDict) and not isinstance(name.value, str):
        return
    yield Report(
        f"{sentence(subject(site.node, 'the DatasetDict'))} has no split `{name.value}`, so this "
        f"raises KeyError. It has {listing(splits.fields.names)}.",
        [written_in(name, site.node)],
        combine(splits.trace, name.trace),
        lambda _: another_split(name, splits),
    )


@rule.on(Misused)
def list_of_splits(event: Misused, site: Site) -> Iterator[Report]:
    splits = event.value
    if event.operation != "item" or not isinstance(splits, Seq) or not splits.items:
        return
    if all(isinstance(split, Dataset) for split in splits.items):
        yield Report(
            f"{sentence(subject(site.node, 'this'))} is a {splits.kind} of datasets, which has "
            "positions and no names, so this raises TypeError.",
            trace=splits.items[0].trace,
        )


@rule.on(Misused)
def split_as_an_attribute(event: Misused, site: Site) -> Iterator[Report]:
    owner, name = receiver_of(site.node), event.detail
    if isinstance(event.value, DatasetDict) and owner and name in SPLIT_NAMES:
        code = f'{text_of(owner)}["{name}"]'
        yield Report(
            f"The splits of {subject(site.node, 'a DatasetDict')} are keys and not attributes, so "
            "this raises AttributeError.",
            trace=assumptions(event.value.trace),
            fixes=lambda _: [Remedy(f"Write `{code}`", [Replace(site.node, code)], safe=True)],
        )


@rule.on(Misused)
def dataset_used_as_splits(event: Misused, site: Site) -> Iterator[Report]:
    value, owner = event.value, receiver_of(site.node)
    if isinstance(value, Dataset) and event.detail in ("keys", "values", "items"):
        yield Report(
            f"{sentence(subject(site.node))} is a single Dataset and not a dict of splits, so "
            f"`.{event.detail}` raises AttributeError.",
            trace=value.trace,
            fixes=lambda _: every_split(value.trace),
        )
    elif event.operation == "item" and owner and getattr(owner, "attr", None) == "column_names":
        yield Report(
            f"{sentence(subject(owner))} is a single Dataset, so its `column_names` is a list "
            "with no splits, and this raises TypeError.",
            trace=value.trace,
            fixes=lambda _: [Remedy("Use the whole list", [Replace(site.node, text_of(owner))])],
        )


@rule.on(SplitMissing)
def not_in_the_data(event: SplitMissing, site: Site) -> Iterator[Report]:
    def fixes() -> Iterator[Remedy]:
        if literal := literal_of(event.request):
            for split in splits_meant(event.name, event.splits) or event.splits[:1]:
                text = event.request.value.replace(event.name, split)
                yield Remedy(f"Load `{split}`", [Rename(literal, text)])

    yield Report(
        f"The data has no split `{event.name}`, so `load_dataset` fails. It has "
        f"{listing(event.splits)}.",
        [written_in(event.request, site.node)],
        event.trace,
        lambda _: fixes(),
    )


@rule.on(ColumnMissing)
def taken_from_a_split(event: ColumnMissing, site: Site) -> Iterator[Report]:
    if event.method == "[]" and event.name.value in SPLIT_NAMES:
        trace = combine(event.dataset.trace, event.name.trace)
        yield _already_a_split(site.node, event.name.value, trace)


@rule.on(Misused)
def column_used_as_a_split(event: Misused, site: Site) -> Iterator[Report]:
    column = event.value
    if not isinstance(column, Column) or column.name not in SPLIT_NAMES:
        return
    if column.node and site.facts.exists(f"datasets.Dataset.{event.detail}"):
        yield _already_a_split(column.node, str(column.name), column.trace)


def _already_a_split(subscript: ast.AST, name: str, trace: Trace) -> Report:
    return Report(
        f"{sentence(subject(subscript))} is a single Dataset and has no splits, so this looks for "
        f"a column `{name}` and fails.",
        [subscript],
        trace,
        lambda _: without_splits(subscript, trace),
    )
