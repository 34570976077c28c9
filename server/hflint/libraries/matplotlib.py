"""The plots that are given losses, scores or attention weights."""

from hflint.flow.calls import Call
from hflint.flow.machine import Flow
from hflint.flow.values import Value
from hflint.libraries.registry import models_family
from hflint.libraries.torch.conversion import converting

_PLOTS = ("plot", "scatter", "imshow", "matshow")


@models_family("matplotlib")
def _plot(flow: Flow, path: str, call: Call) -> Value | None:
    is_plot = path.removeprefix("matplotlib.pyplot.") in _PLOTS
    return converting(flow, path, call) if is_plot else None
