"""The analysis of one document over its edits."""

import ast
import traceback
from collections.abc import Callable, Sequence
from functools import cache
from typing import Protocol

from hflint.analysis.findings import Finding, Fix, Related, Result
from hflint.analysis.names import BoundNames
from hflint.analysis.reports import Checks, Reported, causes
from hflint.facts import Facts
from hflint.flow.events import Crashed, LimitReached, Occurrence
from hflint.flow.interpreter import Interpreter
from hflint.flow.trace import assumptions
from hflint.flow.values import Value
from hflint.libraries.dispatch import LibraryModels
from hflint.rule import Rule
from hflint.source.document import Document, Position, Span
from hflint.source.parser import Parser
from hflint.source.syntax import Syntax, path_of, span_of

_CONSEQUENCES = {"error": "It fails here.", "warning": "It goes wrong here."}


class Project(Facts, Protocol):
    """One such object gives the same answers for as long as it is used."""

    def find_module(
        self, name: str, level: int, importer: str
    ) -> tuple[str, Syntax | None] | None: ...


class Session:
    """Always give it every rule, and filter the findings: one finding may stand for another."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._checks = Checks(rules)
        self._parser = Parser()
        self._engine: tuple[Project, Interpreter] | None = None
        self.syntax: Syntax | None = None
        self.occurrences: list[Occurrence] = []
        """Those of the latest analysis."""

    def analyse(
        self, document: Document, project: Project, is_cancelled: Callable[[], bool] = lambda: False
    ) -> Result:
        """Raises `Cancelled`. The result equals that of a new session."""
        if self._engine is None or self._engine[0] is not project:
            interpreter = Interpreter(LibraryModels(project), project.find_module, document.path)
            self._engine = (project, interpreter)
        self.syntax = self._parser.parse(document)
        self.occurrences = self._engine[1].run(self.syntax, is_cancelled)
        reports, crashes = self._checks.run(self.occurrences, project)
        start = Span(
            document.path,
            document.cells[0].number if document.cells else None,
            Position(0, 0),
            Position(0, 0),
        )
        result = Result([], [Related(start, problem) for problem in self.syntax.problems], crashes)
        self._add_troubles(result, document.path, start)
        findings: dict[tuple[str, Span], Finding] = {}
        for reported in causes(reports):
            if finding := self._finding(reported, document.path, crashes):
                findings.setdefault((finding.code, finding.span), finding)
        result.findings.extend(
            sorted(findings.values(), key=lambda f: (f.span.cell or 0, f.span.start))
        )
        return result

    def values_of(
        self, node: ast.AST, is_cancelled: Callable[[], bool] = lambda: False
    ) -> list[Value]:
        """What an expression of the latest analysis evaluates to, each time it is reached."""
        if self._engine is None or self.syntax is None:
            return []
        return self._engine[1].watch(self.syntax, node, is_cancelled)

    def _add_troubles(self, result: Result, path: str, start: Span) -> None:
        for occurrence in [o for o in self.occurrences if type(o.event) in (Crashed, LimitReached)]:
            event = occurrence.event
            if isinstance(event, Crashed) and event.details not in result.crashes:
                result.crashes.append(event.details)
            elif isinstance(event, LimitReached) and all(
                event.message != m for _, m in result.limits
            ):
                node = _first_in(path, [*occurrence.callers[:1], occurrence.node])
                result.limits.append(Related(span_of(node) if node else start, event.message))

    def _finding(self, reported: Reported, path: str, crashes: list[str]) -> Finding | None:
        rule, report, occurrence = reported
        failing = _first_in(path, [occurrence.node, *reversed(occurrence.callers)])
        at = _first_in(path, report.at) or failing
        if at is None or failing is None:
            return None
        assumed = list(dict.fromkeys(step.note for step in assumptions(report.trace)))
        message = report.message + (
            f" This assumes that {' and '.join(assumed)}." if assumed else ""
        )
        related = [
            Related(span_of(step.node), f"Assumed: {step.note}." if step.assumed else step.note)
            for step in report.trace
        ]
        if occurrence.node is not at and report.severity in _CONSEQUENCES:
            related.append(Related(span_of(occurrence.node), _CONSEQUENCES[report.severity]))
        names = BoundNames(self.occurrences)

        @cache
        def fixes() -> tuple[Fix, ...]:
            try:
                return _rendered(reported, names, path, certain=not assumed)
            except Exception:
                crashes.append(f"in a fix of the rule {rule.name}:\n{traceback.format_exc()}")
                return ()

        severity = "warning" if assumed and report.severity == "error" else report.severity
        unique = tuple(dict.fromkeys(related))
        return Finding(rule.name, severity, message, span_of(at), unique, span_of(failing), fixes)


def _first_in(path: str, nodes: Sequence[ast.AST | None]) -> ast.AST | None:
    return next((node for node in nodes if node is not None and path_of(node) == path), None)


def _rendered(
    reported: Reported, names: BoundNames, path: str, *, certain: bool
) -> tuple[Fix, ...]:
    if reported.report.fixes is None:
        return ()
    from hflint.edits.render import render

    fixes = []
    for edit in reported.report.fixes(names):
        # Other files have other users, whom this analysis has not seen.
        if all(path_of(intent[0]) == path for intent in edit.intents) and (
            edits := render(edit.intents)
        ):
            fixes.append(Fix(edit.title, edit.safe and certain, tuple(edits)))
    return tuple(fixes)
