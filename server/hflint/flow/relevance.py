"""Whether code can have anything to do with the modelled libraries.

Code that cannot gets a small allowance of steps, enough to compute a name or a dict of options.
Without that, a project's parsers and algorithms would cost far more than its training code.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from itertools import chain
from weakref import WeakKeyDictionary

from hflint.flow import classes, functions, imports, scopes
from hflint.flow.machine import Flow
from hflint.flow.mappings import Dict
from hflint.flow.sequences import Seq
from hflint.flow.values import Either, Method, Ref, Symbol, Unknown, Value

MAX_VISITS = 400
_mentions: WeakKeyDictionary[ast.AST, tuple[str, ...]] = WeakKeyDictionary()


def matters(flow: Flow, values: Iterable[Value], cleared: set[object] | None = None) -> bool:
    """`cleared` keeps what has been found not to matter, for as long as the state is the same."""
    sources, seen = [iter(values)], set[object]()
    for value in chain.from_iterable(sources):
        if type(value) in (Ref, functions.Function, classes.Class):
            identity = getattr(value, "node", value)
            if identity in seen or (cleared and identity in cleared):
                continue
            seen.add(identity)
        # One of the user's modules may hold anything.
        if len(seen) > MAX_VISITS or type(value) is imports.Module or flow.libraries.matters(value):
            return True
        sources.append(_reachable_from(flow, value))
    if cleared is not None:
        cleared |= seen
    return False


def names_in(code: ast.AST) -> tuple[str, ...]:
    """Those of variables. A module that is imported inside has a dot before its name."""
    if code not in _mentions:
        _mentions[code] = tuple(dict.fromkeys(_find_names(code)))
    return _mentions[code]


def _find_names(code: ast.AST) -> Iterator[str]:
    for node in ast.walk(code):
        if type(node) is ast.Name:
            yield node.id
        elif type(node) is ast.ImportFrom:
            yield f".{'.' * node.level}{node.module or ''}"
        elif type(node) is ast.Import:
            yield from (f".{alias.name}" for alias in node.names)


def _reachable_from(flow: Flow, value: Value) -> Iterator[Value]:
    if type(value) is Ref:
        yield flow.view(value)
    elif isinstance(value, Either):
        yield from (option for _, option in value.options)
    elif isinstance(value, Seq):
        yield from (*value.items[:8], *filter(None, [value.others]))
    elif isinstance(value, Dict):
        yield from (entry.value for _, entry in value.fields.items())
    elif isinstance(value, classes.Instance):
        yield from (value.cls, *(entry.value for _, entry in value.fields.items()))
    elif isinstance(value, functions.Partial):
        yield from (value.function, *(entry.value for entry in value.positional))
        yield from (entry.value for _, entry in value.keywords)
    elif isinstance(value, Method):
        yield value.receiver
    elif isinstance(value, Unknown) and value.owner:
        yield value.owner
    elif isinstance(value, functions.Function | classes.Class):
        yield from _mentioned(flow, value.node, value.scope)


def _mentioned(flow: Flow, code: ast.AST, scope: scopes.Scope) -> Iterator[Value]:
    # Statement by statement, so that a long function that has been edited is not walked again.
    for name in chain.from_iterable(map(names_in, ast.iter_child_nodes(code))):
        if not name.startswith("."):
            yield from filter(None, [scopes.lookup(flow, scope, name)])
        elif flow.find_module(name.lstrip("."), len(name) - len(name.lstrip(".")) - 1, scope.path):
            yield imports.Module(scope)
        else:
            yield Symbol(name[1:])
