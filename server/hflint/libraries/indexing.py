"""What indexing does to the shape of an array."""

from hflint.flow.machine import Flow
from hflint.flow.scalars import Const, Number, python_index
from hflint.flow.sequences import Seq
from hflint.flow.sizes import ANY_SIZE, Size
from hflint.flow.trace import assumptions
from hflint.flow.values import Slice, Value


def as_number(size: Size) -> Value:
    if size.exact is None:
        return Number("int", size=size)
    return Const(size.exact, trace=assumptions(size.trace))


def indexed_shape(
    flow: Flow, shape: tuple[Size, ...] | None, index: Value
) -> tuple[Size, ...] | None:
    if shape is None:
        return None
    view = flow.view(index)
    is_several = isinstance(view, Seq) and view.kind == "tuple" and view.is_exact
    parts = (
        [flow.view(part) for part in view.items] if isinstance(view, Seq) and is_several else [view]
    )
    consuming = sum(not (isinstance(p, Const) and p.value in (None, ...)) for p in parts)
    if consuming > len(shape):
        return None
    axes, result = list(shape), []
    for part in parts:
        if isinstance(part, Const) and part.value is None:
            result.append(Size.of(1))
        elif isinstance(part, Const) and part.value is ...:
            skipped = len(shape) - consuming
            result, axes = result + axes[:skipped], axes[skipped:]
        elif isinstance(part, Slice) and axes:
            result.append(_sliced(axes.pop(0), python_index(flow, part)))
        elif axes and _is_integer(part):
            del axes[0]
        else:
            return None
    return (*result, *axes)


def adds_axes_only(flow: Flow, index: Seq) -> bool:
    parts = map(flow.view, index.items)
    return not any(isinstance(part, Slice) or _is_integer(part) for part in parts)


def _is_integer(view: Value) -> bool:
    return (
        type(view.value) is int
        if isinstance(view, Const)
        else isinstance(view, Number) and view.kind == "int"
    )


def _sliced(size: Size, bounds: int | slice | None) -> Size:
    if not isinstance(bounds, slice):
        return ANY_SIZE
    if bounds == slice(None):
        return size
    if size.exact is not None:
        return Size.of(len(range(size.exact)[bounds]), size.trace)
    if bounds.step is None and not bounds.start and (bounds.stop or 0) > 0:
        return size.at_most(bounds.stop)
    if bounds.step is None and bounds.stop is None and (bounds.start or 0) < 0:
        return size.at_most(-bounds.start)
    return Size(high=size.high)
