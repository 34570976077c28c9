"""What is known of a dataset."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

from hflint.flow.fields import ANY_FIELDS, Fields
from hflint.flow.sizes import ANY_SIZE, Size
from hflint.flow.values import Methods, Value

METHODS: Methods[Dataset] = Methods()


@dataclass(frozen=True)
class Dataset(Value):
    """A `Dataset` or an `IterableDataset`. Iterating it gives a row in its current format."""

    columns: Fields = ANY_FIELDS
    """For each, a snapshot of the cell in any row, and the expression that made the column."""
    rows: Size = ANY_SIZE
    streaming: bool | None = False

    mutable: ClassVar[bool] = True
    methods: ClassVar[Methods[Any]] = METHODS
