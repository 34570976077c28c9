"""The places in a program where a string names a column, a split or a key."""

import ast
from typing import Literal, NamedTuple

from hflint.source.syntax import parent_of

Wanted = Literal["item", "column", "key", "split"]

# For each method, the keywords that name columns, and the position that does.
_COLUMN_ARGUMENTS: dict[str, tuple[str | int, ...]] = {
    "align_labels_with_mapping": ("label_column", 1),
    "cast_column": ("column", 0),
    "class_encode_column": ("column", 0),
    "filter": ("input_columns",),
    "map": ("input_columns", "remove_columns"),
    "remove_columns": ("column_names", 0),
    "rename_column": ("original_column_name", 0),
    "rename_columns": ("column_mapping", 0),
    "select_columns": ("column_names", 0),
    "set_format": ("columns", 1),
    "set_transform": ("columns", 1),
    "sort": ("column_names", 0),
    "to_tf_dataset": ("columns", "label_cols"),
    "train_test_split": ("stratify_by_column",),
    "unique": ("column", 0),
    "with_format": ("columns", 1),
    "with_transform": ("columns", 1),
    # pandas
    "drop": ("columns",),
    "drop_duplicates": ("subset", 0),
    "dropna": ("subset",),
    "groupby": ("by", 0),
    "rename": ("columns",),
    "sort_values": ("by", 0),
}


class Slot(NamedTuple):
    owner: ast.expr
    """What has the names. For a split, the call that would load all of them."""
    wanted: Wanted
    taken: frozenset[object]
    """The other names in the same list."""


def slot_of(string: ast.Constant) -> Slot | None:
    argument: ast.AST = string
    siblings: list[ast.expr | None] = []
    holder = parent_of(string)
    if isinstance(holder, ast.List | ast.Tuple | ast.Set):
        argument, siblings = holder, list(holder.elts)
    elif isinstance(holder, ast.Dict) and string in holder.keys:
        argument, siblings = holder, holder.keys
    found = _owner(argument)
    taken = (n.value for n in siblings if isinstance(n, ast.Constant) and n is not string)
    return Slot(*found, frozenset(taken)) if found else None


def _owner(argument: ast.AST) -> tuple[ast.expr, Wanted] | None:
    match parent := parent_of(argument):
        case ast.Subscript() if parent.slice is argument:
            return parent.value, "item"
        case ast.Compare(ops=[ast.In() | ast.NotIn()]) if parent.left is argument:
            return parent.comparators[0], "key"
        case ast.Call() if argument in parent.args:
            return _in_call(parent, parent.args.index(argument))
        case ast.keyword(arg=str(name)) if isinstance(call := parent_of(parent), ast.Call):
            return _in_call(call, name)
    return None


def _in_call(call: ast.Call, parameter: str | int) -> tuple[ast.expr, Wanted] | None:
    if parameter == "split":
        return call, "split"
    if not isinstance(call.func, ast.Attribute):
        return None
    if call.func.attr in ("get", "pop") and parameter == 0:
        return call.func.value, "key"
    if parameter in _COLUMN_ARGUMENTS.get(call.func.attr, ()):
        return call.func.value, "column"
    return None
