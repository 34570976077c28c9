"""What is known of a model."""

from __future__ import annotations

import ast
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, NamedTuple

from hflint.facts import Checkpoint, ModelClass
from hflint.flow.calls import Call
from hflint.flow.machine import Flow
from hflint.flow.trace import Trace
from hflint.flow.values import UNKNOWN, Methods, Ref, Value
from hflint.libraries.arguments import Arguments
from hflint.libraries.transformers.models.config import Config
from hflint.libraries.transformers.models.heads import Head, head_accepts

METHODS: Methods[Model] = Methods()
KERAS_RUNS = ("fit", "evaluate", "predict", "train_on_batch", "test_on_batch")
"""The methods by which Keras calls a model."""
ONLY_IN_KERAS = (*KERAS_RUNS, "summary", "prepare_tf_dataset")
_ONLY_IN_TORCH = ("to", "cuda", "cpu", "eval", "train", "parameters", "named_parameters")


class Freeze(NamedTuple):
    """What left a model without a trainable parameter."""

    cause: Literal["assignment", "loaded-adapter", "inference-mode", "merged", "kbit"]
    node: ast.AST
    trace: Trace


@dataclass(frozen=True)
class Adapter(Value):
    """A peft method that has been applied to a model."""

    node: ast.AST | None
    """The call that applied it."""
    method: str | None = None
    """The class of its config."""
    settings: Arguments | None = None
    """Those of its config. None for one that was loaded."""
    adds_tokens: bool | None = None
    """Whether, like prompt tuning, it makes the sequence longer."""
    inner_layers_only: bool | None = None
    """Whether, a task's head aside, all that it trains lies within the transformer blocks."""


