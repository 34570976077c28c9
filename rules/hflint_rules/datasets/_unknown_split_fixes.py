"""The split that was probably meant, and the ways to do without the one that is missing."""

import ast
from collections.abc import Iterator, Sequence

from hflint.edits.intents import InsertBefore, Intent, Remove, Rename, Replace, Wrap
from hflint.flow.scalars import Const
from hflint.flow.trace import Trace
from hflint.libraries.datasets.splits import DatasetDict, PerSplit
from hflint.rule import Remedy
from hflint.source.syntax import parent_of, statement_of, syntax_of, text_of
from hflint_rules._wording import nearest
from hflint_rules.datasets._places import can_rebind, literal_of, receiver_of

_HELD_OUT = ("validation", "valid", "val", "dev", "eval", "test")
SPLIT_NAMES = ("train", *_HELD_OUT)
_SPLIT = ".train_test_split(test_size=0.2, seed=42)"


def splits_meant(name: str, splits: Sequence[str]) -> list[str]:
    found = [nearest(name, splits), *(split for split in splits if split.startswith(name))]
    if name in _HELD_OUT:
        found += [split for usual in _HELD_OUT for split in splits if split.startswith(usual)]
    return [split for split in dict.fromkeys(found) if split]


def another_split(name: Const, splits: DatasetDict | PerSplit) -> Iterator[Remedy]:
    literal, names = literal_of(name), splits.fields.names
    if literal is None:
        return
    meant = splits_meant(str(name.value), names) or list(names if name.value == "train" else ())
    yield from (Remedy(f"Use `{split}`", [Rename(literal, split)]) for split in meant)
    loaded = splits.node
    lacks_held_out = not meant and names == ("train",) and name.value in _HELD_OUT
    if lacks_held_out and isinstance(loaded, ast.Call):
        intents: list[Intent] = [Wrap(loaded, after=f'["train"]{_SPLIT}')]
        intents += [Rename(literal, "test")] if name.value != "test" else []
        yield Remedy("Hold out a part of `train` as `test`", intents)


def without_splits(subscript: ast.AST, trace: Trace) -> Iterator[Remedy]:
    """For a split that is asked of a single Dataset."""
    dataset = receiver_of(subscript)
    if dataset is None:
        return
    uses = _split_subscripts(dataset)
    if len({text_of(use.slice) for use in uses}) < 2:
        yield Remedy("Use the dataset as it is", [Replace(subscript, text_of(dataset))])
        return
    yield from every_split(trace)
    if can_rebind(dataset):
        code = f"{text_of(dataset)} = {text_of(dataset)}{_SPLIT}"
        yield Remedy("Split it into `train` and `test`", [InsertBefore(uses[0], code)])


def every_split(trace: Trace) -> Iterator[Remedy]:
    keywords = [k for step in trace for k in getattr(step.node, "keywords", ()) if k.arg == "split"]
    if keywords and getattr(keywords[0].value, "value", None) == "train":
        yield Remedy("Load every split", [Remove(keywords[0])])


def _split_subscripts(dataset: ast.expr) -> list[ast.Subscript]:
    """Where the same expression is asked for a split, in the same block."""
    statement = statement_of(dataset)
    block = getattr(parent_of(statement), "body", None) or syntax_of(statement).body
    return [
        node
        for other in (block if statement in block else [statement])
        for node in ast.walk(other)
        if isinstance(node, ast.Subscript)
        and getattr(node.slice, "value", None) in SPLIT_NAMES
        and ast.dump(node.value) == ast.dump(dataset)
    ]
