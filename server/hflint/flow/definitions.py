"""`def` and `class` statements, with their decorators."""

from __future__ import annotations

import ast

from hflint.flow import classes, expressions, functions, scopes, statements
from hflint.flow.calls import Call
from hflint.flow.events import Defined
from hflint.flow.machine import Flow
from hflint.flow.scopes import Activation, Scope
from hflint.flow.values import Symbol, Unknown, Value


def run_def(flow: Flow, node: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    function = functions.define(flow, node)
    decorated = _decorate(flow, function, node.decorator_list)
    if not flow.frame.scope.is_class:
        flow.emit(Defined(decorated if isinstance(decorated, functions.Function) else function))
    scopes.store(flow, node.name, decorated)
    return True


def run_class(flow: Flow, node: ast.ClassDef) -> bool:
    bases = tuple(flow.view(expressions.evaluate(flow, base)) for base in node.bases)
    outer = flow.frame
    scope = Scope(flow.token(), outer.scope, outer.scope.path, is_class=True)
    flow.frame = Activation(scope, outer.functions, memoised=False)
    try:
        statements.run_block(flow, node.body)
    finally:
        flow.frame = outer
    plain = classes.Class(node, scope, bases, is_dataclass=Symbol("typing.NamedTuple") in bases)
    decorated = _decorate(flow, plain, node.decorator_list)
    flow.emit(Defined(decorated if isinstance(decorated, classes.Class) else plain))
    scopes.store(flow, node.name, decorated)
    return True


def _decorate(flow: Flow, value: Value, decorators: list[ast.expr]) -> Value:
    for node in reversed(decorators):
        decorator = expressions.evaluate(flow, node)
        if isinstance(flow.view(decorator), Unknown) or (
            isinstance(decorator, Symbol) and not flow.libraries.is_modelled(decorator)
        ):
            # Not handed over yet: what it reads may be defined further down.
            value = Unknown(owner=value)
        else:
            value = flow.call(decorator, Call.of(node, value))
    return value
