"""Finding the place in the user's code where a fix can insert a statement."""

import ast
from collections.abc import Iterator

from hflint.rule import Site
from hflint.source.syntax import ancestors, parent_of, path_of, text_of

_Function = ast.FunctionDef | ast.AsyncFunctionDef


def checked_path(site: Site) -> str:
    """The file that is being checked. The event itself may be in a module that it imports."""
    return path_of((*site.callers, site.node)[0])


def call_chain(site: Site) -> Iterator[ast.AST]:
    """The operation and the calls that lead to it within the checked file, outermost first."""
    return (node for node in (*site.callers, site.node) if path_of(node) == checked_path(site))


def places_before(site: Site) -> Iterator[ast.AST]:
    """The nodes before which a statement would run ahead of the operation, earliest first."""
    for node in call_chain(site):
        yield outside_loops(node)
        yield node


def outside_loops(node: ast.AST) -> ast.AST:
    """The outermost loop or `with` around the node in its function, else the node."""
    outermost = node
    for above in ancestors(node):
        if isinstance(above, _Function):
            break
        if isinstance(above, ast.For | ast.While | ast.With):
            outermost = above
    return outermost


def function_of(node: ast.AST) -> ast.AST | None:
    return next((above for above in ancestors(node) if isinstance(above, _Function)), None)


def assigned_to(value: ast.AST | None) -> str | None:
    """The code of the variable or attribute to which this expression is directly assigned."""
    statement = value and parent_of(value)
    if isinstance(statement, ast.Assign):
        target = statement.targets[0]
    elif isinstance(statement, ast.AnnAssign):
        target = statement.target
    else:
        return None
    return text_of(target) if isinstance(target, ast.Name | ast.Attribute) else None
