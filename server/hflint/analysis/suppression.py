"""Silences findings where a comment asks for it, and writes such comments."""

import ast
import re
from collections.abc import Collection, Iterable

from hflint.analysis.directives import Directive, Scope, comment_place, find_directives
from hflint.analysis.findings import Finding, Result, in_order
from hflint.analysis.unused_suppression import rule as unused_rule
from hflint.analysis.unused_suppression import unused_in
from hflint.source.document import Cell, Document, Position, Span, TextEdit
from hflint.source.lines import LineIndex, line_ending
from hflint.source.magics import read_magic
from hflint.source.syntax import Syntax, text_of
from hflint.source.unparsed import Unparsed

_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")


def unsuppressed(
    result: Result, syntax: Syntax, rules: Collection[str], judged: Collection[str]
) -> list[Finding]:
    """The findings that no comment silences, and one for each comment that is not needed.

    Of the `rules` that exist, only for those in `judged` does a lack of findings mean anything.
    """
    directives = find_directives(syntax.document, syntax.body)
    if not directives:
        return result.findings
    unused = [
        finding
        for directive in directives
        for finding in unused_in(
            syntax.document, directive, _silenced(directive, result.findings), rules, judged
        )
    ]
    # In a document that was not analysed whole, the silenced finding may merely be missing.
    if unused and (result.limits or result.crashes or _has_syntax_error(syntax.body)):
        unused = []
    kept = [f for f in result.findings + unused if not any(_silences(d, f) for d in directives)]
    return in_order(kept)


def suppression_edit(document: Document, finding: Finding, scope: Scope = "statement") -> TextEdit:
    """Adds the finding's rule to a comment that is already there, or else writes one."""
    for directive in find_directives(document):
        if directive.scope == scope and directive.names and directive.covers(finding.span):
            last = directive.names[-1].span
            return TextEdit(last._replace(start=last.end), f", {finding.code}")
    cell = next(cell for cell in document.cells if cell.number == finding.span.cell)
    if scope == "statement":
        place = comment_place(cell, finding.span.start.line)
        content = f"  # hflint: ignore[{finding.code}]"
    else:
        place = Position(_first_free_line(cell), 0)
        content = f"# hflint: ignore-{scope}[{finding.code}]" + (line_ending(cell.text) or "\n")
    return TextEdit(Span(document.path, cell.number, place, place), content)


def _silenced(directive: Directive, findings: Iterable[Finding]) -> set[str]:
    return {finding.code for finding in findings if _silences(directive, finding)}


def _silences(directive: Directive, finding: Finding) -> bool:
    if directive.names is None:
        applies = finding.code != unused_rule.name
    else:
        applies = any(name.text == finding.code for name in directive.names)
    return applies and (directive.covers(finding.span) or directive.covers(finding.fails_at))


def _has_syntax_error(body: Iterable[ast.AST]) -> bool:
    pending = list(body)
    for node in pending:
        if type(node) is Unparsed and read_magic(text_of(node)) is None:
            return True
        if hasattr(node, "body") or type(node) is ast.Match:
            pending += [child for block in _BLOCKS for child in getattr(node, block, ())]
    return False


def _first_free_line(cell: Cell) -> int:
    """A shebang, a coding line and a cell magic only work at the very top."""
    lines = LineIndex(cell.text)
    fixed = [n for n in (0, 1) if re.match(r"#!|%%|\s*#.*coding[:=]", lines.line(n))]
    return max(fixed, default=-1) + 1
