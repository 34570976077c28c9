"""Files that the program writes. What is at such a path now says nothing about later reads."""

import posixpath

from hflint.flow.machine import Flow
from hflint.flow.scalars import Const
from hflint.flow.values import INERT, Value


def note_written(flow: Flow, path: Value, text: Value = INERT) -> None:
    if isinstance(path, Const) and isinstance(path.value, str):
        flow.remember(("written", posixpath.normpath(path.value)), text)


def is_written(flow: Flow, path: str) -> bool:
    return written_text(flow, path) is not None


def written_text(flow: Flow, path: str) -> Value | None:
    return flow.recall(("written", posixpath.normpath(path)))
