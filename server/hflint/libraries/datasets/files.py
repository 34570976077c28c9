"""Local data files, read through `Facts` as the call that names them would."""

from __future__ import annotations

import ast
import csv
from collections.abc import Iterable
from typing import NamedTuple

from hflint.facts import Reader, Scalar, Table
from hflint.flow.fields import Fields
from hflint.flow.machine import Flow
from hflint.flow.scalars import Const
from hflint.flow.sequences import Seq
from hflint.flow.sizes import Size
from hflint.flow.trace import Step, Trace, assumption, assumptions, combine
from hflint.flow.values import Symbol, Value
from hflint.libraries.datasets import cells
from hflint.libraries.dispatch import facts_of

Option = Scalar | tuple[Scalar, ...]
_SYMBOLS: dict[str, Scalar] = {
    "builtins.str": "str",
    "csv.QUOTE_NONE": csv.QUOTE_NONE,
    "csv.QUOTE_ALL": csv.QUOTE_ALL,
    "csv.QUOTE_MINIMAL": csv.QUOTE_MINIMAL,
}


class Contents(NamedTuple):
    columns: Fields
    rows: Size
    trace: Trace


def read(flow: Flow, path: Value, reader: Reader, options: Fields) -> Contents | None:
    """`options` holds snapshots of the keywords that say how the file is read."""
    name = path_in(path)
    known = tuple(_known(options))
    if name is None or not options.exact or len(known) < len(list(options)):
        return None
    table = facts_of(flow).table(name, reader._replace(options=known))
    if table is None:
        return None
    traces = [path.trace, *(entry.value.trace for _, entry in options.items())]
    return contents_of(table, flow.node, f"`{name}`", combine(*map(assumptions, traces)))


def contents_of(table: Table, node: ast.AST, source: str, assumed: Trace) -> Contents:
    trace = (*assumed, Step(node, f"The data comes from {source}."))
    columns = cells.table_columns(table, node, trace)
    if table.columns_sampled:
        trace += assumption(node, "later rows of the file bring no other columns")
    return Contents(columns, cells.row_count(table)._replace(trace=assumed), trace)


def path_in(snapshot: Value) -> str | None:
    """The text of a string or of a `pathlib.Path`."""
    is_text = isinstance(snapshot, Const) and isinstance(snapshot.value, str)
    return snapshot.value if isinstance(snapshot, Const) and is_text else None


def _known(options: Fields) -> Iterable[tuple[str, Option]]:
    for name, entry in options.items():
        value = entry.value
        if isinstance(value, Symbol) and value.path in _SYMBOLS:
            yield str(name), _SYMBOLS[value.path]
        elif isinstance(value, Const) and isinstance(value.value, Scalar):
            yield str(name), value.value
        elif isinstance(value, Seq) and value.is_exact and value.ordered:
            members = tuple(item.value for item in value.items if isinstance(item, Const))
            if len(members) == len(value.items):
                yield str(name), members
