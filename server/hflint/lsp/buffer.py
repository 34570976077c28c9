"""One version of the text of a script or of a notebook cell."""

import re
from collections.abc import Sequence
from functools import cached_property

from lsprotocol import types

from hflint.source.document import Position
from hflint.source.lines import Encoding, from_units

_AFTER_LINE_END = re.compile(r"(?<=\n)|(?<=\r)(?!\n)")


class Buffer:
    """It never changes, so any thread may read it."""

    def __init__(self, uri: str, version: int, text: str, language: str = "python") -> None:
        self.uri = uri
        self.version = version
        self.text = text
        self.language = language

    @classmethod
    def of(cls, item: types.TextDocumentItem) -> "Buffer":
        return cls(item.uri, item.version, item.text, item.language_id)

    @cached_property
    def lines(self) -> list[str]:
        return split_lines(self.text)

    def line(self, number: int) -> str:
        return self.lines[number].rstrip("\r\n") if number < len(self.lines) else ""

    def position(self, position: types.Position, encoding: Encoding) -> Position:
        return _position(self.lines, position, encoding)

    def changed(
        self,
        version: int,
        changes: Sequence[types.TextDocumentContentChangeEvent],
        encoding: Encoding,
    ) -> "Buffer":
        """Only the edited lines are split again: this runs on every keystroke."""
        lines = list(self.lines)
        for change in changes:
            if not isinstance(change, types.TextDocumentContentChangePartial):
                lines = split_lines(change.text)
                continue
            ends = (change.range.start, change.range.end)
            start, end = sorted(_position(lines, position, encoding) for position in ends)
            # A CR on the line before may be about to meet an LF.
            first = max(start.line - 1, 0)
            before = "".join(lines[first : start.line]) + lines[start.line][: start.column]
            edited = split_lines(before + change.text + lines[end.line][end.column :])
            lines[first : end.line + 1] = edited if end.line == len(lines) - 1 else edited[:-1]
        buffer = Buffer(self.uri, version, "".join(lines), self.language)
        buffer.lines = lines
        return buffer


def split_lines(text: str) -> list[str]:
    """With their ends. The last has none, and may be empty."""
    return _AFTER_LINE_END.split(text)


def _position(lines: list[str], position: types.Position, encoding: Encoding) -> Position:
    """A position past a line, or past the text, means its end."""
    if position.line >= len(lines):
        return Position(len(lines) - 1, len(lines[-1]))
    line = lines[position.line].rstrip("\r\n")
    return Position(position.line, from_units(line, position.character, encoding))
