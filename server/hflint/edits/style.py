"""Adapts the code of a fix to the quotes and indentation of the file."""

import ast
import re
from collections import Counter

from hflint.edits.draft import Draft
from hflint.source.strings import quote_at, string_literals
from hflint.source.syntax import ancestors, statement_of, syntax_of, text_of

_FIRST_BLOCK = re.compile(r"^[a-z].*:[ \t]*(?:#.*)?[\r\n]+([ \t]+)\S", re.MULTILINE)
_LEVELS = re.compile(r"(?: {4})*")
_PREFIXED_QUOTE = re.compile(r"""\w*("{3}|'{3}|.)""")


def adapted(draft: Draft, code: str, near: ast.AST, indentation: str | None = None) -> str:
    """The code in the file's style, its later lines indented for where `near` stands."""
    code = _requoted(code.strip("\n"), near)
    if "\n" not in code:
        return code
    strings = list(string_literals(code))
    breaks = [
        match.end()
        for match in re.finditer(r"\n(?=.*\S)", code)
        if not any(start < match.end() < end for start, end in strings)
    ]
    if indentation is None:
        indentation = draft.indentation(draft.start(near))
        # An expression copied from the file already has its indentation.
        if indentation and all(code.startswith(indentation, start) for start in breaks):
            return code
    unit = indent_unit(near)
    for start in reversed(breaks):
        spaces = _LEVELS.match(code, start)
        assert spaces
        code = code[:start] + indentation + unit * (len(spaces[0]) // 4) + code[spaces.end() :]
    return code


def indent_unit(near: ast.AST) -> str:
    for cell in syntax_of(near).document.cells:
        if match := _FIRST_BLOCK.search(cell.text.replace("\r", "\n")):
            return match[1]
    return "    "


def has_comment(code: str) -> bool:
    strings = list(string_literals(code))
    marks = (match.start() for match in re.finditer("#", code))
    return any(not any(start < mark < end for start, end in strings) for mark in marks)


def _requoted(code: str, near: ast.AST) -> str:
    if '"' not in code or not _prefers_single_quotes(near):
        return code
    for start, end in string_literals(code):
        inside = code[start + 1 : end - 1]
        if code[start] == '"' and '"' not in inside and "'" not in inside:
            code = f"{code[:start]}'{inside}'{code[end:]}"
    return code


def _prefers_single_quotes(near: ast.AST) -> bool:
    for above in ancestors(near):
        # Before Python 3.12 an f-string cannot hold its own kind of quote.
        if isinstance(above, ast.JoinedStr) and (match := _PREFIXED_QUOTE.match(text_of(above))):
            return match[1] == '"'
    statement = [text_of(statement_of(near))]
    for texts in (statement, [cell.text for cell in syntax_of(near).document.cells]):
        quotes = Counter(
            quote_at(text, start) for text in texts for start, _ in string_literals(text)
        )
        if quotes["'"] != quotes['"']:
            return quotes["'"] > quotes['"']
    return False
