"""Which fields the output of one call has, and the tensors in them."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from hflint.flow.fields import OPEN, Entry, Fields
from hflint.flow.machine import Flow
from hflint.flow.scalars import Const
from hflint.flow.sequences import Seq
from hflint.flow.sizes import ANY_SIZE, Size
from hflint.flow.trace import Step, Trace, assumptions, combine
from hflint.flow.values import INERT, Value
from hflint.libraries.arrays import Tensor
from hflint.libraries.dispatch import facts_of
from hflint.libraries.gradients import GradMode
from hflint.libraries.transformers.models import heads
from hflint.libraries.transformers.models.config import Config
from hflint.libraries.transformers.models.events import AbsentField, ModelCalled, Score
from hflint.libraries.transformers.models.outputs import NoAttentions, Output
from hflint.libraries.transformers.models.state import Adapter, Model

_ALWAYS = ("logits", "start_logits", "end_logits", "last_hidden_state", "encoder_last_hidden_state")
_CACHES = ("cache", "past_key_values", "cache_params")
_TOKEN_INPUTS = frozenset(
    {"input_ids", "attention_mask", "token_type_ids", "position_ids", "labels"}
    | {"decoder_input_ids", "decoder_attention_mask", "start_positions", "end_positions"}
)
_POOLING_ENCODERS = frozenset({"bert", "roberta", "xlm-roberta", "camembert", "albert", "mpnet"})
_FUSED_ATTENTION = frozenset(
    {"bert", "roberta", "distilbert", "gpt2", "llama", "mistral", "qwen2", "qwen3"}
)
# These give their logits in the type of their weights. Some others convert them.
_PLAIN_LOGITS = _POOLING_ENCODERS | _FUSED_ATTENTION | {"t5"}


class Presence(NamedTuple):
    present: bool | None
    trace: Trace = ()


def request_flag(field: str) -> str | None:
    """The keyword that asks for an optional field."""
    part = field.removeprefix("encoder_").removeprefix("decoder_").removeprefix("cross_")
    return f"output_{part}" if part in ("hidden_states", "attentions") else None


def result_of(flow: Flow, called: ModelCalled) -> Value:
    model = called.model
    declared = model.cls.output_fields if model.cls else None
    names = declared or heads.leading_fields(model.head)
    if model.remote_code is not False or not names or called.node is None:
        return INERT
    aliases = frozenset(_CACHES[1:] if "cache" in names else ())
    trace = combine(model.trace, (Step(called.node, f"{model.name} is called."),))
    present: dict[Hashable, Entry] = {}
    absent: dict[Hashable, Entry] = {}
    optional = () if declared or model.encoder_decoder else ("hidden_states", "attentions")
    for name in (*names, *optional):
        if name in aliases:
            continue
        presence = _presence(called, name)
        if presence.present is False:
            reasons = combine(presence.trace, trace)
            absent[name] = Entry(AbsentField(None, field=name, called=called, trace=reasons))
        else:
            # Without the class, the place of an optional field among the others is not known.
            certain = bool(presence.present) and name not in optional
            present[name] = Entry(_value(flow, called, name, trace), certain=certain)
    returns_dict = _returns_dict(called)
    output = Output(
        Fields(present, None if declared else OPEN),
        called.node,
        called,
        Fields(absent),
        _lacking(called),
        aliases,
        returns_dict.present or None,
        trace=combine(returns_dict.trace, trace),
    )
    return output.values() if returns_dict.present is False else output


def _presence(called: ModelCalled, name: str) -> Presence:
    model = called.model
    if model.head in ("other", None) and name != "last_hidden_state" and not request_flag(name):
        return Presence(None)
    if name == "loss":
        return Presence(_has_labels(called))
    if name in _ALWAYS:
        return Presence(True)
    if flag := request_flag(name):
        asked = _flag(called, flag)
        is_plain = model.head in heads.TEXT_HEADS or _is_text(called)
        if asked.present is False:
            return asked if is_plain else Presence(None)
        # Attention weights are missing under most implementations of attention.
        return asked if flag == "output_hidden_states" else Presence(None)
    if model.model_type not in _POOLING_ENCODERS | {"electra"} or model.head != "base":
        return Presence(None)
    if name in _CACHES:
        return Presence(False if model.setting("is_decoder").truth() is False else None)
    if name == "pooler_output" and model.loaded:
        return Presence(model.loaded.flag("add_pooling_layer", default=True))
    return Presence(None)


def _has_labels(called: ModelCalled) -> bool | None:
    answers = set()
    for name in called.model.label_names or ():
        entry = called.inputs.get(name)
        is_none = True if entry is None else entry.value.is_none() if entry.certain else None
        answers.add(None if is_none is None else not is_none)
    return False if False in answers else True if answers == {True} else None


def _passed(called: ModelCalled, flag: str) -> Entry | None:
    """The columns of a dataset hold no flags, though their names are not all known."""
    is_batch = called.inputs.rest != OPEN or called.feed is not None
    if flag not in called.inputs and is_batch:
        return None
    entry = called.inputs.get(flag)
    return None if entry is None or (entry.certain and entry.value.is_none()) else entry


def _flag(called: ModelCalled, flag: str) -> Presence:
    entry = _passed(called, flag)
    value = called.model.setting(flag) if entry is None else called.inputs.value(flag)
    return Presence(value.truth(), assumptions(value.trace))


def _returns_dict(called: ModelCalled) -> Presence:
    config = called.model.config
    if _passed(called, "return_dict"):
        return _flag(called, "return_dict")
    form = config.returns_dict() if isinstance(config, Config) else INERT
    return Presence(form.truth(), assumptions(form.trace))


def _is_text(called: ModelCalled) -> bool:
    names = set(called.inputs)
    is_other = names & {"pixel_values", "input_features", "input_values"}
    return bool(called.inputs.has("input_ids")) and not is_other


def _lacking(called: ModelCalled) -> frozenset[str]:
    head = called.model.head
    if head == "base":
        is_text = _is_text(called) and called.inputs.closed
        return frozenset({"loss", "logits", "start_logits", "end_logits"} if is_text else ())
    if head not in heads.TEXT_HEADS:
        return frozenset()
    others = ("logits",) if head == "question-answering" else ("start_logits", "end_logits")
    return frozenset({"last_hidden_state", "pooler_output", "sequences", *others})


def _value(flow: Flow, called: ModelCalled, name: str, trace: Trace) -> Value:
    if name == "attentions" and (reasons := _without_attention_weights(flow, called)) is not None:
        return NoAttentions("tuple", (), None, Size.of(0), called=called, trace=(*reasons, *trace))
    if name == "attentions" and _has_eager_attention(called):
        grad = _requires_grad(called)
        weights = Tensor(called.model.framework, (ANY_SIZE,) * 4, requires_grad=grad, trace=trace)
        return Seq("tuple", (), weights, Size(1), trace=trace)
    is_layers = request_flag(name) == "output_hidden_states"
    if not is_layers and name not in (*_ALWAYS, "loss", "pooler_output"):
        return INERT
    model = called.model
    tensor = Tensor(
        model.framework,
        _shape(called, name),
        Score("float", field=name),
        None if name == "loss" else _dtype(flow, called),
        _requires_grad(called),
        called.node,
        called,
        trace=trace,
    )
    return Seq("tuple", (), tensor, Size(2), trace=trace) if is_layers else tensor


def _has_eager_attention(called: ModelCalled) -> bool:
    model = called.model
    if model.model_type not in _FUSED_ATTENTION or not model.loaded or model.adapter is not None:
        return False
    is_eager = model.loaded.constant("attn_implementation", str) == "eager"
    return is_eager and bool(_flag(called, "output_attentions").present)


def _without_attention_weights(flow: Flow, called: ModelCalled) -> Trace | None:
    """From version 5 on, asking in the call no longer makes a model leave fused attention."""
    model, config = called.model, called.model.config
    if model.model_type not in _FUSED_ATTENTION or not isinstance(config, Config):
        return None
    names = ("attn_implementation", "_attn_implementation", "output_attentions")
    if any(config.changes.get(name) for name in names) or config.checkpoint is None:
        return None
    asked = _flag(called, "output_attentions")
    is_late = asked.present and not config.setting("output_attentions").truth()
    return asked.trace if is_late and facts_of(flow).at_least("transformers", "5.0") else None


def _shape(called: ModelCalled, name: str) -> tuple[Size, ...] | None:
    model = called.model
    if name == "loss":
        return () if model.framework == "pt" else None
    ids = called.inputs.value("input_ids")
    given = ids.shape if isinstance(ids, Tensor) else None
    if model.head not in heads.TEXT_HEADS and not (model.head == "base" and _is_text(called)):
        return (ANY_SIZE, _labels(model)) if model.head == "image-classification" else None
    if model.head == "multiple-choice":
        return (ANY_SIZE, ANY_SIZE) if name == "logits" else None
    if given is not None and len(given) != 2:
        return None
    rows, length = given or (ANY_SIZE, ANY_SIZE)
    keeps_length = model.adapter is None or (
        isinstance(model.adapter, Adapter) and model.adapter.adds_tokens is False
    )
    if not keeps_length or model.encoder_decoder is not False or "logits_to_keep" in called.inputs:
        length = ANY_SIZE
    if name in ("start_logits", "end_logits"):
        return (rows, length)
    if name == "pooler_output":
        return (rows, ANY_SIZE)
    if name != "logits":
        return (rows, length, ANY_SIZE)
    if model.head == "sequence-classification":
        return (rows, _labels(model))
    return (rows, length, _labels(model))


def _labels(model: Model) -> Size:
    count = model.num_labels
    return Size.of(count.value, count.trace) if isinstance(count, Const) else ANY_SIZE


def _dtype(flow: Flow, called: ModelCalled) -> str | None:
    """Any other context may be autocast, or a Trainer's step."""
    model = called.model
    if not all(isinstance(manager, GradMode) for manager in flow.contexts):
        return None
    if model.dtype == "float32":
        return model.dtype
    is_plain = model.model_type in _PLAIN_LOGITS and facts_of(flow).at_least("transformers", "4.46")
    return model.dtype if is_plain else None


def _requires_grad(called: ModelCalled) -> bool | None:
    model = called.model
    if model.framework != "pt" or called.recording is False:
        return False if model.framework else None
    if model.trainable is not False:
        return model.trainable and called.recording
    others = [entry.value for name, entry in called.inputs.items() if name not in _TOKEN_INPUTS]
    is_constant = all(
        isinstance(value, Const) or (isinstance(value, Tensor) and value.requires_grad is False)
        for value in others
    )
    is_known = called.inputs.closed or model.head in heads.TEXT_HEADS
    return False if is_constant and is_known and model.input_grads is False else None
