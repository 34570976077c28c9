"""What is known of a model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from hflint.facts import Checkpoint, ModelClass
from hflint.flow.values import UNKNOWN, Methods, Ref, Value
from hflint.libraries.arguments import Arguments

Head = Literal[
    "base",
    "causal-lm",
    "masked-lm",
    "seq2seq-lm",
    "sequence-classification",
    "token-classification",
    "question-answering",
    "multiple-choice",
    "image-classification",
    "audio-classification",
    "ctc",
    "speech-seq2seq",
    "image-text-to-text",
    "other",
]
METHODS: Methods[Model] = Methods()


@dataclass(frozen=True)
class Model(Value):
    """A transformers model. Wrappers (peft, DataParallel, accelerate) give the same object."""

    ref: Ref | None
    """Its identity, so that a fix can name it."""
    name: str | None = None
    """Its class for messages: the concrete one if that is known, else the Auto class."""
    head: Head | None = None
    framework: Literal["pt", "tf"] | None = "pt"
    cls: ModelClass | None = None
    checkpoint: Checkpoint | None = None
    loaded: Arguments | None = None
    """The call that made it."""
    config: Value = UNKNOWN
    """A reference to its config."""
    num_labels: Value = UNKNOWN
    """The size of the head as it was built: a `Const` with its trace, or unknown."""
    encoder_decoder: bool | None = None

    mutable: ClassVar[bool] = True
    methods: ClassVar[Methods[Any]] = METHODS

    def accepts(self, parameter: str) -> bool | None:
        """Whether `forward` names this parameter. With no class known, the head may tell."""
        if self.cls and self.cls.forward and parameter not in self.cls.forward.uncertain:
            return parameter in self.cls.forward.names
        return None

    @property
    def label_names(self) -> tuple[str, ...] | None:
        """What it needs for a loss. Empty for a model that has none."""
        if self.head == "question-answering":
            return ("start_positions", "end_positions")
        if self.head in ("base", "other", None):
            return () if self.head == "base" else None
        return ("labels",)
