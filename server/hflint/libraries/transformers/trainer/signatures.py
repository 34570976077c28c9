"""What a Trainer learns by inspecting signatures: those of `forward` and of its own methods."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from hflint.flow.classes import Instance
from hflint.flow.functions import Function, Partial
from hflint.flow.machine import Flow
from hflint.flow.values import Value
from hflint.libraries.transformers.models.state import Model
from hflint.libraries.transformers.trainer.settings import Settings

_ALWAYS_KEPT = ("label", "label_ids")
_POSITIONS = ("start_positions", "end_positions")


def own_forward(flow: Flow, model: Value) -> Function | None:
    state = flow.view(model)
    if not isinstance(state, Instance) or state.fields.has("forward"):
        return None
    forward = state.cls.member(flow, "forward")
    return forward if isinstance(forward, Function) else None


def stock_model(flow: Flow, model: Value) -> Model | None:
    """The library's model, if it is its `forward` that runs."""
    state = flow.view(model)
    if isinstance(state, Instance) and state.base and not state.cls.member(flow, "forward"):
        state = flow.view(state.base)
    return state if isinstance(state, Model) else None


def label_names(flow: Flow, model: Value, settings: Settings) -> tuple[str, ...] | None:
    """The keys that evaluation takes for labels."""
    if settings.arguments.given("label_names") is not False:
        given = settings.arguments.strings("label_names")
        return None if given is None else tuple(name.value for name in given)
    state = flow.view(model)
    if isinstance(state, Instance) and (forward := own_forward(flow, model)):
        name, parameters = state.cls.node.name, forward.keyword_names
    elif (stock := stock_model(flow, model)) and stock.cls and stock.cls.forward:
        name, parameters = stock.cls.name, stock.cls.forward.names
    else:
        return stock.label_names if stock else None
    answers = "QuestionAnswering" in name
    return tuple(p for p in parameters if "label" in p or (answers and p in _POSITIONS))


def column_filter(
    flow: Flow, model: Value, settings: Settings
) -> Callable[[str], bool | None] | None:
    """Tells whether a column reaches the collator. None if they all do."""
    removes = settings.arguments.flag("remove_unused_columns", default=True)
    if removes is False:
        return None
    named = settings.arguments.strings("label_names")
    kept = (*_ALWAYS_KEPT, *(name.value for name in named or ()))
    forward, stock = own_forward(flow, model), stock_model(flow, model)

    def keeps(column: str) -> bool | None:
        if column in kept:
            return True
        if forward:
            accepted: bool | None = column in forward.keyword_names[1:]
        else:
            accepted = stock.accepts(column) if stock else None
        return None if accepted is False and (removes is None or named is None) else accepted

    return keeps


def function_of(callee: Value) -> tuple[Function, int] | None:
    """The user's function behind a callable, and how many positional parameters are bound."""
    if isinstance(callee, Partial) and isinstance(callee.function, Function):
        return callee.function, len(callee.positional)
    return (callee, 0) if isinstance(callee, Function) else None


def unfilled(callee: Value, given: int) -> tuple[str, ...]:
    """The parameters with no default that a call with so many positional arguments leaves out."""
    found = function_of(callee)
    if found is None:
        return ()
    function, bound = found
    known = dict((*function.defaults, *(callee.keywords if isinstance(callee, Partial) else ())))
    return tuple(name for name in function.positional_names[bound + given :] if name not in known)


def refused(
    function: Function, bound: int, positional: tuple[str, ...], keywords: Mapping[str, Value]
) -> tuple[str, ...]:
    """The arguments of a call for which the function has no parameter."""
    parameters = function.node.args
    spare = () if parameters.vararg else positional[len(function.positional_names) - bound :]
    unknown = [k for k in keywords if not parameters.kwarg and k not in function.keyword_names]
    return (*spare, *unknown)
