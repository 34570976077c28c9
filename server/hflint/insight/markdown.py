"""Markdown in which text from the user's files stays text."""

import re
from collections.abc import Iterable, Sequence

_LONGEST_NAME = 60
_MOST_LISTED = 12
_MOST_ROWS = 40
# An underscore within a word is no emphasis. A bare address would become a link.
_MARKUP = r"[\\*\[\]<>&~$@]|(?<![^\W_])_|_(?![^\W_])|:(?=/)|(?<=www)\."


def printable(name: object) -> str:
    """The name itself, or a Python literal if it would not be seen as it is."""
    text = str(name)
    if len(text) > _LONGEST_NAME:
        text = text[: _LONGEST_NAME - 1] + "…"
    is_plain = text.isprintable() and text == text.strip() and "\\" not in text
    return text if text and is_plain else repr(text)


def code(name: object) -> str:
    text = printable(name)
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    margin = " " if "`" in text else ""
    return f"{fence}{margin}{text}{margin}{fence}"


def prose(sentence: str) -> str:
    """A sentence of the analysis, which may quote the user between backticks."""
    parts = " ".join(sentence.split()).split("`")
    return "".join(
        code(part) if index % 2 else re.sub(_MARKUP, r"\\\g<0>", part)
        for index, part in enumerate(parts)
    )


def listing(names: Iterable[object]) -> str:
    names = list(names)
    rest = len(names) - _MOST_LISTED
    return ", ".join(map(code, names[:_MOST_LISTED])) + (f" and {rest} more" if rest > 0 else "")


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Padded, because some editors show it as it is written."""
    # A bar ends a cell even within a code span.
    cells = [[cell.replace("|", r"\|") for cell in row] for row in (header, *rows[:_MOST_ROWS])]
    if len(rows) > _MOST_ROWS:
        cells.append([f"and {len(rows) - _MOST_ROWS} more", *[""] * (len(header) - 1)])
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, [":".ljust(width, "-") for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)
