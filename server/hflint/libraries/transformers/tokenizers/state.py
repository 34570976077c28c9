"""What is known of a tokenizer, and of the ids that it makes."""

from __future__ import annotations

import ast
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal

from hflint.facts import Checkpoint
from hflint.flow.calls import Call
from hflint.flow.events import Misused
from hflint.flow.fields import ANY_FIELDS, Entry, Fields
from hflint.flow.joins import Join
from hflint.flow.machine import Flow
from hflint.flow.mappings import METHODS as DICT_METHODS
from hflint.flow.mappings import Dict
from hflint.flow.scalars import Const, Number
from hflint.flow.sequences import Seq
from hflint.flow.sizes import ANY_SIZE, Size
from hflint.flow.trace import Trace, assumptions
from hflint.flow.values import INERT, UNKNOWN, Either, Method, Methods, Ref, Slice, Value
from hflint.libraries.arguments import Arguments
from hflint.libraries.arrays import Tensor
from hflint.libraries.transformers import CHECKPOINT_PARAMETER

Padding = Literal["none", "longest", "max_length"]
CHAT_METHOD = "apply_chat_template"
METHODS: Methods[Tokenizer] = Methods()
ENCODING_METHODS: Methods[Encoding] = Methods(DICT_METHODS)
# What programs read from an encoding when they mistake it for a tensor. It has none of them.
_TENSOR_MEMBERS = frozenset(
    {"shape", "size", "ndim", "dim", "device", "dtype", "cuda", "cpu", "numpy", "tolist", "long"}
    | {"squeeze", "unsqueeze", "view", "reshape", "flatten", "clone", "detach", "numel", "ne"}
)


@dataclass(frozen=True)
class Tokenizer(Value):
    """A tokenizer as it is now. In every field None means unknown.

    Its trace holds the place where it was loaded, and any assumption about the checkpoint.
    """

    ref: Ref | None
    """Its identity, so that a fix can name it."""
    loaded: Arguments | None = None
    """The `from_pretrained` call."""
    checkpoint: Checkpoint | None = None
    has_pad_token: bool | None = None
    has_mask_token: bool | None = None
    padding_side: str | None = None
    name: str | None = None
    """Its class, without `Fast`."""
    interface: str | None = None
    """The exported class whose methods and signatures apply. Unknown for remote code."""
    is_fast: bool | None = None
    input_names: tuple[str, ...] | None = None
    max_length: Value = UNKNOWN
    """`model_max_length`."""
    has_chat_template: bool | None = None
    assigned: Fields = ANY_FIELDS
    """The special tokens by role (`pad_token`), and other attributes that the program has set."""
    added: Value = UNKNOWN
    """A tuple of the strings that were added and are not in the checkpoint's vocabulary."""
    in_pipeline: bool | None = False
    """Whether `loaded` is a call of `pipeline`, whose result holds the tokenizer."""

    mutable: ClassVar[bool] = True
    methods: ClassVar[Methods[Any]] = METHODS

    @property
    def assumed(self) -> Trace:
        return assumptions(self.trace)

    @property
    def load_call(self) -> ast.AST | None:
        return self.loaded.node if self.loaded else None

    @property
    def checkpoint_name(self) -> str | None:
        """The name or path as the program gives it, whether or not its files are known."""
        return self.loaded.constant(CHECKPOINT_PARAMETER, str) if self.loaded else None

    def assumed_option(self, value: Value) -> Value:
        """The option that a joined value has if the checkpoint is the assumed one."""
        if not isinstance(value, Either):
            return value
        unlikely = {(step, False) for step in self.assumed}
        options = [option for guard, option in value.options if not guard & unlikely]
        return options[0] if len(options) == 1 else UNKNOWN

    def attribute(self, flow: Flow, me: Value, name: str) -> Value:
        from hflint.libraries.transformers.tokenizers import attributes

        return attributes.read(flow, me, self, name)

    def has_attribute(self, flow: Flow, name: str) -> bool | None:
        from hflint.libraries.transformers.tokenizers import attributes

        return attributes.exists(flow, self, name)

    def set_attribute(self, flow: Flow, me: Value, name: str, value: Value) -> None:
        from hflint.libraries.transformers.tokenizers import attributes

        flow.update(me, attributes.with_attribute(flow, self, name, value, flow.assigned))

    def call(self, flow: Flow, me: Value, call: Call) -> Value:
        return Method(me, "__call__").call(flow, me, call)

    def length(self, flow: Flow, me: Value) -> Value | None:
        return TokenCount("int", tokenizer=self, counts_added=True)

    def truth(self) -> bool | None:
        return True

    def is_instance(self, name: str) -> bool | None:
        if name == "transformers.PreTrainedTokenizerBase":
            return True
        return False if name.startswith("builtins.") and name != "builtins.object" else None

    def escaped(self, flow: Flow) -> Value:
        return self.after_unknown_code()

    def after_unknown_code(self) -> Tokenizer:
        """Unknown code may add a token or a template, but is trusted to remove none."""
        return replace(
            self,
            has_pad_token=self.has_pad_token or None,
            has_mask_token=self.has_mask_token or None,
            has_chat_template=self.has_chat_template or None,
            padding_side=None,
            max_length=UNKNOWN,
            assigned=ANY_FIELDS,
            added=UNKNOWN,
        )

    def merged(self, other: Value, join: Join) -> Value | None:
        if not isinstance(other, Tokenizer):
            return None
        loaded = self.loaded if self.loaded == other.loaded else None
        return join.fieldwise(replace(self, loaded=loaded), replace(other, loaded=loaded))


