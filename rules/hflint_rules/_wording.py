"""Phrases that the messages of many rules share."""

import ast
from collections.abc import Iterable

from hflint.source.syntax import text_of

MAX_LISTED = 8
MAX_QUOTED = 48


def listing(names: Iterable[object], conjunction: str = "and") -> str:
    """`a`, `b` and `c`."""
    quoted = [f"`{name}`" for name in names]
    if len(quoted) > MAX_LISTED:
        quoted[MAX_LISTED - 1 :] = [f"{len(quoted) - MAX_LISTED + 1} more"]
    *first, last = quoted or ["nothing"]
    return f"{', '.join(first)} {conjunction} {last}" if first else last


def quoted(node: ast.AST | None, otherwise: str) -> str:
    """The user's own expression in backticks, if it is short enough to read in a sentence."""
    text = text_of(node) if isinstance(node, ast.expr) else ""
    return f"`{text}`" if 0 < len(text) <= MAX_QUOTED and "\n" not in text else otherwise


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def nearest(name: str, candidates: Iterable[str], cutoff: float = 0.7) -> str | None:
    """The candidate that was probably meant."""
    from difflib import get_close_matches

    by_lower_case = {candidate.lower(): candidate for candidate in candidates}
    matches = get_close_matches(name.lower(), sorted(by_lower_case), 1, cutoff)
    return by_lower_case[matches[0]] if matches else None
