"""Sums up the values of a column."""

from collections.abc import Mapping, Sequence
from typing import Any

from hflint.facts import Column

MOST_CELLS = 500_000
"""Short rows are filled up, so a small file can stand for a vast table."""

_FEW_VALUES = 64
_LONGEST_VALUE = 200
_DEEPEST = 8
_MOST_FIELDS = 256


def summarise(cells: Sequence[Any], *, whole: bool, nesting: int = 0) -> Column:
    """`cells` holds JSON values, None where one is missing; `whole` says that they are all."""
    present = [cell for cell in cells if cell is not None]
    has_missing = True if len(present) < len(cells) else (False if whole else None)
    column = _summarise(present, whole, nesting) if nesting < _DEEPEST else Column(None)
    return column._replace(has_missing=has_missing)


def by_key(rows: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]] | None:
    """A column for each key that any row has. None if the keys are data rather than names."""
    keys = dict.fromkeys(key for row in rows for key in row)
    if len(keys) > _MOST_FIELDS or len(keys) * len(rows) > MOST_CELLS:
        return None
    return {key: [row.get(key) for row in rows] for key in keys}


def _summarise(values: list[Any], whole: bool, nesting: int) -> Column:
    kinds = set(map(type, values))
    if kinds == {list}:
        items = [item for value in values for item in value]
        inner = summarise(items, whole=whole, nesting=nesting + 1)
        lengths = list(map(len, values))
        return inner._replace(depth=inner.depth + 1, lengths=(min(lengths), max(lengths)))
    if kinds == {dict}:
        fields = by_key(values)
        if fields is None:
            return Column("dict")
        inside = nesting + 1
        summaries = {key: summarise(fields[key], whole=whole, nesting=inside) for key in fields}
        return Column("dict", fields=summaries)
    if kinds == {str}:
        return _text(values, whole)
    if kinds == {bool}:
        return Column("bool", values=frozenset(values), all_values=whole)
    if kinds and kinds <= {int, float}:
        return _numbers(values, whole, is_float=float in kinds)
    return Column(None)


def _text(texts: list[str], whole: bool) -> Column:
    distinct = frozenset(texts)
    words = [len(text.split()) for text in distinct]
    longest = max(len(text.encode(errors="replace")) for text in distinct)
    are_few = len(distinct) <= _FEW_VALUES and longest <= _LONGEST_VALUE
    return Column(
        "str",
        values=distinct if are_few else None,
        all_values=are_few and whole,
        words=(min(words), max(words)),
        characters=longest if whole else None,
    )


def _numbers(numbers: list[float], whole: bool, *, is_float: bool) -> Column:
    if any(type(number) is int and abs(number) >= 2**63 for number in numbers):
        return Column(None)
    # NaN differs from itself.
    distinct = frozenset(float(n) if is_float else n for n in numbers if n == n)
    are_few = len(distinct) <= _FEW_VALUES
    return Column(
        "float" if is_float else "int",
        values=distinct if are_few else frozenset({min(distinct), max(distinct)}),
        all_values=are_few and whole,
    )
