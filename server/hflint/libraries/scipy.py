"""SciPy's functions that are given a model's scores or vectors."""

from hflint.flow.calls import Call
from hflint.flow.machine import Flow
from hflint.flow.values import Value
from hflint.libraries.registry import models_family
from hflint.libraries.torch.conversion import converting

_CONVERTING = ("scipy.special", "scipy.spatial.distance")


@models_family("scipy")
def _on_arrays(flow: Flow, path: str, call: Call) -> Value | None:
    return converting(flow, path, call) if path.rpartition(".")[0] in _CONVERTING else None
