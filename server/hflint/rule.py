"""What a rule is made of."""

import ast
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, NamedTuple, Protocol, TypeVar

from hflint.edits.intents import Intent
from hflint.facts import Facts
from hflint.flow.trace import Trace
from hflint.flow.values import Value

E = TypeVar("E")
Severity = Literal["error", "warning", "information"]


class Edit(NamedTuple):
    """One way to mend a mistake."""

    title: str
    intents: Sequence[Intent]
    safe: bool = False
    """It is the only reasonable edit, and it changes no run that works now."""


class Names(Protocol):
    def of(self, ref: Value | None, at: ast.AST) -> str | None:
        """An expression that gives this object at that place, such as `self.tokenizer`."""


class Report(NamedTuple):
    message: str
    """What is wrong, in the user's own names and values, then what will happen."""
    at: Sequence[ast.AST | None] = ()
    """Places for the finding, best first. The first one in the checked file is used, else the
    operation that emitted the event, else the nearest call that leads there."""
    trace: Trace = ()
    """Everything that the conclusion rests on. An assumption here makes an error a warning."""
    fixes: Callable[[Names], Iterable[Edit]] | None = None
    """Called only when fixes are wanted. The preferred one comes first."""
    severity: Severity = "error"
    """`error`: it raises. `warning`: it runs and is wrong. `information`: it is deprecated."""
    explains: Sequence[ast.AST] = ()
    """A later finding whose trace passes through one of these is a consequence of this one."""
    unless_displayed: bool = False
    """It does not hold for the last statement of a notebook's cell, whose value is shown."""


class Site(NamedTuple):
    """Where an event happened."""

    node: ast.AST
    callers: tuple[ast.AST, ...]
    """The calls that lead there, outermost first."""
    facts: Facts


Check = Callable[[E, Site], Iterable[Report]]


class Rule:
    """A name, a manual page, and checks on events. Checks are pure: their results are reused."""

    def __init__(self, name: str, page: str | None, *, order: int = 50, versions: bool = False):
        """Where several rules report one event, the lowest `order` wins: it would raise first.

        A rule about `versions` is silent behind a version test, and hides no other finding.
        """
        self.name = name
        self.page = page or ""
        self.order = order
        self.versions = versions
        self.checks: list[tuple[type, Check[Any]]] = []

    def on(self, event: type[E]) -> Callable[[Check[E]], Check[Any]]:
        """These stack, for a check that serves several events."""

        def register(check: Check[E]) -> Check[E]:
            self.checks.append((event, check))
            return check

        return register
