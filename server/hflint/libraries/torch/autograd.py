"""Turning gradients on and off."""

from hflint.flow.calls import Call
from hflint.flow.functions import Function
from hflint.flow.machine import Flow
from hflint.flow.values import Value
from hflint.libraries.arguments import Arguments
from hflint.libraries.arrays import GradMode
from hflint.libraries.registry import models
from hflint.source.syntax import parent_of, statement_of


def _mode(flow: Flow, call: Call, enabled: bool | None) -> Value:
    """Each of these may also decorate a function directly, without parentheses."""
    mode = GradMode(enabled)
    if call.positional and isinstance(call.positional[0].value, Function):
        return mode.call(flow, mode, call)
    return mode


@models("torch.no_grad", "torch.autograd.no_grad")
def _no_grad(flow: Flow, call: Call) -> Value:
    return _mode(flow, call, enabled=False)


@models("torch.enable_grad")
def _enable_grad(flow: Flow, call: Call) -> Value:
    return _mode(flow, call, enabled=True)


@models("torch.inference_mode")
def _inference_mode(flow: Flow, call: Call) -> Value:
    inferring = Arguments.of(flow, call, "mode").flag("mode", default=True)
    return _mode(flow, call, False if inferring else None)


@models("torch.set_grad_enabled", "torch.autograd.set_grad_enabled")
def _set_grad_enabled(flow: Flow, call: Call) -> Value:
    mode = GradMode(Arguments.of(flow, call, "mode").flag("mode"))
    statement = statement_of(call.node)
    # Outside a `with` or a decorator it holds from here on.
    if parent_of(call.node) is statement and not hasattr(statement, "decorator_list"):
        flow.remember(GradMode, mode)
    return mode
