"""A script or notebook as text, and places in it."""

from dataclasses import dataclass
from typing import NamedTuple


class Position(NamedTuple):
    """Both count from 0. The column counts code points; lines end at LF, CRLF or CR only."""

    line: int
    column: int


class Span(NamedTuple):
    path: str
    cell: int | None
    start: Position
    end: Position


class TextEdit(NamedTuple):
    span: Span
    content: str


class Cell(NamedTuple):
    """A code cell. A script is one cell with no number; in a notebook they count from 1."""

    number: int | None
    text: str


@dataclass(frozen=True, slots=True)
class Document:
    path: str
    cells: tuple[Cell, ...]

    @classmethod
    def script(cls, path: str, text: str) -> "Document":
        return cls(path, (Cell(None, text),))


class SourceError(Exception):
    """A file that cannot be read or written as a script or notebook. The message omits its path."""
