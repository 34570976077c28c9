"""Taking rows, slices and columns from a dataset, in its format."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import replace

from hflint.flow.fields import ANY_FIELDS, OPEN, Entry, Fields
from hflint.flow.machine import Flow
from hflint.flow.mappings import Dict
from hflint.flow.scalars import Const, Number, Text, python_index, widened
from hflint.flow.sequences import Seq
from hflint.flow.sizes import Size
from hflint.flow.trace import assumptions, combine
from hflint.flow.values import UNKNOWN, Slice, Value
from hflint.libraries.arrays import Tensor, layout_of, to_tensor
from hflint.libraries.datasets import cells
from hflint.libraries.datasets.events import ColumnMissing, IterableIndexed
from hflint.libraries.datasets.state import Column, Dataset, Format, Row
from hflint.libraries.dispatch import facts_of


def rows_keeping(flow: Flow, dataset: Dataset, keep: Callable[[str], bool | None]) -> Value:
    """One row, after columns were removed. As under Trainer, a transform sees only what is left."""
    verdicts = {name: keep(str(name)) for name in dataset.columns}
    kept = {
        name: entry if verdicts[name] else entry._replace(certain=False)
        for name, entry in dataset.columns.items()
        if verdicts[name] is not False
    }
    return row_of(flow, replace(dataset, columns=Fields(kept, dataset.columns.rest)))


def row_of(flow: Flow, dataset: Dataset) -> Value:
    """One value for every row, in the dataset's format."""
    if dataset.format != "transform":
        return _taken(flow, dataset, None)
    # A DataLoader hands the transform all rows of a batch at once.
    batch = batch_of(flow, dataset, Size(1))
    if not isinstance(batch, Row):
        return UNKNOWN
    return replace(batch, fields=batch.fields.mapped(lambda v: _any_member(flow, v)), rows=None)


def batch_of(flow: Flow, dataset: Dataset, rows: Size) -> Value:
    if dataset.format != "transform":
        return _taken(flow, dataset, rows)
    raw = _taken(flow, replace(dataset, format="python"), rows)
    result = flow.snapshot(flow.invoke(dataset.transform, raw))
    if not isinstance(result, Dict) or dataset.shows_others is not False:
        return UNKNOWN
    trace = combine(dataset.trace, result.trace)
    return Row(result.fields, result.node, rows, trace=trace)


def indexed(flow: Flow, dataset: Dataset, index: Value) -> Value:
    key = flow.view(index)
    if isinstance(key, Const) and isinstance(key.value, str):
        return _column(flow, dataset, key)
    if dataset.streaming is not False:
        if dataset.streaming and isinstance(widened(key), Number | Slice):
            flow.emit(IterableIndexed(dataset, key))
        return UNKNOWN
    # A transform moves `flow.node`.
    node = flow.node
    if isinstance(widened(key), Number):
        if isinstance(key, Const):
            # A running index reaches every row; a fixed one need not show what some row has.
            dataset = replace(dataset, columns=cells.thinned(dataset.columns))
        row = row_of(flow, dataset)
        return replace(row, copied_by=node) if isinstance(row, Row) else row
    if not isinstance(key, Slice | Seq):
        return UNKNOWN
    rows = count_taken(flow, dataset.rows, key)
    taken = batch_of(flow, some_rows(flow, dataset, rows), rows)
    return replace(taken, taken_by=node) if isinstance(taken, Row) else taken


def cells_at(flow: Flow, column: Column, index: Value) -> Value:
    key = widened(flow.view(index))
    if isinstance(key, Number):
        return formatted(flow, column.cell.thinned(), column.format)
    if not isinstance(key, Slice | Seq):
        return UNKNOWN
    rows = count_taken(flow, column.rows, key)
    cell = column.cell if rows == column.rows else cells.sampled(column.cell, flow.node, rows)
    return formatted(flow, cells.listed(cell, rows), column.format)


