"""Running a whole document, again and again as it is edited."""

import ast
import sys
from collections.abc import Callable
from typing import NamedTuple

from hflint.flow import statements
from hflint.flow.entry_points import run_entry_points
from hflint.flow.events import LimitReached, Occurrence
from hflint.flow.imports import begin_module
from hflint.flow.machine import FindModule, Flow, Libraries
from hflint.flow.memo import Place
from hflint.flow.values import Value
from hflint.source.syntax import Syntax

RECURSION_LIMIT = 4000


class Cancelled(statements.Interrupted):
    """The text changed while it was being analysed."""


class Run(NamedTuple):
    occurrences: list[Occurrence]
    sightings: list[Value]


class Interpreter:
    """Keeps what each statement did. It holds for as long as the libraries and modules do."""

    def __init__(self, libraries: Libraries, find_module: FindModule) -> None:
        self._libraries = libraries
        self._find_module = find_module
        self._root = Place()

    def run(self, syntax: Syntax, is_cancelled: Callable[[], bool] = lambda: False) -> Run:
        return self._run(syntax, self._root, is_cancelled, None)

    def watch(self, syntax: Syntax, node: ast.AST) -> Run:
        """Run afresh, and see what one expression evaluates to each time."""
        return self._run(syntax, Place(), lambda: False, node)

    def _run(
        self, syntax: Syntax, root: Place, is_cancelled: Callable[[], bool], watched: ast.AST | None
    ) -> Run:
        def check_cancelled() -> None:
            if is_cancelled():
                raise Cancelled

        sys.setrecursionlimit(max(sys.getrecursionlimit(), RECURSION_LIMIT))
        root.begin()
        flow = Flow(self._libraries, self._find_module, syntax.document.path, root)
        flow.check_cancelled, flow.watched = check_cancelled, watched
        begin_module(flow, flow.frame.scope, "__main__")
        try:
            statements.run_module(flow, syntax.body)
            run_entry_points(flow, syntax.body)
        except statements.TooManySteps as error:
            flow.emit(LimitReached(str(error)))
        root.finish()
        return Run(flow.occurrences, flow.sightings)
