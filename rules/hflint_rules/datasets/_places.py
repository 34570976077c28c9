"""Finding, in the user's code, the parts of a call on a dataset."""

import ast

from hflint.edits.intents import Intent, Remove, Replace
from hflint.flow.scalars import Const
from hflint.source.syntax import ancestors, parent_of, statement_of, text_of
from hflint_rules._wording import quoted


def receiver_of(node: ast.AST | None) -> ast.expr | None:
    """`data` in `data.map(...)`, `data.features` or `data["text"]`."""
    member = node.func if isinstance(node, ast.Call) else node
    return member.value if isinstance(member, ast.Attribute | ast.Subscript) else None


def subject(node: ast.AST | None, otherwise: str = "the dataset") -> str:
    """What the operation is applied to, for a message."""
    return quoted(node.left if isinstance(node, ast.BinOp) else receiver_of(node), otherwise)


def literal_of(name: Const) -> ast.Constant | None:
    node = name.node
    return node if isinstance(node, ast.Constant) and node.value == name.value else None


def written_in(name: Const, failing: ast.AST) -> ast.AST:
    """The place for a finding: the string if the failing statement holds it, else what fails."""
    literal = literal_of(name)
    return literal if literal and statement_of(literal) is statement_of(failing) else failing


def is_plain(node: ast.AST | None) -> bool:
    """Whether an expression is a name with attributes and simple keys, so it can be repeated."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        if isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Constant | ast.Name):
            return False
        node = node.value
    return isinstance(node, ast.Name)


def can_rebind(node: ast.AST | None) -> bool:
    """Whether `x = x.method()` can be written here. In a function it would shadow a global `x`."""
    if not isinstance(node, ast.Name):
        return is_plain(node)
    functions = (
        a for a in ancestors(node) if isinstance(a, ast.FunctionDef | ast.AsyncFunctionDef)
    )
    function = next(functions, None)
    return function is None or any(_binds(part, node.id) for part in ast.walk(function))


def without_call(call: ast.AST) -> list[Intent]:
    """Leave a method call out of a chain, or the statement if nothing else is left of it."""
    receiver, parent = receiver_of(call), parent_of(call)
    if receiver is None:
        return []
    if isinstance(parent, ast.Assign) and list(map(text_of, parent.targets)) == [text_of(receiver)]:
        return [Remove(parent)]
    return [Replace(call, text_of(receiver))]


def _binds(node: ast.AST, name: str) -> bool:
    if isinstance(node, ast.Global | ast.Nonlocal):
        return name in node.names
    if isinstance(node, ast.Name):
        return node.id == name and isinstance(node.ctx, ast.Store)
    return isinstance(node, ast.arg) and node.arg == name