def formatted(flow: Flow, value: Value, format: Format | None) -> Value:
    """A cell, or a list of cells. Text stays as it is, and ragged lists become lists of tensors."""
    if format == "python":
        return value
    if format not in ("pt", "np", "tf"):
        return UNKNOWN
    layout = layout_of(value)
    if isinstance(layout.element, Text):
        return value if format == "pt" else UNKNOWN
    if not isinstance(layout.element, Number):
        # A list of anything but text is most likely a tensor, but that is not known.
        return UNKNOWN
    if isinstance(value, Seq) and value.size.high != 1:
        varies = {size.varies for size in layout.shape[1:]}
        if varies - {False}:
            is_list = True in varies and format == "pt" and not assumptions(layout.trace)
            return value.mapped(lambda v: formatted(flow, v, format)) if is_list else UNKNOWN
    return replace(to_tensor(flow, value, format), node=None)


def count_taken(flow: Flow, rows: Size, key: Value) -> Size:
    """How many rows a slice or a list of positions takes."""
    if isinstance(key, Seq):
        return key.size
    bounds = python_index(flow, key)
    if bounds is None and isinstance(key, Slice) and key.width and key.width > 0:
        return Size(high=min(key.width, rows.high or key.width))
    if not isinstance(bounds, slice) or not isinstance(key, Slice):
        return Size(high=rows.high)
    if bounds == slice(None):
        return rows
    assumed = combine(*(assumptions(flow.view(b).trace) for b in (key.lower, key.upper)))
    if rows.exact is not None:
        return Size.of(len(range(rows.exact)[bounds]), combine(rows.trace, assumed))
    start, stop = bounds.start or 0, bounds.stop
    if bounds.step is None and stop is not None and 0 <= start < stop:
        # The data is taken to have at least two rows there.
        return Size(high=stop - start, peak=min(stop - start, 2), trace=assumed)
    return Size(high=rows.high)


def some_rows(flow: Flow, dataset: Dataset, rows: Size) -> Dataset:
    """A choice of rows that does not depend on what they hold."""
    if rows.exact is not None and rows.exact == dataset.rows.exact:
        return dataset
    columns = dataset.columns.mapped(lambda cell: cells.sampled(cell, flow.node, rows))
    return replace(dataset, columns=columns, rows=rows)


def _column(flow: Flow, dataset: Dataset, name: Const) -> Value:
    if dataset.streaming is not False or dataset.format in (None, "transform", "table"):
        return UNKNOWN
    if dataset.columns.has(name.value) is False:
        return flow.fail(ColumnMissing(dataset, name, "[]"))
    cell = dataset.columns.value(name.value)
    is_shown = dataset.shown == "all" or (dataset.shown and dataset.shown.has(name.value))
    format = dataset.format if is_shown or dataset.format == "python" else None
    is_lazy = facts_of(flow).at_least("datasets", "4.0")
    if is_lazy:
        return Column(name.value, cell, dataset.rows, format, flow.node, trace=dataset.trace)
    if is_lazy is None and format != "python":
        return UNKNOWN
    return formatted(flow, cells.listed(cell, dataset.rows), format)


def _taken(flow: Flow, dataset: Dataset, rows: Size | None) -> Value:
    """A row or, with `rows`, a batch, with the columns that the format shows."""
    if dataset.format == "table":
        return UNKNOWN
    if dataset.format is None or dataset.shown is None or dataset.shows_others is None:
        return Row(ANY_FIELDS, dataset.node, rows, trace=dataset.trace)
    shown, rest = dataset.shown, dataset.columns.rest
    entries: dict[Hashable, Entry] = {}
    hidden: dict[Hashable, Entry] = {}
    for name, entry in dataset.columns.items():
        value = entry.value if rows is None else cells.listed(entry.value, rows)
        is_shown = shown == "all" or shown.has(name)
        if is_shown:
            entries[name] = entry._replace(value=formatted(flow, value, dataset.format))
        elif is_shown is None:
            entries[name] = Entry(UNKNOWN, entry.node, certain=False)
        elif dataset.shows_others:
            entries[name] = entry._replace(value=value)
        else:
            hidden[name] = entry._replace(node=dataset.formatted_by)
    if shown != "all" and not dataset.shows_others:
        rest = None if shown.closed or rest is None else OPEN
    is_plain = dataset.format == "python"
    return Row(
        Fields(entries, rest),
        dataset.node,
        rows,
        is_plain,
        hidden=Fields(hidden),
        removed=dataset.removed,
        trace=dataset.trace,
    )


def _any_member(flow: Flow, values: Value) -> Value:
    members = values.iterate(flow, values) if isinstance(values, Seq | Tensor) else None
    return members.member() if members else UNKNOWN
