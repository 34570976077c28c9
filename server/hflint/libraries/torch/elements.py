"""Numbers in a tensor that tell how it was computed."""

from dataclasses import dataclass

from hflint.flow.scalars import Number


@dataclass(frozen=True)
class UnreducedLoss(Number):
    """The loss of one row or token, from `reduction="none"`."""


@dataclass(frozen=True)
class RowPosition(Number):
    """From an `argmax` down the rows of a model's scores: which row, not which class."""
