"""What the text of a function given to `map` or `filter` adds to the values that it returned."""

from __future__ import annotations

import ast

from hflint.flow.calls import Call
from hflint.flow.functions import Definition, Function, Partial
from hflint.flow.mappings import Dict
from hflint.flow.scalars import Number, Text, widened
from hflint.flow.sequences import Seq
from hflint.flow.values import Value


def definition_of(function: Value) -> Definition | None:
    while isinstance(function, Partial):
        function = function.function
    return function.node if isinstance(function, Function) else None


def is_data(function: Value) -> bool:
    """Whether it certainly cannot be called. None stands for the identity."""
    return isinstance(widened(function), Dict | Seq | Text | Number) and function.is_none() is False


def mismatch(function: Value, call: Call) -> tuple[tuple[str, ...], int] | None:
    """The parameters that a call leaves unfilled, and how many of its arguments have no place."""
    count, named = len(call.positional), set(call.keywords)
    while isinstance(function, Partial):
        count += len(function.positional)
        named |= {name for name, _ in function.keywords}
        function = function.function
    if not isinstance(function, Function) or call.more_positional or not call.keywords.closed:
        return None
    named |= {name for name, _ in function.defaults}
    ordered, parameters = function.positional_names, function.node.args
    later = (*ordered[count:], *(parameter.arg for parameter in parameters.kwonlyargs))
    unfilled = tuple(name for name in later if name not in named)
    spare = 0 if parameters.vararg else max(count - len(ordered), 0)
    return (unfilled, spare) if unfilled or spare else None


def strings_in(definition: Definition) -> list[str]:
    constants = (node.value for node in ast.walk(definition) if isinstance(node, ast.Constant))
    return [value for value in constants if isinstance(value, str)]


def is_upper_limit(condition: ast.expr | None) -> bool:
    """As in `len(ids) <= 512`."""
    if not isinstance(condition, ast.Compare) or not isinstance(condition.left, ast.Call):
        return False
    return len(condition.ops) == 1 and isinstance(condition.ops[0], ast.Lt | ast.LtE)


def only_result(definition: Definition | None) -> ast.expr | None:
    """The expression that a function returns, if there is just one."""
    if definition is None or isinstance(definition, ast.Lambda):
        return definition and definition.body
    returns = [node for node in ast.walk(definition) if isinstance(node, ast.Return)]
    return returns[0].value if returns == definition.body[-1:] else None


def never_returns(definition: Definition | None) -> bool:
    if not isinstance(definition, ast.FunctionDef):
        return False
    return not any(isinstance(node, ast.Return) for node in ast.walk(definition))


def is_one_truth(node: ast.AST | None, definition: Definition | None) -> bool:
    """Whether it compares a length or a list of the batch, which gives one bool and no array."""
    if isinstance(node, ast.BoolOp):
        return all(is_one_truth(operand, definition) for operand in node.values)
    if not isinstance(node, ast.Compare) or definition is None:
        return False
    parameters = [parameter.arg for parameter in definition.args.args]

    def is_plain(operand: ast.expr) -> bool:
        if isinstance(operand, ast.Subscript):
            return getattr(operand.value, "id", None) in parameters
        return isinstance(operand, ast.Call) and getattr(operand.func, "id", None) == "len"

    return any(map(is_plain, (node.left, *node.comparators)))


def unreturned(definition: Definition | None) -> ast.Name | None:
    """The local variable that a function's last statement works on, to no effect."""
    if not isinstance(definition, ast.FunctionDef):
        return None
    last = definition.body[-1]
    target = last.targets[0] if isinstance(last, ast.Assign) else None
    if not isinstance(last, ast.Assign) or not isinstance(target, ast.Name | ast.Subscript):
        return None
    name = target.value if isinstance(target, ast.Subscript) else target
    nodes = list(ast.walk(definition))
    if not isinstance(name, ast.Name) or any(
        isinstance(n, ast.Global | ast.Nonlocal) for n in nodes
    ):
        return None
    values = [
        node.value
        for node in nodes
        if isinstance(node, ast.Assign) and getattr(node.targets[0], "id", None) == name.id
    ]
    return (
        name
        if values and all(isinstance(v, ast.Dict | ast.DictComp | ast.Call) for v in values)
        else None
    )
