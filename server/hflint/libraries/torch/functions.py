"""torch's functions: those that make tensors, and those that need one."""

from dataclasses import replace

from hflint.flow.calls import Call
from hflint.flow.fields import Entry
from hflint.flow.machine import Flow
from hflint.flow.scalars import Const, Number
from hflint.flow.sequences import Seq
from hflint.flow.sizes import ANY_SIZE, Size
from hflint.flow.trace import Step, assumptions, combine
from hflint.flow.values import INERT, UNKNOWN, Symbol, Unknown, Value
from hflint.libraries.arrays import METHODS, AxisMissing, Stacked, Tensor, layout_of, to_tensor
from hflint.libraries.dtypes import CLASSES, cast, dtype_of
from hflint.libraries.registry import CallModel, models, models_family
from hflint.libraries.torch.elements import UnreducedLoss
from hflint.libraries.torch.events import TensorExpected
from hflint.libraries.torch.ignored import all_ignored
from hflint.libraries.torch.methods import ELEMENTWISE, REDUCTIONS, computed, with_other_operands
from hflint.libraries.torch.reshaping import axis_of, has_axis, shape_from

_LIKE_METHODS = frozenset(
    {*ELEMENTWISE, *REDUCTIONS, "argmax", "argmin", "max", "min", "topk", "sort"}
    | {"squeeze", "unsqueeze", "flatten", "clone", "reshape", "norm", "numel"}
)
_KEEP_SHAPE = frozenset({"dropout", "normalize", "gelu", "layer_norm", "clamp"})
_NEED_TENSORS = frozenset({"argsort", "multinomial"})
_PRODUCTS = frozenset({"cosine_similarity", "matmul", "mm", "bmm", "dot"})
_LOSSES = frozenset(
    {"cross_entropy", "nll_loss", "mse_loss", "l1_loss", "binary_cross_entropy"}
    | {"binary_cross_entropy_with_logits"}
)
_CLASS_LOSSES = ("cross_entropy", "CrossEntropyLoss", "nll_loss", "NLLLoss")


def expect_tensor(flow: Flow, entry: Entry | None, function: str) -> Tensor | None:
    view = flow.view(entry.value) if entry else UNKNOWN
    if isinstance(view, Tensor) and view.framework in ("pt", None):
        return view
    if (
        entry
        and not isinstance(view, Unknown | Symbol)
        and view.is_instance("torch.Tensor") is False
    ):
        flow.emit(TensorExpected(flow.snapshot(entry.value), function, entry.node))
    return None


def is_reducing(flow: Flow, call: Call) -> bool | None:
    """Whether a loss with these options is one number."""
    if call.keywords.get("reduce"):
        return None
    given = call.keywords.get("reduction")
    if given is None:
        return True
    view = flow.view(call.keywords.value("reduction"))
    if not isinstance(view, Const) or assumptions(view.trace) or call.keywords.get("size_average"):
        return None
    return bool(view.value != "none")


def loss_of(flow: Flow, call: Call, name: str, *, reduces: bool | None) -> Value:
    scores = expect_tensor(flow, call.get("input", 0), name)
    target = expect_tensor(flow, call.get("target", 1), name)
    loss = Tensor("pt", () if reduces else None, Number("float"), node=call.node)
    if reduces is False and target and target.shape and target.dtype == "int64":
        loss = replace(loss, shape=target.shape, element=UnreducedLoss("float"))
    elif reduces is False and scores and scores.shape and name not in _CLASS_LOSSES:
        is_alike = target is not None and target.rank == scores.rank
        loss = replace(
            loss, shape=scores.shape if is_alike else None, element=UnreducedLoss("float")
        )
    if scores is None:
        return loss
    if scores.rank == 0 and name in ("cross_entropy", "CrossEntropyLoss"):
        flow.emit(AxisMissing(scores, f"`{name}`"))
    grad = computed(flow, scores, None).requires_grad
    is_constant = target is not None and (target.requires_grad is False or target.dtype == "int64")
    grad = grad if is_constant else grad or None
    return replace(loss, requires_grad=grad, origin=scores.origin, trace=scores.trace)


def _converted(flow: Flow, call: Call, dtype: str | None = None) -> Tensor:
    data = call.get("data", 0)
    snapshot = flow.snapshot(data.value) if data else UNKNOWN
    if isinstance(snapshot, Seq):
        flow.emit(Stacked(layout_of(snapshot), "pt"))
    tensor = to_tensor(flow, snapshot, "pt")
    step = Step(call.node, "Made a tensor here.")
    tensor = replace(tensor, requires_grad=False, trace=combine(tensor.trace, (step,)))
    if call.keywords.get("requires_grad"):
        tensor = replace(tensor, requires_grad=None)
    if given := call.keywords.get("dtype"):
        return cast(tensor, dtype_of(flow.view(given.value)))
    return cast(tensor, dtype) if dtype else tensor


@models("torch.tensor", "torch.from_numpy")
def _tensor(flow: Flow, call: Call) -> Value:
    return _converted(flow, call)


@models("torch.as_tensor")
def _as_tensor(flow: Flow, call: Call) -> Value:
    return replace(_converted(flow, call), requires_grad=None)


def _typed(dtype: str) -> CallModel:
    def construct(flow: Flow, call: Call) -> Value:
        # Given numbers rather than a list, these classes take them for a shape.
        if len(call.positional) == 1 and isinstance(
            flow.view(call.positional[0].value), Seq | Tensor
        ):
            return _converted(flow, call, dtype)
        return Tensor("pt", dtype=dtype, node=call.node)

    return construct


