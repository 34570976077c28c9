"""Thrift's compact protocol, in which Parquet files describe themselves."""

from typing import Any

Struct = dict[int, Any]
"""Fields by their number."""

_TRUE, _FALSE, _BYTE, _I16, _I32, _I64, _DOUBLE, _BINARY, _LIST, _SET, _MAP, _STRUCT = range(1, 13)
_DEEPEST = 16


def read_struct(data: bytes, last_field: int | None = None) -> Struct | None:
    """Reading stops after `last_field`. None if the data is damaged."""
    try:
        return _Decoder(data).struct(0, last_field)
    except (IndexError, ValueError):
        return None


class _Decoder:
    """Every value takes at least a byte, so the data's length bounds the work."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._position = 0

    def struct(self, depth: int, last_field: int | None = None) -> Struct:
        fields: Struct = {}
        number = 0
        while number != last_field and (head := self._byte()):
            # One byte holds the step from the last field's number, and the type or a bool's value.
            step, kind = divmod(head, 16)
            number = number + step if step else self._signed()
            fields[number] = kind == _TRUE if kind <= _FALSE else self._value(kind, depth + 1)
        return fields

    def _value(self, kind: int, depth: int) -> Any:
        if depth > _DEEPEST:
            raise ValueError("nested too deeply")
        if kind in (_I16, _I32, _I64):
            return self._signed()
        if kind == _STRUCT:
            return self.struct(depth)
        if kind == _BINARY:
            return self._bytes(self._unsigned())
        if kind in (_LIST, _SET):
            size, item_kind = divmod(self._byte(), 16)
            # Four bits hold a short size, and the greatest value says that a longer one follows.
            size = self._unsigned() if size == 15 else size
            return [self._value(item_kind, depth + 1) for _ in range(size)]
        if kind in (_TRUE, _FALSE, _BYTE):
            return self._byte()
        if kind == _DOUBLE:
            return self._bytes(8)
        raise ValueError("a type that Parquet does not use")

    def _byte(self) -> int:
        self._position += 1
        return self._data[self._position - 1]

    def _bytes(self, size: int) -> bytes:
        start, self._position = self._position, self._position + size
        if self._position > len(self._data):
            raise ValueError("cut short")
        return self._data[start : self._position]

    def _unsigned(self) -> int:
        number = 0
        for shift in range(0, 70, 7):
            byte = self._byte()
            number |= (byte & 0x7F) << shift
            if byte < 0x80:
                return number
        raise ValueError("too long a number")

    def _signed(self) -> int:
        """In zigzag form: the lowest bit is the sign."""
        number = self._unsigned()
        return (number >> 1) ^ -(number & 1)
