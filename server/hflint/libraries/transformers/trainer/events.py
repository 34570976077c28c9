"""What building and running a Trainer has to tell. All values are snapshots."""

import ast
from typing import NamedTuple

from hflint.flow.fields import Entry, Fields
from hflint.flow.functions import Function
from hflint.flow.values import Value
from hflint.libraries.arguments import Arguments
from hflint.libraries.batching.feed import Feed, TrainerStep
from hflint.libraries.transformers.trainer.settings import Settings


class TrainerBuilt(NamedTuple):
    cls: str
    arguments: Arguments
    model: Value
    settings: Settings
    has_length: bool | None
    """Whether the training set has one."""


class TrainingStarted(NamedTuple):
    arguments: Arguments
    settings: Settings
    callbacks: tuple[Value, ...]


class DatasetTaken(NamedTuple):
    """A Trainer is about to take rows from this."""

    dataset: Entry
    step: TrainerStep
    collator: Value
    has_own_collator: bool | None


class OverrideCalled(NamedTuple):
    """A Trainer calls the user's function in place of its own method."""

    name: str
    function: Function
    refused: tuple[str, ...]
    """The arguments for which the function has no parameter."""


class OwnModelCalled(NamedTuple):
    """A Trainer passes a whole batch to the user's own `forward`."""

    name: str
    forward: Function
    inputs: Fields
    feed: Feed | None
    step: TrainerStep


class OwnLossTaken(NamedTuple):
    """A Trainer takes the loss out of what the user's own `forward` returned."""

    called: OwnModelCalled
    output: Value


class LossComputed(NamedTuple):
    """The user's `compute_loss` returned this."""

    function: Function
    result: Value
    wants_outputs: bool


class MetricsComputed(NamedTuple):
    """The user's `compute_metrics` returned this."""

    function: Value
    node: ast.AST | None
    result: Value


class BestMetricSought(NamedTuple):
    """After an evaluation during training, the metric that ranks checkpoints is looked up."""

    settings: Settings
    arguments: Arguments
    metrics: Fields
    computed: Fields
    """Those that `compute_metrics` gave, under its own names."""
    has_labels: bool | None
    set_names: tuple[str, ...]
    """The names of the evaluation sets, if there is a dict of them."""
