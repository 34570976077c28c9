"""Calling what the user wrote in place of a Trainer's own methods."""

from __future__ import annotations

from hflint.flow.machine import Flow
from hflint.flow.values import INERT, Value
from hflint.libraries.dispatch import facts_of
from hflint.libraries.transformers.trainer.batches import has_length
from hflint.libraries.transformers.trainer.events import OverrideCalled
from hflint.libraries.transformers.trainer.own_functions import OwnFunction
from hflint.libraries.transformers.trainer.state import Trainer

# What training passes by position, and the release from which it passes all of it.
_TRAINING_CALLS = {
    "_get_train_sampler": (("train_dataset",), "4.52"),
    "training_step": (("model", "inputs", "num_items_in_batch"), "4.46"),
    "log": (("logs", "start_time"), "4.47"),
}


def emit_training_overrides(flow: Flow, trainer: Trainer) -> None:
    """These methods are not run. Only their signatures are held against what they are passed."""
    for name, (positional, release) in _TRAINING_CALLS.items():
        own = OwnFunction.behind(trainer.override(flow, name))
        if name == "_get_train_sampler" and not _asks_for_a_sampler(flow, trainer):
            continue
        if own and facts_of(flow).at_least("transformers", release):
            flow.emit(OverrideCalled(name, own.function, own.refused_positions(positional)))


def call_for_loss(
    flow: Flow, name: str, callee: Value, *positional: Value, training: bool, **keywords: Value
) -> Value:
    """Call `compute_loss` or `compute_loss_func`, with the keywords that it has parameters for."""
    own = OwnFunction.behind(flow.view(callee))
    if own is None:
        return flow.invoke(callee, *positional, **keywords)
    keywords["num_items_in_batch"] = INERT
    refused = own.refused_keywords(keywords)
    # Evaluation began to pass `num_items_in_batch` much later than training did.
    if facts_of(flow).at_least("transformers", "4.46" if training else "4.57"):
        flow.emit(OverrideCalled(name, own.function, refused))
    accepted = {key: value for key, value in keywords.items() if key not in refused}
    return flow.invoke(callee, *positional, **accepted)


def _asks_for_a_sampler(flow: Flow, trainer: Trainer) -> bool:
    """A stream has no sampler, and some of trl's loaders ask for theirs with no argument."""
    if not trainer.is_stock or trainer.overrides(flow, "get_train_dataloader", "_get_dataloader"):
        return False
    return has_length(flow, trainer.arguments.view("train_dataset")) is not False
