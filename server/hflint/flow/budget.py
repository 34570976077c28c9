"""How much work the interpreter may spend, counted in steps: one for each statement that it runs.

Passing a limit is reported. Using up an allowance is not: it bounds the time spent on code that is
beside the point, and the calls that are then left out count as unknown code.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Callable

    from hflint.flow.machine import Flow

MAX_STEPS_PER_FILE = 100_000
MAX_STEPS_PER_STATEMENT = 10_000
"""Those that an allowance bounds do not count."""
MAX_CALL_DEPTH = 24
MAX_IMPORT_DEPTH = 12

# Enough to compute a name or a dict of options.
_FOR_UNRELATED_CODE = 300
# Its mistakes are found when that file is checked, so mostly its result is wanted.
_FOR_ANOTHER_FILE = 2_000
_FOR_ANOTHER_FILE_IN_A_LONG_RUN = 50
_LONG_RUN = 10_000


def is_long_run(steps: int) -> bool:
    return steps > _LONG_RUN


def is_spent(flow: Flow) -> bool:
    """Whether to get through the rest of this statement or call as cheaply as possible."""
    if flow.allowance_end is not None and flow.steps > flow.allowance_end:
        return True
    return flow.place.steps > MAX_STEPS_PER_STATEMENT


def allowance(flow: Flow, defined_in: str, matters: Callable[[], bool]) -> int | None:
    """The steps for a call of a function in the file `defined_in`. None if only the limits hold."""
    steps = None
    if flow.allowance_end is not None:
        left = flow.allowance_end - flow.steps
        # One costly call must leave something for those that follow it.
        steps = max(left * 3 // 4, min(left, _FOR_UNRELATED_CODE))
    elif defined_in != flow.checked_file:
        steps = _FOR_ANOTHER_FILE_IN_A_LONG_RUN if is_long_run(flow.steps) else _FOR_ANOTHER_FILE
    if (steps is None or steps > _FOR_UNRELATED_CODE) and not matters():
        return _FOR_UNRELATED_CODE
    return steps