for _name, _dtype in CLASSES.items():
    models(f"torch.{_name}")(_typed(_dtype))


def _filled(number: int | None, default: str) -> CallModel:
    def fill(flow: Flow, call: Call) -> Value:
        given = call.keywords.get("dtype")
        element = Number("int", frozenset() if number is None else frozenset([number]))
        tensor = Tensor("pt", shape_from(flow, call), element, node=call.node)
        return cast(tensor, dtype_of(flow.view(given.value)) if given else default)

    return fill


models("torch.zeros")(_filled(0, "float32"))
models("torch.ones")(_filled(1, "float32"))
models("torch.rand", "torch.randn", "torch.empty")(_filled(None, "float32"))


@models("torch.full")
def _full(flow: Flow, call: Call) -> Value:
    shape = shape_from(flow, call._replace(positional=call.positional[:1]))
    filler = call.get("fill_value", 1)
    scalar = call._replace(positional=(filler or Entry(UNKNOWN),))
    return replace(_converted(flow, scalar), shape=shape)


def _like(name: str) -> CallModel:
    def imitate(flow: Flow, call: Call) -> Value:
        original = expect_tensor(flow, call.get("input", 0), name) or Tensor("pt")
        grad = None if call.keywords.get("requires_grad") else False
        dtype = None if call.keywords.get("dtype") else original.dtype
        made = cast(Tensor("pt", original.shape, requires_grad=grad, node=call.node), dtype)
        filler = call.get("fill_value", 1)
        return (filler and all_ignored(made, flow.view(filler.value))) or made

    return imitate


for _name in ("zeros_like", "ones_like", "full_like"):
    models(f"torch.{_name}")(_like(_name))


def _members(flow: Flow, call: Call, function: str) -> tuple[Seq, Tensor | None]:
    given = call.get("tensors", 0) or call.get("sequences")
    members = flow.snapshot(given.value) if given else UNKNOWN
    if given and (members.is_none() or (isinstance(members, Seq) and members.size.exact == 0)):
        flow.emit(TensorExpected(members, function, given.node))
    if not isinstance(members, Seq):
        return flow.sequence(UNKNOWN), None
    return members, expect_tensor(flow, Entry(members.member(), given and given.node), function)


@models("torch.stack")
def _stack(flow: Flow, call: Call) -> Value:
    members, member = _members(flow, call, "stack")
    if member is None:
        return Tensor("pt", node=call.node)
    flow.emit(Stacked(layout_of(members), "pt"))
    rest = call._replace(positional=call.positional[1:])
    is_first = not has_axis(rest) or (
        member.rank is not None and axis_of(flow, rest, member.rank + 1) == 0
    )
    return member.reshaped(flow, to_tensor(flow, members, "pt").shape if is_first else None)


@models("torch.cat", "torch.concat")
def _cat(flow: Flow, call: Call) -> Value:
    members, member = _members(flow, call, "cat")
    if member is None or not member.shape:
        return member or Tensor("pt", node=call.node)
    rest = call._replace(positional=call.positional[1:])
    at = axis_of(flow, rest, member.rank) if has_axis(rest) else 0
    if at != 0:
        return member.reshaped(flow, (ANY_SIZE,) * len(member.shape))
    rows = (
        members.size
        if member.shape[0].exact == 1
        else Size(members.size.low, peak=members.size.peak)
    )
    layout = layout_of(replace(member, shape=(rows, *member.shape[1:])))
    flow.emit(Stacked(layout, "pt"))
    return member.reshaped(
        flow, (rows, *(size._replace(varies=size.varies and None) for size in member.shape[1:]))
    )


@models("torch.nn.utils.rnn.pad_sequence")
def _pad_sequence(flow: Flow, call: Call) -> Value:
    _, member = _members(flow, call, "pad_sequence")
    if member is None:
        return Tensor("pt", node=call.node)
    return member.reshaped(flow, member.shape and (ANY_SIZE,) * (len(member.shape) + 1))


@models("torch.is_tensor")
def _is_tensor(flow: Flow, call: Call) -> Value:
    answer = (
        flow.view(call.positional[0].value).is_instance("torch.Tensor") if call.positional else None
    )
    return INERT if answer is None else Const(answer)


@models_family("torch")
def _on_a_tensor(flow: Flow, path: str, call: Call) -> Value | None:
    module, _, name = path.rpartition(".")
    if module not in ("torch", "torch.nn.functional"):
        return None
    if name in _LOSSES:
        return loss_of(flow, call, name, reduces=is_reducing(flow, call))
    if name in _PRODUCTS:
        return _product(flow, call, name)
    if name not in _LIKE_METHODS and name not in _KEEP_SHAPE and name not in _NEED_TENSORS:
        return None
    first = call.get("input", 0)
    tensor = expect_tensor(flow, first, name)
    method = METHODS.find(name) if name in _LIKE_METHODS else None
    if tensor is None or first is None or name in _NEED_TENSORS:
        return INERT
    if method is not None:
        return method(flow, first.value, tensor, call._replace(positional=call.positional[1:]))
    result = computed(flow, tensor, tensor.shape)
    return with_other_operands(result) if name in ("layer_norm", "clamp") else result


def _product(flow: Flow, call: Call, name: str) -> Value:
    left = expect_tensor(flow, call.get("input", 0), name)
    right = expect_tensor(flow, call.get("other", 1), name)
    if left is None or not left.requires_grad:
        return INERT
    result = computed(flow, left, None)
    return result if right and right.dtype == left.dtype else replace(result, dtype=None)
