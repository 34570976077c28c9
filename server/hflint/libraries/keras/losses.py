"""Keras's cross-entropy losses, as classes, functions and names."""

from hflint.flow.calls import Call
from hflint.flow.machine import Flow
from hflint.flow.scalars import Const
from hflint.flow.sequences import Seq
from hflint.flow.values import UNKNOWN, Symbol, Value
from hflint.libraries.arguments import Arguments
from hflint.libraries.keras.state import Loss
from hflint.libraries.registry import CallModel, canonical, models

_NAMES = {
    "SparseCategoricalCrossentropy": "sparse_categorical_crossentropy",
    "CategoricalCrossentropy": "categorical_crossentropy",
    "BinaryCrossentropy": "binary_crossentropy",
}
_MODULES = ("keras.losses", "tensorflow.losses")


def as_loss(snapshot: Value) -> Value:
    """A `Loss` for each way of naming one. Anything else is left as it is."""
    if isinstance(snapshot, Seq) and snapshot.is_exact and len(snapshot.items) == 1:
        return as_loss(snapshot.items[0])
    name = None
    if isinstance(snapshot, Const) and isinstance(snapshot.value, str):
        name = _NAMES.get(snapshot.value, snapshot.value)
    elif isinstance(snapshot, Symbol):
        module, _, function = canonical(snapshot.path).rpartition(".")
        name = function if module in _MODULES else None
    return Loss(name, trace=snapshot.trace) if name in _NAMES.values() else snapshot


def _constructor(name: str) -> CallModel:
    def construct(flow: Flow, call: Call) -> Value:
        if call.subclass or len(call.positional) > 1:
            return UNKNOWN
        return Loss(name, Arguments.of(flow, call, "from_logits"))

    return construct


for _class, _name in _NAMES.items():
    models(*(f"{module}.{_class}" for module in _MODULES))(_constructor(_name))
