"""`nn.Module` as the base of the user's classes, its layers, and wrappers around a module."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

from hflint.flow.calls import Call
from hflint.flow.classes import Instance
from hflint.flow.joins import Join
from hflint.flow.machine import Flow
from hflint.flow.scalars import Const
from hflint.flow.sizes import ANY_SIZE, Size
from hflint.flow.trace import Step
from hflint.flow.values import INERT, UNKNOWN, Handler, Method, Methods, Symbol, Unknown, Value
from hflint.libraries.arguments import Arguments
from hflint.libraries.arrays import AxisMissing, Tensor
from hflint.libraries.gradients import is_recording
from hflint.libraries.registry import CallModel, models
from hflint.libraries.torch.freezing import OwnParameter, frozen_module, without_gradient
from hflint.libraries.torch.functions import expect_tensor, is_reducing, loss_of
from hflint.libraries.torch.methods import computed, with_other_operands
from hflint.libraries.transformers.models.events import Score

METHODS: Methods[TorchModule] = Methods()
_CHAINING = ("to", "cuda", "cpu", "eval", "train", "half", "float", "double", "bfloat16")
_SHAPE_KEEPING = ("Dropout", "ReLU", "GELU", "Tanh", "LayerNorm")
_LOSSES = ("CrossEntropyLoss", "NLLLoss", "MSELoss", "L1Loss", "BCELoss", "BCEWithLogitsLoss")


@dataclass(frozen=True)
class TorchModule(Value):
    """The `nn.Module` part of an instance of the user's class."""

    owner: Value

    methods: ClassVar[Methods[Any]] = METHODS

    def attribute(self, flow: Flow, me: Value, name: str) -> Value:
        if name == "module":
            return self.owner
        if self.methods.find(name):
            return Method(me, name)
        return (
            INERT if name in ("training", "device") else Unknown(owner=self.owner, reached_by=name)
        )

    def call(self, flow: Flow, me: Value, call: Call) -> Value:
        result = flow.call(flow.attribute(self.owner, "forward"), call)
        frozen = frozen_module(flow, self.owner)
        return without_gradient(flow, frozen, call, result) if frozen else result


def _passed_down(name: str) -> Handler[TorchModule]:
    """A cast, a move or a change of mode reaches the pretrained models inside, at any depth."""

    def method(flow: Flow, me: Value, module: TorchModule, call: Call) -> Value:
        for held in _objects_within(flow, module.owner):
            state = flow.view(held)
            if not isinstance(state, Tensor) and state.methods.find(name):
                flow.call(Method(held, name), call)
        return module.owner

    return method


for _name in _CHAINING:
    METHODS(_name)(_passed_down(_name))


def _objects_within(flow: Flow, module: Value) -> list[Value]:
    """The module, its fields, and those of the user's modules among them."""
    found = [module]
    for holder in found:
        instance = flow.view_as(holder, Instance)
        if instance is None or instance.base is None:
            continue
        for held in (instance.base, *(entry.value for _, entry in instance.fields.items())):
            if flow.view(held).mutable and held not in found:
                found.append(held)
    return found


@METHODS("parameters")
def _parameters(flow: Flow, me: Value, module: TorchModule, call: Call) -> Value:
    if any(call.values()):
        return _parts(flow, me, module, call)
    each = OwnParameter(owner=module.owner, reached_by="parameters", inert=True, listing=call.node)
    return flow.sequence(each, Size(1))


@METHODS("named_parameters", "modules", "named_modules", "children")
def _parts(flow: Flow, me: Value, module: TorchModule, call: Call) -> Value:
    return flow.sequence(Unknown(owner=module.owner, reached_by="parameters", inert=True))


@METHODS("zero_grad", "state_dict", "load_state_dict", "register_buffer")
def _harmless(flow: Flow, me: Value, module: TorchModule, call: Call) -> Value:
    return INERT


