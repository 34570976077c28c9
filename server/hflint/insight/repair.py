"""Completes a half-typed string, and the brackets around it, so that its statement parses."""

import re
from collections.abc import Iterator

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_DEEPEST = 8
_TOKEN = r"""(?sx)
    \#[^\r\n]*
  | \"\"\"(?:\\.|[^\\])*?(?:\"\"\"|\Z) | '''(?:\\.|[^\\])*?(?:'''|\Z)
  | (?P<quote>["'])(?:\\.|(?!(?P=quote))[^\\\r\n])*+(?P<closed>(?P=quote))?
  | [()\[\]{}]
"""


def repairs(text: str, cursor: int) -> Iterator[str]:
    """Texts to try, the least changed first. Nothing unless the cursor is in a one-line string.

    Each is the same as the original up to the cursor.
    """
    before, after = text[:cursor], text[cursor:]
    # Editors ask at the start of every word, and most lines need no closer look.
    if not {'"', "'"} & set(before.rpartition("\n")[2]):
        return
    quote, closers = _open_at(before)
    if quote is None:
        return
    later_lines = re.sub(r"^[^\r\n]*", "", after)
    yield text
    # Of the brackets that are open, the outer ones may be closed further on.
    for rest in dict.fromkeys((after, later_lines)):
        for depth in range(min(len(closers), _DEEPEST) + 1):
            closed = closers[:depth]
            yield before + quote + closed + rest
            if closers.startswith("}"):
                yield f"{before}{quote}: None{closed}{rest}"
    for colon in (":", ": pass"):
        yield before + quote + closers + colon + later_lines


def _open_at(before: str) -> tuple[str | None, str]:
    """The quote of the string in which the text ends, and the brackets that would close it all."""
    closers: list[str] = []
    for token in re.finditer(_TOKEN, before):
        if token[0] in _CLOSERS:
            closers.append(_CLOSERS[token[0]])
        elif closers and token[0] == closers[-1]:
            closers.pop()
        elif token["quote"] and not token["closed"] and token.end() == len(before):
            return token["quote"], "".join(reversed(closers))
    return None, ""
