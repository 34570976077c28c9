"""The events of loading and calling a model, and the values in its output that lead to them."""

from __future__ import annotations

import ast
from dataclasses import dataclass
from typing import NamedTuple

from hflint.facts import Checkpoint
from hflint.flow.fields import Fields
from hflint.flow.scalars import Const, Number
from hflint.flow.trace import Trace
from hflint.flow.values import Value
from hflint.libraries.batching.feed import Feed, TrainerStep
from hflint.libraries.transformers.models.state import Model


@dataclass(frozen=True)
class ModelCalled(Value):
    """Event: `forward` runs, called by the user, by a Trainer or by Keras."""

    model: Model
    inputs: Fields
    """Snapshots of the arguments, by parameter name."""
    node: ast.AST | None
    """The call. For a Trainer it is `trainer.train()`, or the like."""
    feed: Feed | None = None
    """How the batch was made, if it came from a dataset."""
    step: TrainerStep | None = None
    """Set while a Trainer runs, even if the user's own code makes the call."""
    recording: bool | None = None
    """Whether gradients are on."""


class ModelLoaded(NamedTuple):
    """A library class loads a checkpoint."""

    loader: str
    """The Auto or concrete class, as the program names it."""
    model: Model


class TokenizerLoaded(NamedTuple):
    """One of the concrete classes in `tokenizer_classes` loads a known checkpoint."""

    loader: str
    checkpoint: Checkpoint
    assumed: Trace


class NothingToOptimize(NamedTuple):
    """An optimizer is given the trainable parameters of a model that has none."""

    model: Model


class OutputUnpacked(NamedTuple):
    """An output, or the tuple that stands for one, is assigned to several targets."""

    output: Value
    targets: ast.Tuple | ast.List


@dataclass(frozen=True, eq=False)
class AbsentField(Const):
    """The None in an output's field: `loss` without labels, `hidden_states` if not requested.

    Using it emits `Misused` or `LossNeeded` with this as the value. So does reading `loss` from
    an output that has no such field, or by key from one that holds none.
    """

    field: str | None = None
    called: ModelCalled | None = None


@dataclass(frozen=True)
class Score(Number):
    """A number in a tensor that a model returned. A softmax keeps it; `argmax` does not."""

    field: str | None = "logits"
