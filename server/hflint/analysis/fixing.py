"""Applies fixes in bulk."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from hflint.analysis.findings import Finding, Fix, Result
from hflint.source.document import Document, Span, TextEdit
from hflint.source.lines import apply_edits
from hflint.source.parser import count_unparsed

MAX_ROUNDS = 20


class Fixed(NamedTuple):
    document: Document
    fixes: int
    result: Result
    """Of checking the fixed document, which is also the last one that was checked."""


def fix_all(check: Callable[[Document], Result], document: Document, *, unsafe: bool) -> Fixed:
    """Applies preferred fixes and checks again, for one mistake often hides the next."""
    seen = {document}
    count = 0
    result = check(document)
    for _ in range(MAX_ROUNDS):
        fixes = _independent(result.findings, unsafe)
        if fixes and _breaks(document, fixes):
            fixes = _harmless(document, fixes)
        edited = _applied(document, fixes)
        if edited in seen:
            break
        seen.add(edited)
        document, count, earlier = edited, count + len(fixes), result.crashes
        result = check(document)
        result.crashes.extend(crash for crash in earlier if crash not in result.crashes)
    return Fixed(document, count, result)


def _independent(findings: Iterable[Finding], unsafe: bool) -> list[Fix]:
    """The fixes that can be applied together. The others wait for the next round."""
    chosen: list[Fix] = []
    taken: list[TextEdit] = []
    for finding in findings:
        fix = next(iter(finding.fixes()), None)
        if fix is None or not (fix.safe or unsafe):
            continue
        if not any(_collide(edit, other) for edit in fix.edits for other in taken):
            chosen.append(fix)
            taken += fix.edits
    return chosen


def _collide(first: TextEdit, second: TextEdit) -> bool:
    # Two fixes may each insert the same statement, in different places; one is enough.
    repeats = first.content.strip() == second.content.strip() != "" and "\n" in first.content
    return repeats or _share_a_line(first.span, second.span)


def _share_a_line(first: Span, second: Span) -> bool:
    return (
        first.cell == second.cell
        and first.start.line <= second.end.line
        and second.start.line <= first.end.line
    )


def _applied(document: Document, fixes: Iterable[Fix]) -> Document:
    return apply_edits(document, [edit for fix in fixes for edit in fix.edits])


def _harmless(document: Document, fixes: list[Fix]) -> list[Fix]:
    kept: list[Fix] = []
    for fix in fixes:
        if not _breaks(document, [*kept, fix]):
            kept.append(fix)
    return kept


def _breaks(document: Document, fixes: list[Fix]) -> bool:
    try:
        return count_unparsed(_applied(document, fixes)) > count_unparsed(document)
    except ValueError:
        return True
