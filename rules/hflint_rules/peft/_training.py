"""From a backward pass to the model that it starts from."""

from hflint.libraries.arrays import Tensor
from hflint.libraries.events import LossNeeded
from hflint.libraries.torch.events import Backward
from hflint.libraries.transformers.models.events import ModelCalled


def loss_in(event: Backward | LossNeeded) -> Tensor | None:
    loss = event.tensor if isinstance(event, Backward) else event.loss
    return loss if isinstance(loss, Tensor) else None


def call_behind(event: Backward | LossNeeded) -> ModelCalled | None:
    loss = loss_in(event)
    return loss.origin if loss and isinstance(loss.origin, ModelCalled) else None
