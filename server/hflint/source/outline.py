"""Groups logical lines into statements by their indentation, before anything is parsed."""

import ast
import re
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from hflint.source.scanner import Line, moved

MAX_NESTING = 100

_HEADER = re.compile(r"\s*(?:if|elif|else|for|while|with|try|except|finally|def|class|async)\b")
_NEXT_CLAUSE = re.compile(r"\s*(?:elif|else|except|finally)\b")
_DECORATED = re.compile(r"\s*(?:@|(?:def|class|async)\b)")
_MATCH = re.compile(r"\s*match\b")


class Clause(NamedTuple):
    """A logical line, and the indented block that it heads, if any."""

    line: Line
    block: list["Unit"]


class Unit:
    """What is parsed, and reused, as one: a simple logical line or a whole compound statement."""

    __slots__ = ("clauses", "key", "lines", "nodes", "number", "offset", "problem", "reach")

    def __init__(self, clauses: list[Clause], lines: list[Line], reach: int) -> None:
        first = lines[0]
        self.clauses = clauses
        self.lines = lines
        self.offset = first.offset
        self.number = first.number
        self.reach = reach
        """No text after this offset had any bearing on the unit."""
        self.key: Hashable = first.text
        """Units with equal keys parse to equal trees."""
        if len(lines) > 1:
            self.key = tuple([(line.number - first.number, line.text) for line in lines])
        self.nodes: list[ast.stmt] = []
        self.problem: str | None = None
        """The limit that kept it, or a unit within it, from being parsed."""

    def current_lines(self) -> list[Line]:
        """`lines` are as they were scanned; since then the unit may have moved."""
        first = self.lines[0]
        return moved(self.lines, self.offset - first.offset, self.number - first.number)

    def children(self) -> list["Unit"]:
        return [child for clause in self.clauses for child in clause.block]


class Outliner:
    """Reads top-level units one at a time, so that the caller can stop where the text is known."""

    def __init__(self, lines: Iterator[Line], size: int) -> None:
        self._scanner = lines
        self._read: list[Line] = []
        self._reach = 0
        self._size = size
        self.next_line: Line | None = None
        self._advance()

    def read_unit(self, depth: int = 0) -> Unit:
        first = len(self._read)
        clauses = [self._read_clause(depth)]
        while self.next_line and _joins(clauses[-1].line, self.next_line):
            clauses.append(self._read_clause(depth))
        head, cases = clauses[0]
        if cases and _MATCH.match(head.text):
            # A `case` is no statement of its own, so it counts as a clause of the `match`.
            inner = [clause for case in cases for clause in case.clauses]
            clauses[:1] = [Clause(head, []), *inner]
        unit = Unit(clauses, self._read[first:], self._reach)
        if depth == MAX_NESTING:
            unit.problem = f"blocks are nested more than {MAX_NESTING} deep"
        return unit

    def _read_clause(self, depth: int) -> Clause:
        line = self.next_line
        assert line
        self._read.append(line)
        self._advance()
        block: list[Unit] = []
        while self.next_line and self.next_line.indent > line.indent and depth < MAX_NESTING:
            if not (block or line.text.endswith(":") or _HEADER.match(line.text)):
                break
            block.append(self.read_unit(depth + 1))
        return Clause(line, block)

    def _advance(self) -> None:
        self.next_line = line = next(self._scanner, None)
        self._reach = max(self._reach, line.reach if line else self._size)


def _joins(previous: Line, line: Line) -> bool:
    """Whether the line goes on with the statement: as its next clause, or after a decorator."""
    if line.indent != previous.indent:
        return False
    if _NEXT_CLAUSE.match(line.text):
        return bool(_HEADER.match(previous.text)) or previous.text.endswith(":")
    return previous.text.lstrip().startswith("@") and bool(_DECORATED.match(line.text))
