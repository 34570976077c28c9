"""`GradScaler`, through which a loss goes on its way to `backward`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

from hflint.flow.calls import Call
from hflint.flow.machine import Flow
from hflint.flow.values import INERT, Method, Methods, Value
from hflint.libraries.registry import models

METHODS: Methods[GradScaler] = Methods()
_HOMES = ("", ".amp", ".amp.grad_scaler", ".cpu.amp", ".cuda.amp", ".cuda.amp.grad_scaler")


@dataclass(frozen=True)
class GradScaler(Value):
    methods: ClassVar[Methods[Any]] = METHODS

    def attribute(self, flow: Flow, me: Value, name: str) -> Value:
        return Method(me, name) if self.methods.find(name) else INERT


@models(*(f"torch{home}.GradScaler" for home in _HOMES))
def _scaler(flow: Flow, call: Call) -> Value:
    return INERT if call.subclass else GradScaler()


@METHODS("scale")
def _scale(flow: Flow, me: Value, scaler: GradScaler, call: Call) -> Value:
    """A disabled scaler hands back what it gets, so None is only sure to fail at `backward`."""
    loss = call.get("outputs", 0)
    return loss.value if loss else INERT
