"""Tensor methods that convert, reduce or compute. numpy's arrays share them."""

import ast
from dataclasses import replace

from hflint.flow.calls import Call
from hflint.flow.joins import PATHS
from hflint.flow.machine import Flow
from hflint.flow.scalars import NONE, Const, Number, widened
from hflint.flow.trace import Step
from hflint.flow.values import INERT, UNKNOWN, Handler, Symbol, Value
from hflint.libraries.arrays import METHODS, Tensor, is_recording, kind_of, to_lists
from hflint.libraries.dtypes import cast, dtype_of, torch_dtype
from hflint.libraries.torch.events import Backward, ToNumpy
from hflint.libraries.torch.reshaping import Shape, axis_of, has_axis

ELEMENTWISE = ("softmax", "log_softmax", "sigmoid", "tanh", "relu", "exp", "log", "abs", "sqrt")
REDUCTIONS = ("mean", "sum", "std", "norm")


def computed(flow: Flow, tensor: Tensor, shape: Shape | None, element: Value = UNKNOWN) -> Tensor:
    """The result of a differentiable operation."""
    recording = is_recording(flow)
    grad = False if recording is False else tensor.requires_grad and recording
    dtype = tensor.dtype if kind_of(tensor.dtype) == "float" else None
    result = tensor.reshaped(flow, shape, element)
    return replace(result, dtype=dtype, requires_grad=grad)


def _reduced(flow: Flow, tensor: Tensor, call: Call) -> Shape | None:
    if call.get("keepdim", 1) or call.get("keepdims"):
        return None
    if not has_axis(call):
        return ()
    at = axis_of(flow, call, tensor.rank)
    return (
        None if at is None or tensor.shape is None else tensor.shape[:at] + tensor.shape[at + 1 :]
    )


@METHODS("cpu", "cuda", "contiguous", "pin_memory", "clone", "copy")
def _same(flow: Flow, me: Value, tensor: Tensor, call: Call) -> Value:
    return tensor.reshaped(flow, tensor.shape)


@METHODS("to", "type", "astype")
def _to(flow: Flow, me: Value, tensor: Tensor, call: Call) -> Value:
    explicit = call.keywords.get("dtype")
    views = [flow.view(entry.value) for entry in (*call.positional, *filter(None, [explicit]))]
    if dtype := next(filter(None, map(dtype_of, views)), None):
        return cast(tensor, dtype, Step(call.node, f"Cast to {dtype} here."))
    if explicit or tensor.framework != "pt" or len(views) > 1:
        return cast(tensor, None)
    # An unknown argument is nearly always a device, but for floats it is often a model's dtype.
    is_device = all(isinstance(view, Const | Symbol) for view in views)
    unsure = not is_device and tensor.dtype in ("bfloat16", "float16")
    return replace(tensor.reshaped(flow, tensor.shape), dtype=None if unsure else tensor.dtype)


def _caster(name: str) -> Handler[Tensor]:
    dtype = torch_dtype(name)
    return lambda flow, me, tensor, call: cast(
        tensor, dtype, Step(call.node, f"Cast to {dtype} here.")
    )


for _name in ("long", "int", "float", "double", "half", "bfloat16", "bool"):
    METHODS(_name)(_caster(_name))


@METHODS("detach")
def _detach(flow: Flow, me: Value, tensor: Tensor, call: Call) -> Value:
    return replace(tensor, requires_grad=False)


@METHODS("requires_grad_", "detach_")
def _switch_grad(flow: Flow, me: Value, tensor: Tensor, call: Call) -> Value:
    flow.update(me, replace(tensor, requires_grad=None))
    return me


@METHODS("numpy")
def _numpy(flow: Flow, me: Value, tensor: Tensor, call: Call) -> Value:
    if tensor.framework == "pt" and call.get("force") is None:
        method = getattr(call.node, "func", None)
        flow.emit(
            ToNumpy(tensor, "numpy", method.value if isinstance(method, ast.Attribute) else None)
        )
    return replace(tensor, framework="np", requires_grad=False)


@METHODS("tolist")
def _tolist(flow: Flow, me: Value, tensor: Tensor, call: Call) -> Value:
    return to_lists(tensor)


@METHODS("item")
def _item(flow: Flow, me: Value, tensor: Tensor, call: Call) -> Value:
    return Number(kind_of(tensor.dtype))


@METHODS("backward")
def _backward(flow: Flow, me: Value, tensor: Tensor, call: Call) -> Value:
    gradient = call.get("gradient", 0)
    flow.emit(Backward(tensor, gradient is not None and (gradient.certain or None)))
    return NONE


@METHODS(*ELEMENTWISE)
def elementwise(flow: Flow, me: Value, tensor: Tensor, call: Call) -> Value:
    """Probabilities are no more classes than logits are, so a model's scores stay what they are."""
    is_score = isinstance(tensor.element, Number) and tensor.element.kind == "float"
    return computed(flow, tensor, tensor.shape, tensor.element.thinned() if is_score else UNKNOWN)


@METHODS(*REDUCTIONS)
def _reduce(flow: Flow, me: Value, tensor: Tensor, call: Call) -> Value:
    return computed(flow, tensor, _reduced(flow, tensor, call))


@METHODS("max", "min")
def _extreme(flow: Flow, me: Value, tensor: Tensor, call: Call) -> Value:
    if tensor.framework == "pt" and has_axis(call):
        return INERT
    return computed(flow, tensor, _reduced(flow, tensor, call))


@METHODS("argmax", "argmin")
def _position(flow: Flow, me: Value, tensor: Tensor, call: Call) -> Value:
    shape = _reduced(flow, tensor, call)
    return Tensor(tensor.framework, shape, Number("int"), "int64", False, call.node)


@METHODS("eq", "ne", "gt", "ge", "lt", "le")
def _compare(flow: Flow, me: Value, tensor: Tensor, call: Call) -> Value:
    other = call.positional[0].value if call.positional else UNKNOWN
    return tensor.operate(flow, me, "==", other) or INERT


@METHODS("masked_fill")
def _masked_fill(flow: Flow, me: Value, tensor: Tensor, call: Call) -> Value:
    filler = call.get("value", 1)
    value = widened(flow.view(filler.value)) if filler else UNKNOWN
    element = PATHS.states(
        tensor.element.thinned(), value if isinstance(value, Number) else Number()
    )
    return tensor.reshaped(flow, tensor.shape, element)


@METHODS("masked_fill_")
def _masked_fill_in_place(flow: Flow, me: Value, tensor: Tensor, call: Call) -> Value:
    flow.update(me, _masked_fill(flow, me, tensor, call))
    return me