@dataclass(frozen=True)
class Tokenization(Value):
    """One call of a tokenizer."""

    tokenizer: Tokenizer
    arguments: Arguments
    method: str | None = "__call__"
    text_node: ast.AST | None = None
    """The argument that gave these rows. A call with `text_target` makes two sets of them."""
    batched: bool | None = None
    """Whether it was given several texts."""
    rows: Size = ANY_SIZE
    unpadded: Size = ANY_SIZE
    """The length of a row after truncation and before padding."""
    truncated: bool | None = None
    """Whether truncation is on, even if no row is long enough to be cut."""
    limit: int | None = None
    """The length to truncate or pad to: `max_length`, or else the tokenizer's own."""
    padding: Padding | None = None
    """`longest` evens out only the rows of this one call."""
    padding_side: str | None = None
    padding_occurs: Trace | None = None
    """The assumptions under which some row gets pad tokens. None if perhaps none does."""
    padded_by: Arguments | None = None
    """A later call of `pad`. If it changed the rows, the fields on padding describe that call."""

    @property
    def last_call(self) -> Arguments:
        """The call that decided between lists and tensors."""
        return self.padded_by or self.arguments

    def merged(self, other: Value, join: Join) -> Value | None:
        return None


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
class IdOrRow(Value):
    """A member of the list for an input that may have been one text or a batch of them."""

    token: TokenId

    def attribute(self, flow: Flow, me: Value, name: str) -> Value:
        return INERT

    def merged(self, other: Value, join: Join) -> Value | None:
        token = self.token.merged(other.token, join) if isinstance(other, IdOrRow) else None
        return IdOrRow(token) if isinstance(token, TokenId) else None


@dataclass(frozen=True)
class TokenCount(Number):
    """`len(tokenizer)` or `tokenizer.vocab_size`, with the tokenizer as it was then."""

    tokenizer: Tokenizer | None = None
    counts_added: bool = False
    """`len` counts the added tokens, and `vocab_size` does not."""


@dataclass(frozen=True)
class Encoding(Dict):
    """A `BatchEncoding`."""

    source: Value | None = None
    """The `Tokenization` that made it."""

    methods: ClassVar[Methods[Any]] = ENCODING_METHODS
    classes: ClassVar[tuple[str, ...]] = (
        "transformers.BatchEncoding",
        "collections.UserDict",
        "collections.abc.Mapping",
        "collections.abc.MutableMapping",
        "typing.Mapping",
    )

    def attribute(self, flow: Flow, me: Value, name: str) -> Value:
        if self.methods.find(name):
            return Method(me, name)
        if self.fields.has(name):
            return self.fields.value(name)
        if self.has_attribute(flow, name) is False:
            return flow.fail(Misused(flow.snapshot(self), "attribute", name))
        return INERT if name in ("encodings", "is_fast", "n_sequences") else self.part(me, name)

    def has_attribute(self, flow: Flow, name: str) -> bool | None:
        if self.methods.find(name) or self.fields.has(name):
            return True
        return False if name in _TENSOR_MEMBERS else None

    def set_attribute(self, flow: Flow, me: Value, name: str, value: Value) -> None:
        """The attribute hides the key of that name, and leaves it as it is."""
        flow.escape(value)
        if name in _TENSOR_MEMBERS:
            # A state has no place for the attribute, and must not go on denying that it exists.
            flow.escape(me)
            flow.update(me, UNKNOWN)
            return
        fields = self.fields.put(name, Entry(UNKNOWN)) if self.fields.has(name) else self.fields
        flow.update(me, replace(self, fields=ANY_FIELDS if name == "data" else fields))

    def item(self, flow: Flow, me: Value, index: Value) -> Value:
        key = flow.view(index)
        is_position = isinstance(key, Const) and isinstance(key.value, int)
        if is_position or isinstance(key, Number | Slice):
            return INERT
        return super().item(flow, me, index)


def token_in(snapshot: Value) -> TokenId | None:
    """The summary of the ids within nested lists or a tensor. None if it holds anything else."""
    while isinstance(snapshot, Seq):
        snapshot = snapshot.member()
    if isinstance(snapshot, Tensor):
        snapshot = snapshot.element
    if isinstance(snapshot, IdOrRow):
        return snapshot.token
    return snapshot if isinstance(snapshot, TokenId) else None
