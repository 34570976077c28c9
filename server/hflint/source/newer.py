"""Rewrites syntax that this Python is too old for into syntax it knows, moving nothing."""

import re

from hflint.source.strings import format_prefix, quote_at, string_literals

_TYPE_PARAMETERS = re.compile(r"\s*(?:async\s+)?(?:def|class)\s+\w+\s*(?=\[)")
_BARE_EXCEPT = re.compile(r"(\s*except\*?) ([\w.]+(?: *, *[\w.]+)+) *:")


def as_older_python(line: str, *, keep_fields: bool) -> str:
    """With `keep_fields` an f-string only has its inner quotes changed; without, it is emptied."""
    if match := _BARE_EXCEPT.fullmatch(line):
        return f"{match[1]}({match[2]}):"
    line = _without_type_parameters(line)
    pieces = []
    done = 0
    for start, end in string_literals(line):
        if prefix := format_prefix(line, start):
            pieces.append(line[done : start - len(prefix)])
            pieces.append(_older_string(prefix, line[start:end], keep_fields))
            done = end
    return "".join(pieces) + line[done:]


def _older_string(prefix: str, literal: str, keep_fields: bool) -> str:
    quote = quote_at(literal, 0)
    inside = literal[len(quote) : -len(quote)]
    if "t" in prefix.lower():
        # A template is not a str, so an undefined name stands for it.
        if "\n" in literal:
            return "_(" + _blank(prefix + literal)[2:-1] + ")"
        return "_" * len(_blank(prefix + literal))
    if keep_fields:
        if len(quote) == 1 and f"\\{quote}" not in inside:
            inside = inside.replace(quote, "'" if quote == '"' else '"')
        return prefix + quote + inside + quote
    if "{" not in inside:
        return prefix + literal
    if "\n" in inside:
        return "_(" + _blank(prefix + literal)[2:-1] + ")"
    return prefix + quote + "{" + "_" * (len(_blank(inside)) - 2) + "}" + quote


def _without_type_parameters(line: str) -> str:
    match = _TYPE_PARAMETERS.match(line)
    if not match:
        return line
    depth = 0
    for index in range(match.end(), len(line)):
        depth += (line[index] == "[") - (line[index] == "]")
        if depth:
            continue
        blank, rest = _blank(line[match.end() : index + 1]), line[index + 1 :]
        if rest.startswith("("):
            return f"{match[0]}({blank}{rest[1:]}"
        return f"{match[0]}({blank[1:-1]}){rest}"
    return line


def _blank(text: str) -> str:
    """Spaces of the same width in UTF-8, which is how `ast` counts columns."""
    return "\n".join(" " * len(line.encode(errors="replace")) for line in text.split("\n"))
