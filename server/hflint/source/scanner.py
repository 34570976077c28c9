"""Splits text into logical lines. Unlike `tokenize` it is quick, and goes on after an error."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from hflint.source.magics import magic_end
from hflint.source.strings import string_end

# Python's own limit. It also bounds the search for a closing bracket that never comes.
_MAX_BRACKETS = 200
_CLOSER = {"(": ")", "[": "]", "{": "}"}
_GAP = re.compile(r"(?:[ \t\f]*+(?:#.*+)?(?:\n|\Z))*([ \t\f]*)")
_PLAIN = r"""[^'"()\[\]{}#\\\n]*+"""
_SIMPLE_STRING = r"""'[^'\\\n{]++'|"[^"\\\n{]++["]"""
_FLAT = rf"{_PLAIN}(?:(?:{_SIMPLE_STRING}){_PLAIN})*"
_NESTED_ONCE = rf"{_PLAIN}(?:(?:{_SIMPLE_STRING}|[(\[{{]{_FLAT}[)\]}}]){_PLAIN})*"
# Skips what needs no thought (short strings, brackets closed on their line) and captures what
# follows. Most lines take one match.
_MARK = re.compile(
    rf"{_PLAIN}(?:(?:{_SIMPLE_STRING}|[(\[{{]{_NESTED_ONCE}[)\]}}]|\\\n?){_PLAIN})*(.|\Z)",
    re.DOTALL,
)
_STATEMENT_ONLY = re.compile(
    r"(?:def|class|import|return|while|with|try|except|finally|elif|raise|del|assert|pass)\b"
)
_WORD_AFTER_STRING = re.compile(r"(?!if|else|in|is|or|and|not|for|as|from|[rbfut]{1,2}['\"])\w")


class Line(NamedTuple):
    """A logical line, with its indentation and without its last comment."""

    text: str
    offset: int
    number: int
    indent: int
    reach: int
    """No text after this offset had any bearing on the line."""


def logical_lines(text: str, offset: int = 0, number: int = 0) -> Iterator[Line]:
    """Scan text whose lines end in LF, from the start of line `number` at `offset`."""
    position = offset
    while True:
        gap = _match(_GAP, text, position)
        start, code = gap.span(1)
        if code == len(text):
            return
        number += text.count("\n", offset, start)
        offset = start
        indent = indent_width(gap[1]) if code > start else 0
        if (end := magic_end(text, code)) is not None:
            reach = end
        else:
            end, reach = _python_end(text, code, indent)
        position = _line_end(text, end)
        reach = _line_end(text, reach + 1) if reach > position else position + 1
        # A backslash before an empty line continues nothing.
        if line := text[start:end].rstrip(" \t\f\n\\"):
            yield Line(line, start, number, indent, reach)


def rescanned(text: str, old: list[Line], prefix: int, suffix: int, growth: int) -> Iterator[Line]:
    """The logical lines from the first of `old` on, reusing those that an edit left alone.

    The edit made the text `growth` longer, and spared `prefix` and `suffix` characters at its ends.
    """
    kept = list(takewhile(lambda line: line.reach < prefix, old)) or old[:1]
    yield from kept[:-1]
    indexes = {line.offset + growth: index for index, line in enumerate(old)}
    for line in logical_lines(text, kept[-1].offset, kept[-1].number):
        if line.offset >= len(text) - suffix and (index := indexes.get(line.offset)) is not None:
            *same, last = moved(old[index:], growth, line.number - old[index].number)
            yield from same
            yield from logical_lines(text, last.offset, last.number)
            return
        yield line


def moved(lines: list[Line], characters: int, numbers: int) -> list[Line]:
    if not characters and not numbers:
        return lines
    return [
        Line(text, offset + characters, number + numbers, indent, reach + characters)
        for text, offset, number, indent, reach in lines
    ]


def indent_width(whitespace: str) -> int:
    return len(whitespace.rpartition("\f")[2].expandtabs())


def _python_end(text: str, start: int, indent: int) -> tuple[int, int]:
    """The end of the code of a logical line, and how far we looked to find it."""
    expected: list[str] = []
    position = reach = start
    cut = None  # Where the statement would end if it proves to be broken.
    while True:
        match = _match(_MARK, text, position)
        mark, position = match[1], match.end()
        if mark in _CLOSER:
            expected.append(_CLOSER[mark])
            if len(expected) > _MAX_BRACKETS:
                break
        elif mark in ("\n", "#", ""):
            if not expected:
                return match.start(1), reach
            position = _line_end(text, match.start(1))
            gap = _match(_GAP, text, position)
            if cut is None and not _continues(text, gap, indent):
                cut = match.start(1)
            reach = max(reach, gap.end())
            if gap.end() == len(text) or _STATEMENT_ONLY.match(text, gap.end()):
                break
            position = gap.end()
        elif mark in "'\"":
            end, looked = string_end(text, position - 1)
            reach = max(reach, looked)
            # A word right after the "closing" quotes shows that they open a later docstring.
            if end is None or _WORD_AFTER_STRING.match(text, end):
                break
            position = end
        elif not expected or expected.pop() != mark:
            break
    if cut is not None:
        return cut, max(reach, position)
    end = _line_end(text, position)
    while _continues(text, gap := _match(_GAP, text, end), indent):
        end = _line_end(text, gap.end())
    return end, max(reach, gap.end())


def _continues(text: str, gap: re.Match[str], indent: int) -> bool:
    """Whether the line after the gap looks like part of a statement with this indentation."""
    if gap.end() == len(text):
        return False
    width = indent_width(gap[1])
    return width > indent or (width == indent and text[gap.end()] in ")]}")


def _line_end(text: str, position: int) -> int:
    end = text.find("\n", position)
    return len(text) if end < 0 else end


def _match(pattern: re.Pattern[str], text: str, position: int) -> re.Match[str]:
    match = pattern.match(text, position)
    assert match, "these patterns match anywhere"
    return match
