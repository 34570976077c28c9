"""What a tokenizer has to tell."""

from typing import Literal, NamedTuple

from hflint.flow.fields import Entry
from hflint.flow.sizes import Size
from hflint.libraries.arguments import Arguments
from hflint.libraries.transformers.tokenizers.state import Tokenization, Tokenizer

Refusal = Literal["container", "nothing", "member", "words", "unsplit", "batch", "unpaired"]


class InputRefused(NamedTuple):
    tokenizer: Tokenizer
    arguments: Arguments
    parameter: str
    reason: Refusal
    """`container`: no string, list or tuple. `nothing`: None. `member`: a list of something other
    than text. `words`: lists of words, not declared as such. `unsplit`: a string, declared as
    words. `batch`: several texts for one. `unpaired`: one text to go with a batch."""


class OptionRefused(NamedTuple):
    arguments: Arguments
    parameter: str
    choices: tuple[str, ...]


class PaddingAsked(NamedTuple):
    """The tokenizer needs its pad token now, whether or not a row is short."""

    tokenizer: Tokenizer
    arguments: Arguments
    by_pipeline: bool = False


class RowsStacked(NamedTuple):
    """The rows of one call become a tensor, which fails if they differ in length."""

    source: Tokenization
    width: Size
    arguments: Arguments
    """The call that asks for tensors."""


class TemplateApplied(NamedTuple):
    """The tokenizer's own chat template is needed."""

    tokenizer: Tokenizer
    arguments: Arguments


class Decoded(NamedTuple):
    tokenizer: Tokenizer
    method: Literal["decode", "batch_decode"]
    ids: Entry
    """A snapshot of the argument, and its expression."""
    arguments: Arguments
