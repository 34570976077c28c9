"""Turning gradients on and off."""

from collections.abc import Callable

from hflint.flow.calls import Call
from hflint.flow.functions import Function
from hflint.flow.machine import Flow
from hflint.flow.values import Value
from hflint.libraries.arguments import Arguments
from hflint.libraries.gradients import GradMode
from hflint.libraries.registry import CallModel, models
from hflint.source.syntax import parent_of, statement_of


def _exported(name: str) -> Callable[[CallModel], CallModel]:
    return models(f"torch.{name}", f"torch.autograd.{name}", f"torch.autograd.grad_mode.{name}")


def _mode(flow: Flow, call: Call, enabled: bool | None) -> Value:
    """Each of these may also decorate a function directly, without parentheses."""
    mode = GradMode(enabled)
    if call.positional and isinstance(call.positional[0].value, Function):
        return mode.call(flow, mode, call)
    return mode


@_exported("no_grad")
def _no_grad(flow: Flow, call: Call) -> Value:
    return _mode(flow, call, enabled=False)


@_exported("enable_grad")
def _enable_grad(flow: Flow, call: Call) -> Value:
    return _mode(flow, call, enabled=True)


@_exported("inference_mode")
def _inference_mode(flow: Flow, call: Call) -> Value:
    inferring = Arguments.of(flow, call, "mode").flag("mode", default=True)
    return _mode(flow, call, False if inferring else None)


@_exported("set_grad_enabled")
def _set_grad_enabled(flow: Flow, call: Call) -> Value:
    mode = GradMode(Arguments.of(flow, call, "mode").flag("mode"))
    statement = statement_of(call.node)
    # Outside a `with` or a decorator it holds from here on.
    if parent_of(call.node) is statement and not hasattr(statement, "decorator_list"):
        flow.remember(GradMode, mode)
    return mode
