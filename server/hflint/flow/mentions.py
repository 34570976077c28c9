"""The names that a piece of code uses and binds, read from its syntax alone.

Answers are kept on each statement's node, so after an edit only what changed is walked again.
"""

import ast
from typing import NamedTuple

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


class Mentions(NamedTuple):
    used: tuple[str, ...]
    """In order, without those that are local to a function within the code."""
    bound: tuple[str, ...]
    """Assigned in the code's own scope, once for each assignment."""
    declared_outer: tuple[str, ...]
    """By a `global` or `nonlocal` statement at any depth."""
    imported: tuple[tuple[str, int], ...]
    """Modules at any depth, each with its number of leading dots."""


def mentions_of(code: ast.AST) -> Mentions:
    found: Mentions | None = code.__dict__.get("_mentions")
    if found is None:
        found = code.__dict__["_mentions"] = _find(code)
    return found


def _find(code: ast.AST) -> Mentions:
    used: list[str] = []
    bound: list[str] = []
    declared: list[str] = []
    imported: list[tuple[str, int]] = []
    pending = [code]
    for node in pending:
        if node is not code and isinstance(node, ast.stmt | ast.Lambda):
            inner = mentions_of(node)
            used += inner.used
            bound += inner.bound
            declared += inner.declared_outer
            imported += inner.imported
        elif type(node) is ast.Name:
            used.append(node.id)
            if type(node.ctx) is ast.Store:
                bound.append(node.id)
        elif isinstance(node, ast.Global | ast.Nonlocal):
            declared += node.names
        elif type(node) is ast.ImportFrom:
            imported.append((node.module or "", node.level))
        elif type(node) is ast.Import:
            imported += [(alias.name, 0) for alias in node.names]
        elif type(node) is ast.comprehension:
            pending += (node.iter, *node.ifs)  # Its target is not bound in this scope.
        else:
            pending += ast.iter_child_nodes(node)
    if isinstance(code, _FUNCTIONS):
        used = _free(code, used, set(bound) - set(declared))
    if isinstance(code, (*_FUNCTIONS, ast.ClassDef)):
        bound = []
    return Mentions(
        tuple(dict.fromkeys(used)), tuple(bound), tuple(declared), tuple(dict.fromkeys(imported))
    )


def _free(
    function: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda, used: list[str], local: set[str]
) -> list[str]:
    signature = list(ast.walk(function.args))
    local = local | {node.arg for node in signature if type(node) is ast.arg}
    # In `def f(tokenizer=tokenizer)` the default is the outer one.
    outer = {node.id for node in signature if type(node) is ast.Name}
    return [name for name in used if name in outer or name not in local]