@dataclass(frozen=True)
class Model(Value):
    """A transformers model. Wrappers (peft, DataParallel, accelerate) give the same object.

    The modules that hold its behaviour import this one, so its methods import them late.
    """

    ref: Ref | None
    """Its identity, so that a fix can name it."""
    name: str | None = None
    """Its class for messages: the concrete one if that is known, else the Auto class."""
    head: Head | None = None
    framework: Literal["pt", "tf"] | None = "pt"
    cls: ModelClass | None = None
    """Its concrete class."""
    checkpoint: Checkpoint | None = None
    loaded: Arguments | None = None
    """The call that made it."""
    config: Value = UNKNOWN
    """A reference to its config. In a snapshot, the `Config` itself: see `setting`."""
    num_labels: Value = UNKNOWN
    """The size of the head as it was built: a `Const` with its trace, or unknown."""
    encoder_decoder: bool | None = None
    generation_config: Value = UNKNOWN
    compiled: Value | None = None
    """What Keras's `compile` was told. None if it has not been called."""
    embedding_rows: Value | None = None
    """The argument of `resize_token_embeddings`. None if it has not been called."""
    dtype: str | None = None
    trainable: bool | None = None
    """Whether any parameter requires a gradient."""
    freeze: Freeze | None = None
    reloaded: bool | None = False
    """Whether other weights were loaded over those that it was made with."""
    training: bool | None = None
    """True after `train()`, False after `eval()` and after loading."""
    checkpointing: Arguments | None = None
    """The call that turned gradient checkpointing on."""
    input_grads: bool | None = False
    """Whether the output of the embeddings is made to require a gradient."""
    adapter: Value | None = None
    """An `Adapter`. None if it has none."""
    remote_code: bool | None = False
    """Its class may come from the checkpoint, so only the head's task is known."""
    owner: Value | None = None
    """The instance of the user's subclass of which this is the inherited part."""
    whole: Value | None = None
    """The model of which this is the encoder or the base."""

    mutable: ClassVar[bool] = True
    methods: ClassVar[Methods[Any]] = METHODS

    def accepts(self, parameter: str) -> bool | None:
        """Whether `forward` names this parameter. With no class known, the head may tell."""
        if self.cls and self.cls.forward:
            forward = self.cls.forward
            return None if parameter in forward.uncertain else parameter in forward.names
        usual = head_accepts(self.head, parameter)
        return usual if self.remote_code is False else usual or None

    def setting(self, name: str) -> Value:
        """In a snapshot, an attribute of the config."""
        return self.config.setting(name) if isinstance(self.config, Config) else UNKNOWN

    @property
    def problem_type(self) -> Value:
        return self.setting("problem_type")

    @property
    def model_type(self) -> str | None:
        return self.cls and self.cls.model_type

    @property
    def label_names(self) -> tuple[str, ...] | None:
        """What it needs for a loss. Empty for a model that has none."""
        if self.head == "question-answering":
            return ("start_positions", "end_positions")
        if self.head in ("base", "other", None):
            return () if self.head == "base" else None
        return ("labels",)

    @property
    def is_stock_torch(self) -> bool:
        """Whether its class is one of the library's own for torch, so nobody added methods."""
        return self.framework == "pt" and self.remote_code is False and self.owner is None

    @property
    def is_plain(self) -> bool:
        """Whether the program holds an object of `cls`, and not peft's wrapper around one."""
        return self.is_stock_torch and self.adapter is None

    @property
    def may_add_tokens(self) -> bool:
        """Whether it may have an adapter that, like prompt tuning, rewrites its inputs."""
        adapter = self.adapter
        is_plain = isinstance(adapter, Adapter) and adapter.adds_tokens is False
        return adapter is not None and not is_plain

    def itself(self, me: Value) -> Value:
        """What a method that returns `self` gives."""
        return self.owner or me

    def attribute(self, flow: Flow, me: Value, name: str) -> Value:
        from hflint.libraries.transformers.models import members

        return members.read(flow, me, self, name)

    def has_attribute(self, flow: Flow, name: str) -> bool | None:
        from hflint.libraries.transformers.models import members

        if name == "config":
            return True
        if self.framework == "tf" and self.owner is None and name in _ONLY_IN_TORCH:
            return False
        if self.is_stock_torch and name in ONLY_IN_KERAS:
            return False
        return members.has_member(flow, self, name)

    def set_attribute(self, flow: Flow, me: Value, name: str, value: Value) -> None:
        from hflint.libraries.transformers.models import members

        flow.update(me, members.assigned(flow, self, name, value))

    def call(self, flow: Flow, me: Value, call: Call) -> Value:
        from hflint.libraries.transformers.models import forward

        return forward.call_model(flow, self, call)

    def truth(self) -> bool | None:
        return True

    def is_instance(self, name: str) -> bool | None:
        """It is not of another architecture's class. peft's wrapper hides its own."""
        package, _, other = name.partition(".")
        if package != "transformers" or self.cls is None:
            return None
        if other == self.cls.name:
            return self.is_plain or None
        is_concrete = other.endswith("Model") or "For" in other
        return False if is_concrete and "PreTrained" not in other and "Auto" not in other else None

    def touched(self, flow: Flow, name: str) -> Value:
        from hflint.libraries.transformers.models import members

        return members.touched(flow, self, name)

    def escaped(self, flow: Flow) -> Value:
        for held in (self.config, self.generation_config, self.whole):
            flow.escape(held or UNKNOWN)
        return replace(
            self,
            num_labels=UNKNOWN,
            compiled=UNKNOWN,
            embedding_rows=UNKNOWN,
            dtype=None,
            trainable=None,
            freeze=None,
            training=None,
            input_grads=None,
            adapter=UNKNOWN,
        )

    def frozen(self, flow: Flow) -> Value:
        return replace(self, config=flow.snapshot(self.config))

    def thawed(self, flow: Flow) -> Value:
        if not (self.config.mutable or self.generation_config.mutable):
            return self
        config, generation = flow.settle(self.config), flow.settle(self.generation_config)
        return replace(self, config=config, generation_config=generation)
