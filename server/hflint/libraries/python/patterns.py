"""The functions of `re`, which take one text."""

import ast
from typing import NamedTuple

from hflint.flow.calls import Call
from hflint.flow.machine import Flow
from hflint.flow.sequences import Seq
from hflint.flow.values import Value
from hflint.libraries.registry import CallModel, models


class TextExpected(NamedTuple):
    """Event: a list, such as a batch of texts, is given where one string is needed."""

    value: Seq
    node: ast.AST | None


def _reading(position: int) -> CallModel:
    def run(flow: Flow, call: Call) -> Value:
        given = call.get("string", position)
        if given and isinstance(values := flow.snapshot(given.value), Seq):
            return flow.fail(TextExpected(values, given.node))
        return flow.call_unknown(call, inert=True)

    return run


models("re.sub", "re.subn")(_reading(2))
models("re.search", "re.match", "re.fullmatch", "re.findall", "re.split")(_reading(1))
