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
from collections.abc import Iterator, Sequence

from hflint.edits.intents import InsertBefore, Intent, Remove, Rename, Replace, Wrap
from hflint.flow.events import KeyMissing, Misused
from hflint.flow.scalars import Const
from hflint.flow.sequences import Seq
from hflint.flow.trace import Trace, combine
from hflint.libraries.datasets.events import ColumnMissing, SplitMissing
from hflint.libraries.datasets.splits import DatasetDict, PerSplit
from hflint.libraries.datasets.state import Column, Dataset
from hflint.rule import Edit, Report, Rule, Site
from hflint.source.syntax import parent_of, statement_of, syntax_of, text_of
from hflint_rules._wording import listing, nearest, sentence
from hflint_rules.datasets._places import is_plain, literal_of, receiver_of, subject, written_in

rule = Rule("unknown-split", __doc__, order=45)

_HELD_OUT = ("validation", "valid", "val", "dev", "eval", "test")
_SPLIT = ".train_test_split(test_size=0.2, seed=42)"


@rule.on(KeyMissing)
def not_in_the_dict(event: KeyMissing, site: Site) -> Iterator[Report]:
    splits, name = event.mapping, event.key
    if not isinstance(splits, DatasetDict | PerSplit) or not isinstance(name, Const):
        return
    yield Report(
        f"{sentence(subject(site.node, 'the DatasetDict'))} has no split `{name.value}`, so this "
        f"raises KeyError. It has {listing(splits.fields.names)}.",
        [written_in(name, site.node)],
        combine(splits.trace, name.trace),
        lambda _: _another_split(name, splits),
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


@rule.on(SplitMissing)
def not_in_the_data(event: SplitMissing, site: Site) -> Iterator[Report]:
    def fixes() -> Iterator[Edit]:
        if literal := literal_of(event.request):
            for split in _meant(event.name, event.splits) or event.splits[:1]:
                text = event.request.value.replace(event.name, split)
                yield Edit(f"Load `{split}`", [Rename(literal, text)])

    yield Report(
        f"The data has no split `{event.name}`, so `load_dataset` fails. It has "
        f"{listing(event.splits)}.",
        [written_in(event.request, site.node)],
        event.trace,
        lambda _: fixes(),
    )


@rule.on(ColumnMissing)
def taken_from_a_split(event: ColumnMissing, site: Site) -> Iterator[Report]:
    if event.method == "[]" and event.name.value in ("train", *_HELD_OUT):
        trace = combine(event.dataset.trace, event.name.trace)
        yield _already_a_split(site.node, event.name.value, trace)


@rule.on(Misused)
def column_used_as_a_split(event: Misused, site: Site) -> Iterator[Report]:
    column = event.value
    if not isinstance(column, Column) or column.name not in ("train", *_HELD_OUT):
        return
    if column.node and site.facts.exists(f"datasets.Dataset.{event.detail}"):
        yield _already_a_split(column.node, str(column.name), column.trace)


def _already_a_split(subscript: ast.AST, name: str, trace: Trace) -> Report:
    return Report(
        f"{sentence(subject(subscript))} is a single Dataset and has no splits, so this looks for "
        f"a column `{name}` and fails.",
        [subscript],
        trace,
        lambda _: _without_splits(subscript, trace),
    )


def _meant(name: str, splits: Sequence[str]) -> list[str]:
    found = [nearest(name, splits), *(split for split in splits if split.startswith(name))]
    if name in _HELD_OUT:
        found += [split for usual in _HELD_OUT for split in splits if split.startswith(usual)]
    return [split for split in dict.fromkeys(found) if split]


def _another_split(name: Const, splits: DatasetDict | PerSplit) -> Iterator[Edit]:
    literal, names = literal_of(name), splits.fields.names
    if literal is None:
        return
    meant = _meant(str(name.value), names)
    yield from (Edit(f"Use `{split}`", [Rename(literal, split)]) for split in meant)
    loaded = splits.node
    if (
        not meant
        and names == ("train",)
        and name.value in _HELD_OUT
        and isinstance(loaded, ast.Call)
    ):
        intents: list[Intent] = [Wrap(loaded, after=f'["train"]{_SPLIT}')]
        intents += [Rename(literal, "test")] if name.value != "test" else []
        yield Edit("Hold out a part of `train` as `test`", intents)


def _without_splits(subscript: ast.AST, trace: Trace) -> Iterator[Edit]:
    dataset = receiver_of(subscript)
    if dataset is None:
        return
    uses = _split_subscripts(dataset)
    if len({text_of(use.slice) for use in uses}) < 2:
        yield Edit("Use the dataset as it is", [Replace(subscript, text_of(dataset))])
        return
    keywords = [k for step in trace for k in getattr(step.node, "keywords", ()) if k.arg == "split"]
    if keywords and getattr(keywords[0].value, "value", None) == "train":
        yield Edit("Load every split", [Remove(keywords[0])])
    if is_plain(dataset):
        code = f"{text_of(dataset)} = {text_of(dataset)}{_SPLIT}"
        yield Edit("Split it into `train` and `test`", [InsertBefore(uses[0], code)])


def _split_subscripts(dataset: ast.expr) -> list[ast.Subscript]:
    """Where the same expression is asked for a split, in the same block."""
    statement = statement_of(dataset)
    block = getattr(parent_of(statement), "body", None) or syntax_of(statement).body
    return [
        node
        for other in (block if statement in block else [statement])
        for node in ast.walk(other)
        if isinstance(node, ast.Subscript)
        and getattr(node.slice, "value", None) in ("train", *_HELD_OUT)
        and ast.dump(node.value) == ast.dump(dataset)
    ]
