"""scikit-learn's ways to turn class names into labels."""

from dataclasses import dataclass

from hflint.flow.calls import Call
from hflint.flow.machine import Flow
from hflint.flow.sizes import ANY_SIZE
from hflint.flow.trace import Step, combine
from hflint.flow.values import INERT, UNKNOWN, Value
from hflint.libraries.arrays import Tensor
from hflint.libraries.datasets import cells
from hflint.libraries.registry import models


@dataclass(frozen=True)
class LabelEncoder(Value):
    """The encoder, or its `fit_transform`."""

    def attribute(self, flow: Flow, me: Value, name: str) -> Value:
        return self if name == "fit_transform" else INERT

    def call(self, flow: Flow, me: Value, call: Call) -> Value:
        given = call.get("y", 0)
        cell, rows = cells.column_of(flow, given.value) if given else (UNKNOWN, ANY_SIZE)
        classes = frozenset(range(cells.distinct(cell).exact or 0))
        trace = combine(cell.trace, (Step(call.node, "The classes are numbered from 0."),))
        labels = cells.NumberCell("int", classes, complete=bool(classes), trace=trace)
        return Tensor("np", (rows,), labels, "int64", False, call.node)


@models("sklearn.preprocessing.LabelEncoder")
def _label_encoder(flow: Flow, call: Call) -> Value:
    return UNKNOWN if call.subclass else LabelEncoder()
