"""The record of how a batch was made, which travels with its tensors."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from hflint.flow.fields import ANY_FIELDS, Fields
from hflint.flow.values import UNKNOWN, Value
from hflint.libraries.arguments import Arguments
from hflint.libraries.arrays import Tensor


@dataclass(frozen=True)
class Feed(Value):
    """A dataset and a collator that were put together."""

    dataset: Value = UNKNOWN
    """A snapshot of the dataset."""
    dataset_node: ast.AST | None = None
    """The argument that handed it over."""
    row: Value = UNKNOWN
    """A snapshot of one row, before anything is dropped. A `Dict`'s `node` made it."""
    dropped: Fields = ANY_FIELDS
    """The keys that Trainer removed before the collator."""
    collator: Value = UNKNOWN
    """A snapshot of the collator in use, which may be a default one."""
    collator_node: ast.AST | None = None
    """The argument that handed it over. None if a default is in use."""
    arguments: Arguments | None = None
    """The call that put dataset and collator together: DataLoader, Trainer, `to_tf_dataset`."""
    collator_keyword: str | None = None
    """The keyword by which that call takes a collator."""


def feed_of(values: Iterable[Value]) -> Feed | None:
    """The feed of the batch that these values belong to, if a tensor among them tells it."""
    origins = (value.origin for value in values if isinstance(value, Tensor))
    return next((origin for origin in origins if isinstance(origin, Feed)), None)


@dataclass(frozen=True)
class TrainerStep(Value):
    """In `flow.contexts` while a Trainer fetches a batch and runs the model on it."""

    phase: Literal["train", "evaluate", "predict"] | None
    arguments: Arguments
    """Those of the Trainer."""
    settings: Arguments
    """Those of its TrainingArguments, with later assignments."""
    labels_taken_by: str | None = None
    """`label_smoothing_factor` or `compute_loss_func`, if it took `labels` out of the batch."""
    labels: Value | None = None
    """A snapshot of the labels so taken."""