@dataclass(frozen=True)
class Layer(Value):
    name: str | None
    outputs: Size = ANY_SIZE
    reduces: bool | None = True

    def attribute(self, flow: Flow, me: Value, name: str) -> Value:
        if name == "out_features" and self.outputs.exact is not None:
            return Const(self.outputs.exact, trace=self.outputs.trace)
        return _Returning(self) if name in _CHAINING else INERT

    def set_attribute(self, flow: Flow, me: Value, name: str, value: Value) -> None:
        if name == "reduction":
            flow.remember((Layer, name), UNKNOWN)

    def call(self, flow: Flow, me: Value, call: Call) -> Value:
        if self.name is None:
            return INERT
        if self.name in _LOSSES:
            reduces = None if flow.recall((Layer, "reduction")) else self.reduces
            return loss_of(flow, call, self.name, reduces=reduces)
        tensor = expect_tensor(flow, call.get("input", 0), self.name)
        if tensor and tensor.rank == 0 and self.name.endswith("Softmax"):
            flow.emit(AxisMissing(tensor, "a softmax"))
        if self.name == "Linear":
            return self._linear(flow, tensor, call)
        if tensor is None:
            return Tensor("pt")
        kept = tensor.element.thinned() if isinstance(tensor.element, Score) else UNKNOWN
        result = computed(flow, tensor, tensor.shape, kept)
        return with_other_operands(result) if self.name == "LayerNorm" else result

    def _linear(self, flow: Flow, tensor: Tensor | None, call: Call) -> Tensor:
        shape = (*tensor.shape[:-1], self.outputs) if tensor and tensor.shape else None
        grad = is_recording(flow) and ((tensor and tensor.requires_grad) or None)
        step = Step(call.node, "The output of a linear layer.")
        return Tensor("pt", shape, Score("float"), None, grad, call.node, trace=(step,))


@dataclass(frozen=True)
class Sequential(Value):
    layers: tuple[Layer, ...]

    mutable: ClassVar[bool] = True

    def attribute(self, flow: Flow, me: Value, name: str) -> Value:
        if name in ("append", "extend", "insert", "pop", "add_module"):
            return self.part(me, name)
        return _Returning(me) if name in _CHAINING else INERT

    def touched(self, flow: Flow, name: str) -> Value:
        return UNKNOWN

    def escaped(self, flow: Flow) -> Value:
        return self

    def call(self, flow: Flow, me: Value, call: Call) -> Value:
        result = flow.call(self.layers[0], call)
        for layer in self.layers[1:]:
            result = flow.invoke(layer, result)
        return result

    def merged(self, other: Value, join: Join) -> Value | None:
        return None


@dataclass(frozen=True)
class _Returning(Value):
    result: Value

    def call(self, flow: Flow, me: Value, call: Call) -> Value:
        return self.result


@models("torch.nn.Module", "torch.nn.modules.Module")
def _module(flow: Flow, call: Call) -> Value:
    return TorchModule(call.subclass) if call.subclass else INERT


def _layer(name: str) -> CallModel:
    def build(flow: Flow, call: Call) -> Value:
        if call.subclass:
            return UNKNOWN
        if name != "Linear":
            return Layer(name, reduces=is_reducing(flow, call))
        arguments = Arguments.of(flow, call, "in_features", "out_features")
        outputs = arguments.constant("out_features", int)
        return Layer(
            name,
            ANY_SIZE if outputs is None else Size.of(outputs, arguments.assumed("out_features")),
        )

    return build


for _name in ("Linear", "Softmax", "LogSoftmax", "Sigmoid", *_SHAPE_KEEPING, *_LOSSES):
    models(f"torch.nn.{_name}")(_layer(_name))


@models("torch.nn.ModuleList", "torch.nn.ModuleDict")
def _container(flow: Flow, call: Call) -> Value:
    """Its members can be frozen or cast through it."""
    flow.call_unknown(call)
    return UNKNOWN if call.subclass else INERT


@models("torch.nn.Sequential")
def _sequential(flow: Flow, call: Call) -> Value:
    layers = tuple(entry.value for entry in call.positional if isinstance(entry.value, Layer))
    is_plain = len(layers) == len(call.positional) and not call.more_positional
    return (
        Sequential(layers) if layers and is_plain and not call.subclass else _container(flow, call)
    )


@models("torch.nn.DataParallel", "torch.nn.DistributedDataParallel", "torch.compile")
def _wrapper(flow: Flow, call: Call) -> Value:
    """A wrapper passes its arguments on and gives the same outputs, so it is the module itself."""
    wrapped = call.get("module", 0) or call.get("model")
    if call.subclass:
        return flow.call_unknown(call)
    return wrapped.value if wrapped else Symbol("torch.compile")
