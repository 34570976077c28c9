"""Assignments to a row that nothing can see afterwards, because the row is a copy."""

import ast

from hflint.source.syntax import ancestors, parent_of, statement_of


def is_lost(target: ast.Subscript, copied_by: ast.AST | None) -> bool:
    """`copied_by` is the expression that took the row from its dataset."""
    if target.value is copied_by:
        return True
    loops = (above for above in ancestors(target) if isinstance(above, ast.For | ast.While))
    loop = next(loops, None)
    if not isinstance(loop, ast.For) or not isinstance(target.value, ast.Name):
        return False
    return _is_own_row(target.value.id, loop, copied_by) and _is_last_use(target, loop)


def _is_own_row(name: str, loop: ast.For, copied_by: ast.AST | None) -> bool:
    """Whether the loop takes the row itself, and not from a list that keeps it."""
    source: ast.AST = loop.iter
    while source is not copied_by and isinstance(source, ast.Call) and source.args:
        if getattr(source.func, "id", None) not in ("enumerate", "zip"):
            return False
        source = source.args[0]
    return source is copied_by and bool(_mentions(name, loop.target))


def _is_last_use(target: ast.Subscript, loop: ast.For) -> bool:
    """Whether the loop only subscripts the row, and is done with it after this assignment."""
    statements = (*loop.body, *loop.orelse)
    ways_out = (ast.Break, ast.Return, ast.Lambda, ast.FunctionDef, ast.GeneratorExp)
    if any(isinstance(node, ways_out) for each in statements for node in ast.walk(each)):
        return False
    name, own = getattr(target.value, "id", ""), statement_of(target)
    uses = [use for statement in statements for use in _mentions(name, statement)]
    if not all(isinstance(parent_of(use), ast.Subscript) for use in uses):
        return False
    return statement_of(uses[-1]) is own


def _mentions(name: str, node: ast.AST) -> list[ast.Name]:
    """In the order of the statements that hold them."""
    if isinstance(node, ast.Name):
        return [node] if node.id == name else []
    return [use for child in ast.iter_child_nodes(node) for use in _mentions(name, child)]
