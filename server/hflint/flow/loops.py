"""`for` and `while`: unrolled where the members are few and known, else run to a fixed point."""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

from hflint.flow import expressions, statements, targets
from hflint.flow.joins import LOOP, unguarded
from hflint.flow.machine import Flow
from hflint.flow.paths import End, merge_ends, outcomes
from hflint.flow.scalars import NONE, Const
from hflint.flow.scopes import Exits
from hflint.flow.sequences import Seq
from hflint.flow.sizes import Size
from hflint.flow.store import Changes
from hflint.flow.values import UNKNOWN, Ref, Unknown, Value
from hflint.source.syntax import line_count

MAX_PASSES = 4
MAX_UNROLLED_LINES = 120
MAX_UNROLLED = 16


def run_for(flow: Flow, node: ast.For | ast.AsyncFor) -> bool:
    source = expressions.evaluate(flow, node.iter)
    flow.node = node.iter
    members = flow.iterate(source)
    count = len(members.items)
    if count > 1 and (
        count > MAX_UNROLLED or count * line_count(node) > MAX_UNROLLED_LINES or flow.is_spent
    ):
        members = replace(members, items=(), others=members.member())

    def body_for(member: Value) -> Callable[[], bool]:
        def body() -> bool:
            targets.assign(flow, node.target, flow.settle(member), node.iter)
            return statements.run_block(flow, node.body)

        return body

    def iterations() -> bool:
        if not all(_one_pass(flow, body_for(member)) for member in members.items):
            return False
        if members.others is None:
            return True
        passes = Size(members.size.low - len(members.items)) if members.items else members.size
        return _repeat(flow, body_for(members.others), passes)

    return _loop(flow, iterations, node.orelse)


def run_while(flow: Flow, node: ast.While) -> bool:
    endless = isinstance(node.test, ast.Constant) and bool(node.test.value)

    def body() -> bool:
        entered, _ = outcomes(flow, expressions.evaluate(flow, node.test))
        flow.path |= entered or frozenset()
        return entered is not None and statements.run_block(flow, node.body)

    return _loop(flow, lambda: _repeat(flow, body, Size(endless)) and not endless, node.orelse)


def _loop(flow: Flow, iterations: Callable[[], bool], orelse: Sequence[ast.stmt]) -> bool:
    frame, path = flow.frame, flow.path
    outer, breaks = frame.breaks, Exits(flow.store.mark(), [])
    frame.breaks = breaks
    try:
        exhausted = iterations()
    finally:
        frame.breaks = outer
    completes = _gather(flow, breaks, exhausted and statements.run_block(flow, orelse))
    flow.path = path
    return completes


def _one_pass(flow: Flow, body: Callable[[], bool]) -> bool:
    frame, path = flow.frame, flow.path
    outer, continues = frame.continues, Exits(flow.store.mark(), [])
    frame.continues = continues
    try:
        completes = _gather(flow, continues, body())
    finally:
        frame.continues = outer
    flow.path = path
    return completes


def _gather(flow: Flow, exits: Exits, falls_through: bool) -> bool:
    """Continue from the jumps to this place, and from here too if control arrives."""
    if not exits.ends:
        return falls_through
    here = [End(flow.path, flow.store.changes(exits.mark), NONE)] if falls_through else []
    flow.store.undo(exits.mark)
    merge_ends(flow, [*exits.ends, *here])
    return True


def _repeat(flow: Flow, body: Callable[[], bool], passes: Size) -> bool:
    """Only the last pass counts: it starts from a state that covers every iteration."""
    store, frame = flow.store, flow.frame
    first, at_least_once = len(flow.occurrences), passes.low > 0
    appended: dict[Hashable, Size] = {}
    jumps = [(exits.ends, len(exits.ends)) for exits in (frame.returns, frame.breaks) if exits]
    for attempt in range(1, MAX_PASSES + 1):
        read_mark, mark = len(store.reads), store.mark()
        if not _one_pass(flow, body):
            if at_least_once:
                return False
            store.undo(mark)
            return True
        before = store.before(mark)
        if attempt == 1:
            appended = {
                k: old.size for k, old in before.items() if isinstance(old, Seq) and old.is_exact
            }
        appended = {
            k: size for k, size in appended.items() if _grew_by_one(before.get(k), store.data[k])
        }
        carried = [key for key in store.inputs(read_mark, mark) if before.get(key)]
        unstable = [key for key in carried if _grows(flow, key, before[key], store.data[key])]
        if not unstable or attempt == MAX_PASSES:
            break
        _widen(flow, before)
        if attempt == MAX_PASSES - 1 or flow.is_spent:
            for key in unstable:
                store.write(key, UNKNOWN)
        del flow.occurrences[first:]
        for ends, count in jumps:
            del ends[count:]
    if not at_least_once:
        _widen(flow, before)
    for key, size in appended.items() if not (frame.breaks and frame.breaks.ends) else ():
        if isinstance(seq := store.data[key], Seq):
            store.write(key, replace(seq, size=size.plus(passes)))
    return True


def _grew_by_one(old: Value | None, new: Value | None) -> bool:
    """A list that does so in every pass ends as long as what the loop runs over."""
    if not isinstance(old, Seq) or not isinstance(new, Seq) or new.kind != "list":
        return False
    return new.size.low == old.size.low + 1 and old.is_exact == new.is_exact


def _widen(flow: Flow, before: Changes) -> None:
    for key, old in before.items():
        new = flow.store.data[key]
        if old is not None and new is not None and old is not new:
            flow.store.reads.append((key, old))
            flow.store.write(key, _joined(key, old, new))


def _joined(key: Hashable, old: Value, new: Value) -> Value:
    if type(key) is Ref:
        return LOOP.states(old, new)
    # The conditions of one iteration say nothing about the next.
    return old if old == new else LOOP(unguarded(old), unguarded(new))


def _grows(flow: Flow, key: Hashable, old: Value | None, new: Value | None) -> bool:
    if old is None or new is None or old == new:
        return False
    joined = _joined(key, old, new)
    if isinstance(old, Const) or joined == old:
        return joined != old
    was, now = flow.snapshot(old), flow.snapshot(joined)
    return was != now and not (isinstance(was, Unknown) and was.key is None)
