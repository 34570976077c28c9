"""Where string literals start and end, by the rules of the newest Python."""

import re
from collections.abc import Iterator

_QUOTE_OR_COMMENT = re.compile(r"""['"]|#.*""")
_FORMAT_PREFIX = re.compile(r"(?<!\w)(?:[ft]r?|r[ft])\Z", re.IGNORECASE)
_TEXT_MARK = re.compile(r"""\\N\{[\w -]*\}|\\[^{}]|\{\{|['"{\n]""")
_FIELD_MARK = re.compile(r"""['"()\[\]{}:]|#.*""")
_SPEC_MARK = re.compile(r"""['"{}]""")
_PLAIN = {
    "'": re.compile(r"'(?:[^'\\\n]|\\.)*'", re.DOTALL),
    '"': re.compile(r'"(?:[^"\\\n]|\\.)*"', re.DOTALL),
}
_MAX_FORMAT_LENGTH = 20_000
_MAX_FORMAT_NESTING = 20


def string_literals(code: str, start: int = 0) -> Iterator[tuple[int, int]]:
    """From the opening quote to the end of each closed string that is not in a comment."""
    position = start
    while mark := _QUOTE_OR_COMMENT.search(code, position):
        position = mark.end()
        if not mark[0].startswith("#") and (end := string_end(code, mark.start())[0]):
            yield mark.start(), end
            position = end


def string_end(text: str, start: int) -> tuple[int | None, int]:
    """The end of the string whose quote is at `start` (None if open), and how far we looked."""
    quote = quote_at(text, start)
    end = _plain_end(text, start, quote)
    if end is None:
        plain_reach = len(text)
        if len(quote) == 1 and (line_end := text.find("\n", start)) > 0:
            plain_reach = len(text) if text[line_end - 1] == "\\" else line_end
    else:
        plain_reach = end
    if not format_prefix(text, start):
        return end, plain_reach
    if text.count("{", start, plain_reach) == text.count("}", start, plain_reach):
        return end, plain_reach
    limit = min(len(text), start + _MAX_FORMAT_LENGTH)
    return _format_end(text, start, limit, 0) or end, max(limit, plain_reach)


def quote_at(text: str, start: int) -> str:
    triple = text[start] * 3
    return triple if text.startswith(triple, start) else text[start]


def format_prefix(text: str, quote_start: int) -> str:
    """The prefix of an f-string or a t-string; empty for any other."""
    match = _FORMAT_PREFIX.search(text, max(0, quote_start - 2), quote_start)
    return match[0] if match else ""


def _plain_end(text: str, start: int, quote: str) -> int | None:
    if len(quote) == 1:
        match = _PLAIN[quote].match(text, start)
        return match.end() if match else None
    position = start + 3
    while (position := text.find(quote, position)) >= 0:
        escapes = position
        while text[escapes - 1] == "\\":
            escapes -= 1
        if (position - escapes) % 2 == 0:
            return position + 3
        position += 1
    return None


def _format_end(text: str, start: int, limit: int, nesting: int) -> int | None:
    quote = quote_at(text, start)
    position: int | None = start + len(quote)
    while position and (mark := _TEXT_MARK.search(text, position, limit)):
        if text.startswith(quote, mark.start()):
            return mark.start() + len(quote)
        if mark[0] == "\n" and len(quote) == 1:
            return None
        position = _field_end(text, mark.end(), limit, nesting) if mark[0] == "{" else mark.end()
    return None


def _field_end(text: str, start: int, limit: int, nesting: int) -> int | None:
    if nesting > _MAX_FORMAT_NESTING:
        return None
    depth = 0
    position: int | None = start
    while position and (mark := _FIELD_MARK.search(text, position, limit)):
        position = mark.end()
        if mark[0] in "'\"":
            if format_prefix(text, mark.start()):
                position = _format_end(text, mark.start(), limit, nesting + 1)
            else:
                position = _plain_end(text[:limit], mark.start(), quote_at(text, mark.start()))
        elif mark[0] in "([{":
            depth += 1
        elif mark[0] in ")]}":
            if not depth:
                return position if mark[0] == "}" else None
            depth -= 1
        elif mark[0] == ":" and not depth:
            return _spec_end(text, position, limit, nesting)
    return None


def _spec_end(text: str, start: int, limit: int, nesting: int) -> int | None:
    position: int | None = start
    while position and (mark := _SPEC_MARK.search(text, position, limit)):
        if mark[0] == "}":
            return mark.end()
        position = _field_end(text, mark.end(), limit, nesting + 1) if mark[0] == "{" else None
    return None
