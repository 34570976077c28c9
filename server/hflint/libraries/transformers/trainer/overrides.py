"""Calling what the user wrote in place of a Trainer's own methods."""

from __future__ import annotations

from hflint.flow.machine import Flow
from hflint.flow.values import INERT, Value
from hflint.libraries.dispatch import facts_of
from hflint.libraries.transformers.trainer.batches import has_length
from hflint.libraries.transformers.trainer.events import OverrideCalled
from hflint.libraries.transformers.trainer.signatures import function_of, refused
from hflint.libraries.transformers.trainer.state import Trainer

# What training passes by position, and the release from which it passes all of it.
_TRAINING_CALLS = {
    "_get_train_sampler": (("train_dataset",), "4.52"),
    "training_step": (("model", "inputs", "num_items_in_batch"), "4.46"),
    "log": (("logs", "start_time"), "4.47"),
}


def check_training_overrides(flow: Flow, trainer: Trainer) -> None:
    for name, (positional, release) in _TRAINING_CALLS.items():
        found = function_of(trainer.override(flow, name) or INERT)
        if name == "_get_train_sampler" and not _asks_for_a_sampler(flow, trainer):
            continue
        if found and facts_of(flow).at_least("transformers", release):
            flow.emit(OverrideCalled(name, found[0], refused(*found, positional, {})))


def call_for_loss(
    flow: Flow, name: str, callee: Value, *positional: Value, training: bool, **keywords: Value
) -> Value:
    """Call `compute_loss` or `compute_loss_func`, with the keywords that it has parameters for."""
    found = function_of(flow.view(callee))
    if found is None:
        return flow.invoke(callee, *positional, **keywords)
    # Evaluation began to count the items much later than training did.
    is_counted = facts_of(flow).at_least("transformers", "4.46" if training else "4.57")
    unwanted = refused(*found, (), {**keywords, "num_items_in_batch": INERT})
    if is_counted:
        flow.emit(OverrideCalled(name, found[0], unwanted))
    keywords["num_items_in_batch"] = INERT
    accepted = {key: value for key, value in keywords.items() if key not in unwanted}
    return flow.invoke(callee, *positional, **accepted)


def _asks_for_a_sampler(flow: Flow, trainer: Trainer) -> bool:
    """A stream has no sampler, and some of trl's loaders ask for theirs with no argument."""
    if not trainer.is_stock or trainer.overrides(flow, "get_train_dataloader", "_get_dataloader"):
        return False
    return has_length(flow, trainer.arguments.view("train_dataset")) is not False
