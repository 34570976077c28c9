"""Type annotations, which tell the class of a value that the interpreter has lost."""

from __future__ import annotations

import ast

from hflint.flow import expressions
from hflint.flow.machine import Flow
from hflint.flow.values import Symbol, Unknown, Value


def refined(flow: Flow, value: Value, annotation: ast.expr | None) -> Value:
    """A value that is known stays as it is: annotations are often wrong."""
    if type(value) is not Unknown or value.owner:
        return value
    if not isinstance(annotation, ast.Name | ast.Attribute):
        return value
    with flow.muted():
        kind = expressions.evaluate(flow, annotation)
    if not isinstance(kind, Symbol):
        return value
    flow.node = annotation
    instance = flow.libraries.instance(flow, kind)
    return value if isinstance(instance, Unknown) else flow.settle(instance)
