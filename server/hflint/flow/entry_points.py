"""Functions and methods that the file never calls. Each is analysed for any caller."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

from hflint.flow.classes import Class, Instance
from hflint.flow.events import PROBED, Defined, Entered, Skipped
from hflint.flow.fields import Entry
from hflint.flow.functions import Function, imagined_call
from hflint.flow.machine import Flow
from hflint.flow.memo import remembered
from hflint.flow.relevance import matters, names_in
from hflint.flow.statements import contained
from hflint.flow.values import Guard, Value

_bindings: WeakKeyDictionary[ast.stmt, tuple[str, ...]] = WeakKeyDictionary()


class _Progress:
    """What the run has defined and entered so far."""

    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self._seen = 0
        self.entered: set[ast.AST] = set()
        self.skipped: list[ast.AST] = []
        self.irrelevant: set[object] = set()

    def newly_defined(self) -> list[tuple[Function | Class, Guard]]:
        defined: dict[ast.AST, tuple[Function | Class, Guard]] = {}
        for occurrence in self._flow.occurrences[self._seen :]:
            event = occurrence.event
            if type(event) is Entered:
                self.entered.add(event.definition)
            elif type(event) is Skipped:
                self.skipped += event.block
            elif type(event) is Defined and isinstance(event.value, Function | Class):
                defined[event.value.node] = (event.value, occurrence.path)
        self._seen = len(self._flow.occurrences)
        return list(defined.values())


def run_entry_points(flow: Flow, body: Sequence[ast.stmt]) -> None:
    progress = _Progress(flow)
    counts = Counter(name for statement in body for name in _bound_names(statement))
    flow.detached = frozenset(name for name, count in counts.items() if count > 1)
    _run_all(flow, progress)


def _run_all(flow: Flow, progress: _Progress) -> None:
    own_file = flow.frame.scope.path
    # Callers tend to come after what they call, and give it better arguments than we can.
    for value, path in reversed(progress.newly_defined()):
        if value.scope.path != own_file:
            continue
        for node, run in _runs_of(flow, value):
            if node in progress.entered:
                continue
            if not matters(flow, [value], progress.irrelevant):
                break
            # Its only call may be behind a version test that has been decided.
            name = getattr(value.node, "name", "")
            is_dead = any(name in names_in(code) for code in progress.skipped)
            mark, flow.path = flow.store.mark(), path | {PROBED} if is_dead else path
            remembered(flow, node, contained(flow, node, run), given=value)
            progress.entered.add(node)
            _run_all(flow, progress)
            flow.store.undo(mark)


def _runs_of(flow: Flow, value: Function | Class) -> Iterator[tuple[ast.AST, Callable[[], object]]]:
    if isinstance(value, Function):
        yield value.node, lambda: flow.call(value, imagined_call(value.node))
        return
    for node in reversed(value.node.body):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            yield node, lambda node=node: _call_method(flow, value, node)  # type: ignore[misc]


def _call_method(flow: Flow, cls: Class, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
    method = cls.member(flow, node.name)
    call = imagined_call(node)
    if node.name == "__init__":
        flow.call(cls, call)
    elif isinstance(method, Function) and method.binding in ("instance", "property"):
        flow.call(method, call.prepended(Entry(_any_instance(flow, cls))))
    elif method is not None:
        flow.call(method.bound_to(flow, None, cls), call)


def _any_instance(flow: Flow, cls: Class) -> Value:
    """As its constructor leaves it, less what its other methods may have changed since."""
    with flow.muted():
        instance = flow.call(cls, imagined_call(cls.node))
        flow.escape(instance)
    if state := flow.view_as(instance, Instance):
        rebound = [
            part.attr
            for owner in cls.lineage()
            if isinstance(owner, Class)
            for method in owner.node.body
            if getattr(method, "name", "__init__") != "__init__"
            for part in ast.walk(method)
            if isinstance(part, ast.Attribute) and isinstance(part.ctx, ast.Store)
        ]
        flow.update(instance, replace(state, fields=state.fields.without(*rebound)))
    return instance


def _bound_names(statement: ast.stmt) -> tuple[str, ...]:
    if statement not in _bindings:
        _bindings[statement] = tuple(_find_bound_names(statement, in_function=False))
    return _bindings[statement]


def _find_bound_names(node: ast.AST, *, in_function: bool) -> Iterator[str]:
    """Globals, once for each binding. One that a function may bind counts twice."""
    if isinstance(node, ast.Global):
        yield from node.names * 2
    elif not in_function:
        bound = getattr(node, "targets", None) or [getattr(node, "target", None)]
        for target in filter(None, bound):
            names = [n for n in ast.walk(target) if isinstance(n, ast.Name)]
            yield from (name.id for name in names if isinstance(name.ctx, ast.Store))
    in_function |= isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
    for field in ("body", "orelse", "handlers", "finalbody", "cases"):
        for child in getattr(node, field, ()):
            yield from _find_bound_names(child, in_function=in_function)
