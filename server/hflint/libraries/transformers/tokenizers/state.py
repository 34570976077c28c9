"""What is known of a tokenizer, and of the ids that it makes."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, ClassVar

from hflint.facts import Checkpoint
from hflint.flow.joins import Join
from hflint.flow.mappings import METHODS as DICT_METHODS
from hflint.flow.mappings import Dict
from hflint.flow.scalars import Number
from hflint.flow.values import Methods, Ref, Value
from hflint.libraries.arguments import Arguments

METHODS: Methods[Tokenizer] = Methods()
ENCODING_METHODS: Methods[Encoding] = Methods(DICT_METHODS)


@dataclass(frozen=True)
class Tokenizer(Value):
    ref: Ref | None
    """Its identity, so that a fix can name it."""
    loaded: Arguments | None = None
    """The `from_pretrained` call."""
    checkpoint: Checkpoint | None = None
    has_pad_token: bool | None = None
    has_mask_token: bool | None = None
    padding_side: str | None = None

    mutable: ClassVar[bool] = True
    methods: ClassVar[Methods[Any]] = METHODS


@dataclass(frozen=True)
class Tokenization(Value):
    """One call of a tokenizer."""

    tokenizer: Tokenizer
    arguments: Arguments
    method: str | None = "__call__"


@dataclass(frozen=True)
class TokenId(Number):
    """A number in what a tokenizer returned. A row of them is a `Seq`, or an axis of a `Tensor`."""

    role: str | None = None
    """The key under which the tokenizer gave it: `input_ids`, `attention_mask`, `labels`."""
    source: Tokenization | None = None
    stored: bool | None = False
    """It has been through a `datasets.Dataset`, which keeps lists whatever the tokenizer gave."""

    def merged(self, other: Value, join: Join) -> Value | None:
        number = Number.merged(self, other, join)
        if not isinstance(number, Number):
            return None
        result = replace(self, occurs=number.occurs, possible=number.possible)
        if not isinstance(other, TokenId):
            return result
        return replace(
            result,
            role=self.role if self.role == other.role else None,
            source=self.source if join.rows or self.source == other.source else None,
            stored=self.stored if self.stored == other.stored else None,
        )


@dataclass(frozen=True)
class Encoding(Dict):
    """A `BatchEncoding`."""

    methods: ClassVar[Methods[Any]] = ENCODING_METHODS
    classes: ClassVar[tuple[str, ...]] = ("transformers.BatchEncoding", "collections.UserDict")
