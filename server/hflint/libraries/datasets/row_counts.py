"""Telling that a batched function returns another number of rows than it was given.

A list that is built in a loop has no known length, so the way it is built is the evidence.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from hflint.flow.fields import Fields
from hflint.flow.scalars import Number
from hflint.flow.sequences import Seq
from hflint.flow.sizes import Size
from hflint.flow.trace import Trace, assumption, assumptions, combine
from hflint.flow.values import Value
from hflint.libraries.arrays import layout_of
from hflint.libraries.datasets.cells import has_blanks
from hflint.libraries.transformers.tokenizers.state import TokenId
from hflint.source.syntax import parent_of, statement_of


def count_change(values: Value, batch: Size, columns: Fields) -> Trace | None:
    """The assumptions under which these values are not one for each row. None if they may be."""
    layout = layout_of(values)
    if not layout.shape or layout.shape[0].key == batch.key:
        return None
    size, element = layout.shape[0], layout.element
    if size.exact is not None and batch.exact is not None:
        return assumptions(combine(size.trace, batch.trace)) if size.exact != batch.exact else None
    if size.exact is not None and size.exact < batch.peak:
        return assumptions(size.trace) or _assuming(values, "a batch holds more rows than that")
    if isinstance(element, TokenId) and element.source:
        arguments = element.source.arguments
        node = arguments.node_of("return_overflowing_tokens")
        if node and arguments.flag("return_overflowing_tokens") and element.source.batched:
            return assumption(node, "some text is longer than the limit")
    if not isinstance(values, Seq):
        return None
    is_flat = len(layout.shape) == 2 and isinstance(element, Number)
    if _regroups(values.node, is_flat=is_flat):
        return _assuming(values, "the list has more or fewer items than the batch has rows")
    if _leaves_rows_out(values.node, columns):
        return _assuming(values, "some row does not meet the condition")
    return None


def _assuming(values: Value, clause: str) -> Trace | None:
    return assumption(values.node, clause) if isinstance(values, Seq) and values.node else None


def _regroups(node: ast.AST | None, *, is_flat: bool) -> bool:
    """Whether the list is built of pieces of the rows. `is_flat`: it holds lists of numbers."""
    if isinstance(node, ast.List) and not node.elts:
        return any(_adds_many(use) for use in _additions(node))
    if not isinstance(node, ast.ListComp):
        return False
    first, *inner = node.generators
    if _is_stepped(first.iter):
        # Stepping through a flattened batch, as for multiple choice, gives its rows back.
        return is_flat and not inner
    return _is_over_rows(first.iter) and bool(inner)


def _leaves_rows_out(node: ast.AST | None, columns: Fields) -> bool:
    """A mere guard against empty rows drops nothing, unless the data is known to have some."""
    if not isinstance(node, ast.ListComp) or not _is_over_rows(node.generators[0].iter):
        return False
    source, conditions = node.generators[0].iter, node.generators[0].ifs
    if any(_is_threshold(part) for condition in conditions for part in ast.walk(condition)):
        return True
    names = [part.value for part in ast.walk(source) if isinstance(part, ast.Constant)]
    return any(has_blanks(columns.value(name)) for name in names) and any(
        isinstance(condition, ast.Name) or _is_stripped(condition) for condition in conditions
    )


def _is_threshold(node: ast.AST) -> bool:
    """As in `len(words) >= 5`."""
    if not isinstance(node, ast.Compare) or not isinstance(node.ops[0], ast.Gt | ast.GtE):
        return False
    limit = node.comparators[0]
    return not isinstance(limit, ast.Constant) or limit.value not in (0, 1)


def _is_stripped(condition: ast.expr) -> bool:
    return any(getattr(node, "attr", None) == "strip" for node in ast.walk(condition))


def _additions(display: ast.List) -> Iterator[ast.stmt]:
    """The statements that add to the list that this display starts."""
    statement = statement_of(display)
    function, name = parent_of(statement), _name_given(display, statement)
    if name and isinstance(function, ast.FunctionDef):
        statements = (node for node in ast.walk(function) if isinstance(node, ast.stmt))
        yield from (other for other in statements if _receiver(other) == name)


def _name_given(display: ast.List, statement: ast.stmt) -> str | None:
    if not isinstance(statement, ast.Assign):
        return None
    target, value = statement.targets[0], statement.value
    if isinstance(value, ast.Dict) and display in value.values:
        key = value.keys[value.values.index(display)]
        return f"{ast.unparse(target)}[{ast.unparse(key)}]" if key else None
    pairs = [(target, value)]
    if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
        pairs = list(zip(target.elts, value.elts, strict=False))
    return next((ast.unparse(name) for name, given in pairs if given is display), None)


def _receiver(statement: ast.stmt) -> str | None:
    if isinstance(statement, ast.AugAssign):
        return ast.unparse(statement.target)
    return ast.unparse(method.value) if (method := _adding_method(statement)) else None


def _adding_method(statement: ast.stmt) -> ast.Attribute | None:
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(_, "append" | "extend") as method)):
            return method
    return None


def _adds_many(statement: ast.stmt) -> bool:
    """Whether, for each row of a loop over the batch, it adds any number of items."""
    loop, method = parent_of(statement), _adding_method(statement)
    if not isinstance(loop, ast.For) or any(isinstance(n, ast.Break) for n in ast.walk(loop)):
        return False
    if method and method.attr == "append":
        outer = parent_of(loop)
        return isinstance(outer, ast.For) and _is_over_rows(outer.iter)
    added = getattr(statement, "value", None)
    added = added.args[0] if method and isinstance(added, ast.Call) and added.args else added
    is_one = isinstance(added, ast.List) and len(added.elts) == 1
    return _is_over_rows(loop.iter) and not is_one


def _is_stepped(source: ast.expr) -> bool:
    return _calls(source, "range") and len(getattr(source, "args", ())) == 3


def _is_over_rows(source: ast.expr) -> bool:
    """`batch["text"]`, or such columns in `zip` or `enumerate`."""
    if isinstance(source, ast.Call) and (_calls(source, "zip") or _calls(source, "enumerate")):
        return any(map(_is_over_rows, source.args))
    key = source.slice if isinstance(source, ast.Subscript) else None
    return isinstance(key, ast.Constant) and isinstance(key.value, str)


def _calls(node: ast.expr, name: str) -> bool:
    return isinstance(node, ast.Call) and getattr(node.func, "id", None) == name
