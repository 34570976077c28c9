"""JSON and JSON Lines, as datasets and as pandas read them."""

import json
import re
from collections.abc import Mapping
from typing import Any

from hflint.facts import Column, Table
from hflint.project.data.columns import by_key, summarise
from hflint.project.json_files import as_count, parse

DATASETS_OPTIONS = frozenset({"field"})
PANDAS_OPTIONS = frozenset({"lines", "orient", "nrows"})

_DECODER = json.JSONDecoder()
_DATE = r"\d{4}-\d\d-\d\d(?:[ T][\d:.+Z-]+)?"
# The names that `pandas.read_json` takes for dates.
_DATE_COLUMN = r"(?is).*_at|.*_time|timestamp.*|modified|date|datetime"


def read_as_datasets(text: str, whole: bool, options: Mapping[str, Any]) -> Table | None:
    text = text.removeprefix("\ufeff")
    if (field := options.get("field")) is not None:
        rows, whole = _array(text, _member(text, field), whole)
        # This form passes through pandas, and some versions keep its conversions.
        return _table(rows, whole, through_pandas=True, for_arrow=True)
    if text.startswith("["):
        rows, whole = _array(text, 0, whole)
        if all(isinstance(row, str) for row in rows):
            rows = [{"text": row} for row in rows]
    else:
        rows = _sequence(text, whole)
    return _table(rows, whole, through_pandas=False, for_arrow=True)


def read_as_pandas(text: str, whole: bool, options: Mapping[str, Any]) -> Table | None:
    limit = options.get("nrows")
    if options.get("orient") not in (None, "records", "columns") or as_count(limit or 0) is None:
        return None
    if options.get("lines"):
        rows = _sequence(text, whole)
        if limit and limit <= len(rows):
            rows, whole = rows[:limit], True
    elif text.lstrip().startswith("["):
        rows, whole = _array(text, text.index("["), whole)
    else:
        rows = _transposed(parse(text)) if whole and options.get("orient") != "records" else []
    return _table(rows, whole, through_pandas=True, for_arrow=False)


def _table(rows: list[Any], whole: bool, *, through_pandas: bool, for_arrow: bool) -> Table | None:
    cells = by_key(rows) if all(isinstance(row, dict) for row in rows) else None
    # pandas turns column names that are all numbers into numbers, which `Table` cannot hold.
    if not cells or (through_pandas and all(map(_is_number, cells))):
        return None
    columns = {}
    for name, values in cells.items():
        column = summarise(values, whole=whole)
        if through_pandas:
            converted = _converted_by_pandas(name, values, column, whole)
            column = Column(None) if for_arrow and converted != column else converted
        if for_arrow and column.dtype == "str" and _are_dates(values):
            column = Column(None)
        columns[name] = column
    return Table(
        columns, len(rows) if whole else None, sampled=not whole, columns_sampled=not whole
    )


def _converted_by_pandas(name: str, values: list[Any], column: Column, whole: bool) -> Column:
    """pandas makes dates of columns with certain names, and numbers of whatever it can."""
    if re.fullmatch(_DATE_COLUMN, name):
        return Column(None)
    if column.depth or column.dtype in (None, "dict"):
        return column
    if column.dtype == "bool" and not column.has_missing:
        return column
    if not all(value is None or _is_number(value) for value in values):
        return column
    if column.dtype == "str" and not all(value and value.isdecimal() for value in values):
        return Column(None)
    numbers = [None if value is None else float(value) for value in values]
    if all(number is not None and number.is_integer() for number in numbers):
        if column.dtype == "int":
            return column
        return summarise([int(number or 0) for number in numbers], whole=whole)
    return summarise(numbers, whole=whole)


def _is_number(value: Any) -> bool:
    try:
        float(value)
    except (ValueError, OverflowError):
        return False
    return True


def _are_dates(cells: list[Any]) -> bool:
    """Arrow reads these as timestamps."""
    return all(
        _are_dates(cell) if isinstance(cell, list) else cell is None or re.fullmatch(_DATE, cell)
        for cell in cells
    )


def _transposed(columns: object) -> list[dict[str, Any]]:
    """The rows of `{"column": [...]}` or `{"column": {"index": ...}}`."""
    if not isinstance(columns, dict) or len({type(cells) for cells in columns.values()}) != 1:
        return []
    rows: dict[object, dict[str, Any]] = {}
    for name, cells in columns.items():
        if not isinstance(cells, dict | list):
            return []
        for index, cell in cells.items() if isinstance(cells, dict) else enumerate(cells):
            rows.setdefault(index, {})[name] = cell
    return list(rows.values())


def _sequence(text: str, whole: bool) -> list[Any]:
    """Values that follow each other, one a line or spread over several. Empty if it is damaged."""
    rows = []
    position = _skip(text, 0)
    while found := _value(text, position):
        rows.append(found[0])
        position = found[1]
    return [] if whole and position < len(text) else rows


def _array(text: str, start: int, whole: bool) -> tuple[list[Any], bool]:
    """The items that fit in the text, and whether the array ends there. No items if damaged."""
    rows: list[Any] = []
    position, separator = start, "["
    while text.startswith(separator, position) and (found := _value(text, position + 1)):
        rows.append(found[0])
        position, separator = found[1], ","
    is_closed = text.startswith("]", position)
    return ([] if whole and not is_closed else rows), is_closed


def _member(text: str, name: object) -> int:
    """Where the value of an object's member starts; past the text if it is not found."""
    position, separator = _skip(text, 0), "{"
    while text.startswith(separator, position) and (key := _value(text, position + 1)):
        if key[0] == name:
            return _skip(text, key[1] + 1)
        value = _value(text, key[1] + 1)
        if value is None:
            break
        position, separator = value[1], ","
    return len(text)


def _value(text: str, position: int) -> tuple[Any, int] | None:
    """The next value, and the position of what follows it."""
    try:
        value, end = _DECODER.raw_decode(text, _skip(text, position))
    except (ValueError, RecursionError):
        return None
    return value, _skip(text, end)


def _skip(text: str, position: int) -> int:
    while position < len(text) and text[position] in " \t\r\n":
        position += 1
    return position
