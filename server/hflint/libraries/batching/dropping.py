"""Telling a key that is missing because it was just removed from one that never was there."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from hflint.flow.calls import Call
from hflint.flow.events import KeyMissing, Occurrence
from hflint.flow.fields import OPEN
from hflint.flow.machine import Flow
from hflint.flow.scalars import Const
from hflint.flow.values import Value
from hflint.libraries.batching.events import DroppedColumnRead
from hflint.libraries.batching.feed import Feed, TrainerStep
from hflint.libraries.batching.rows import Keep
from hflint.libraries.batching.stacking import innermost
from hflint.libraries.datasets.state import Row


@dataclass(frozen=True)
class _FilteredRow(Row):
    """Its columns are not all known, but none is left that `keep` refuses."""

    keep: Keep | None = field(default=None, compare=False)
    rest: Hashable = None
    """The identity of those columns. Code that adds unknown keys gives the row another."""

    def refuses(self, key: Value) -> bool:
        if self.rest == OPEN or self.fields.rest != self.rest:
            return False
        if self.keep is None or not isinstance(key, Const) or not isinstance(key.value, str):
            return False
        return key.value not in self.fields and self.keep(key.value) is False

    def contains(self, flow: Flow, member: Value) -> bool | None:
        return False if self.refuses(flow.view(member)) else super().contains(flow, member)

    def item(self, flow: Flow, me: Value, index: Value) -> Value:
        if self.refuses(key := flow.view(index)):
            return flow.fail(KeyMissing(flow.snapshot(self), key))
        return super().item(flow, me, index)


@dataclass(frozen=True)
class FilteredTransform(Value):
    """A dataset's transform, which sees the columns only after some were removed."""

    transform: Value
    keep: Keep = field(compare=False)

    def call(self, flow: Flow, me: Value, call: Call) -> Value:
        return flow.invoke(
            self.transform, filtered(flow.snapshot(call.positional[0].value), self.keep)
        )


def filtered(row: Value, keep: Keep) -> Value:
    """A row of a dataset whose columns are not all known, once `keep` has been applied."""
    if type(row) is not Row or row.fields.closed:
        return row
    return _FilteredRow(**vars(row), keep=keep, rest=row.fields.rest)


@contextmanager
def blaming_removal(flow: Flow, feed: Feed, *, by_transform: bool) -> Iterator[list[Const]]:
    """Reword the failed reads of removed columns within, and give their keys."""
    mark, blamed = len(flow.occurrences), list[Const]()
    yield blamed
    for at, seen in enumerate(flow.occurrences[mark:], mark):
        if not isinstance(seen.event, KeyMissing) or not isinstance(key := seen.event.key, Const):
            continue
        row = seen.event.mapping
        if feed.dropped.has(key.value) or (isinstance(row, _FilteredRow) and row.refuses(key)):
            event = DroppedColumnRead(key, feed, innermost(flow, TrainerStep), by_transform)
            flow.occurrences[at] = Occurrence(event, seen.node, seen.callers, seen.path)
            blamed.append(key)
