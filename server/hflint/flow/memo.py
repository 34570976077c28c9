"""Reuse between edits: a statement whose reads are unchanged is replayed, not interpreted."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, NamedTuple

from hflint.flow.events import Occurrence
from hflint.flow.store import Changes
from hflint.flow.values import Guard, Ref, Value

if TYPE_CHECKING:
    from hflint.flow.machine import Flow
    from hflint.flow.scopes import Scope


class Record(NamedTuple):
    surroundings: tuple[object, ...]
    keys: tuple[Hashable, ...]
    values: list[Value | None]
    changes: Changes
    occurrences: list[Occurrence]
    steps: int
    path: Guard
    redirects: tuple[tuple[str, Scope], ...]


class Progress(NamedTuple):
    children: int
    tokens: int
    steps: int


_START = Progress(0, 0, 0)


class Place:
    """One run of one statement on one call path. It outlives edits, and so do its identities."""

    __slots__ = ("_children", "_earlier", "_runs", "_tokens", "_used", "record", "steps")

    def __init__(self) -> None:
        self.record: Record | None = None
        self.steps = 0
        self._tokens: list[Ref] = []
        self._used = 0
        self._children: dict[Hashable, Place] = {}
        self._earlier: dict[Hashable, Place] = {}
        self._runs: Counter[Hashable] | None = None

    def progress(self) -> Progress:
        return Progress(len(self._children), self._used, self.steps)

    def resume(self, progress: Progress) -> None:
        """Run again from there. The places that came later wait to be found again."""
        # After a run that was cut short, `_earlier` still holds the places it did not reach.
        while len(self._children) > progress.children:
            key, place = self._children.popitem()
            self._earlier[key] = place
        self.record, self._runs = None, None
        self._used, self.steps = progress.tokens, progress.steps

    def finish(self) -> None:
        self._earlier = {}
        self._runs = None

    def token(self) -> Ref:
        if self._used == len(self._tokens):
            self._tokens.append(Ref())
        self._used += 1
        return self._tokens[self._used - 1]

    def child(self, statement: ast.AST) -> Place:
        key: Hashable = statement
        if key in self._children:
            self._runs = self._runs or Counter()
            self._runs[statement] += 1
            key = (statement, self._runs[statement])
        place = self._children[key] = self._earlier.get(key) or Place()
        return place


def remembered(
    flow: Flow, statement: ast.AST, run: Callable[[], bool], given: object = None
) -> bool:
    """Call `run`, or replay it. `given` is whatever else it depends on, outside the store."""
    outer, frame, store = flow.place, flow.frame, flow.store
    place = outer.child(statement)
    surroundings = (
        frame.scope, flow.path, flow.callers, flow.contexts, frame.redirects, flow.detached, given
    )  # fmt: skip
    if (record := place.record) and record.surroundings == surroundings:
        values = list(map(store.data.get, record.keys))
        if values == record.values:
            store.reads.extend(zip(record.keys, values, strict=True))
            store.write_all(record.changes)
            flow.occurrences += record.occurrences
            flow.steps += record.steps
            flow.path, frame.redirects = record.path, record.redirects
            return True

    flow.check_cancelled()
    read_mark, mark, first = len(store.reads), store.mark(), len(flow.occurrences)
    jumps, steps, memoised = frame.jumps(), flow.steps, frame.memoised
    flow.place, frame.memoised = place, False
    place.resume(_START)
    try:
        completes = run()
    finally:
        flow.place, frame.memoised = outer, memoised
    place.finish()
    if completes and frame.jumps() == jumps:
        inputs = store.inputs(read_mark, mark)
        store.reads[read_mark:] = inputs.items()
        place.record = Record(
            surroundings,
            tuple(inputs),
            list(inputs.values()),
            store.changes(mark),
            flow.occurrences[first:],
            flow.steps - steps,
            flow.path,
            frame.redirects,
        )
    return completes
