"""A model's attributes, and the methods that move, cast, resize or split it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from hflint.flow.calls import Call
from hflint.flow.events import Misused
from hflint.flow.machine import Flow
from hflint.flow.scalars import NONE, Const, Text
from hflint.flow.trace import Step, assumptions
from hflint.flow.values import INERT, UNKNOWN, Method, Symbol, Unknown, Value
from hflint.libraries.arguments import Arguments
from hflint.libraries.dispatch import facts_of
from hflint.libraries.dtypes import dtype_of
from hflint.libraries.transformers.models.loading import allocate, describe
from hflint.libraries.transformers.models.state import METHODS, Model
from hflint.libraries.transformers.models.weights import Submodule

# Reading or calling these changes nothing that is tracked.
_READ_ONLY = frozenset(
    {"device", "dtype", "training", "hf_device_map", "main_input_name", "__class__"}
    | {"save_pretrained", "push_to_hub", "state_dict", "zero_grad"}
    | {"num_parameters", "get_memory_footprint", "print_trainable_parameters"}
    | {"get_nb_trainable_parameters", "tie_weights", "init_weights", "post_init", "buffers"}
    | {"named_buffers", "save", "save_weights", "load_weights", "is_gradient_checkpointing"}
    | {"prepare_decoder_input_ids_from_labels", "compute_transition_scores", "no_sync"}
)
# Nor does assigning to these.
_PLAIN_SETTINGS = frozenset({"is_parallelizable", "model_parallel", "seqlen", "requires_grad"})
# The names under which a model with a head holds the bare model.
_BACKBONES = frozenset(
    {"base_model", "transformer"}
    | {"bert", "distilbert", "roberta", "electra", "albert", "deberta", "mpnet"}
)
_HEAD_LAYERS = frozenset({"classifier", "score", "classification_head", "num_labels"})
# Any layer can be reached through these.
_TRAVERSALS = frozenset(
    {"modules", "named_modules", "children", "named_children", "apply", "get_submodule"}
    | {"add_module", "_modules", "__dict__", "base_model", "model"}
)
_OPTIONAL_LAYERS = ("pooler", "classifier", "score", "lm_head")
# The heads under which every encoder-decoder has these.
_ENCODER_HOLDERS = {"encoder": ("base",), "get_encoder": ("base", "seq2seq-lm")}
_CASTS = {"half": "float16", "float": "float32", "double": "float64", "bfloat16": "bfloat16"}


@dataclass(frozen=True)
class _ModelClass(Value):
    """`model.__class__`."""

    name: Value

    def attribute(self, flow: Flow, me: Value, name: str) -> Value:
        return self.name if name == "__name__" else INERT

    def call(self, flow: Flow, me: Value, call: Call) -> Value:
        return flow.call_unknown(call, inert=True)


def has_member(flow: Flow, model: Model, name: str) -> bool | None:
    """The members by which a program tells one kind of torch model from another."""
    cls = model.cls
    if cls is None or not model.is_plain:
        return None
    if name == "generate":
        # Up to transformers 4.51 every model had it.
        is_strict = facts_of(flow).at_least("transformers", "4.52")
        return cls.can_generate if is_strict else None
    if model.encoder_decoder and model.head in _ENCODER_HOLDERS.get(name, ()):
        return True
    # `input_grads` is forgotten whenever the program may have put in layers of its own.
    if model.input_grads is None or cls.module_names is None or name not in _OPTIONAL_LAYERS:
        return None
    is_cut_off = model.head == "base" and name != "pooler" and cls.can_generate is False
    return False if is_cut_off or name not in cls.module_names else None


def read(flow: Flow, me: Value, model: Model, name: str) -> Value:
    """The value of `model.name`."""
    if model.framework == "tf" and model.has_attribute(flow, name) is False:
        return flow.fail(Misused(model, "attribute", name))
    if model.methods.find(name):
        return Method(me, name)
    if name == "module":
        return model.itself(me)
    if name in ("config", "generation_config"):
        held: Value = getattr(model, name)
        return model.part(me, name) if isinstance(held, Unknown) else held
    if name == "num_labels" and isinstance(model.num_labels, Const):
        return model.num_labels
    if name == "name_or_path":
        source = flow.attribute(model.config, name)
        return source if isinstance(source, Const) else INERT
    if name == "__class__" and model.cls and model.is_plain:
        return _ModelClass(Const(model.cls.name, trace=assumptions(model.trace)))
    if name in _READ_ONLY:
        return INERT
    if name == "encoder" and (encoder := _encoder(flow, me, model)):
        return encoder
    if name in _BACKBONES and (base := _base(flow, me, model, name)):
        return base
    layers = model.cls.layer_names if model.cls and model.is_stock_torch else None
    return Submodule(owner=me, reached_by=name, is_layer=name in (layers or ()))


def assigned(flow: Flow, model: Model, name: str, value: Value) -> Value:
    """The state after `model.name = value`."""
    if name == "config":
        return replace(model, config=value)
    if name == "generation_config":
        return replace(model, generation_config=value)
    if name == "name_or_path":
        flow.set_attribute(model.config, name, value)
        return model
    if name in _PLAIN_SETTINGS:
        return model
    flow.escape(value)
    if name == "generate":
        return model.escaped(flow)
    if name in ("__class__", "loss_function") or model.methods.find(name):
        # What is modelled of the library's method does not hold for the program's own.
        return UNKNOWN
    return touched(flow, model, name)


def touched(flow: Flow, model: Model, name: str) -> Value:
    """The state after something that is not modelled was done to a part of it."""
    if name in ("config", "generation_config"):
        return model
    if name == "set_attn_implementation":
        flow.touch(model.config, "attn_implementation")
    _touch_whole(flow, model)
    if model.owner is not None and name in _TRAVERSALS:
        flow.escape(model.owner)
    model = replace(model, trainable=None, freeze=None, input_grads=None, dtype=None)
    if name in _HEAD_LAYERS or name in _TRAVERSALS:
        model = replace(model, num_labels=UNKNOWN)
    keeps_embeddings = name.startswith("get_") or name in ("lm_head", "cls", "generator_lm_head")
    return model if keeps_embeddings else replace(model, embedding_rows=UNKNOWN)


def _touch_whole(flow: Flow, part: Model) -> None:
    """A change to an encoder or a base is a change to the model that it belongs to."""
    if part.whole is not None:
        flow.touch(part.whole, "encoder")


def _base(flow: Flow, me: Value, model: Model, name: str) -> Value | None:
    """The model without its head. peft's `base_model` is something else."""
    if model.adapter is not None or model.owner is not None or model.framework != "pt":
        return None
    if model.head == "base":
        return me if name == "base_model" else None
    if model.encoder_decoder is not False or model.model_type is None:
        return None
    facts = facts_of(flow)
    loaded = facts.auto_class("AutoModel", model.model_type)
    cls = facts.model_class(loaded) if loaded else None
    return cls and _submodel(flow, me, model, describe(cls))


def _encoder(flow: Flow, me: Value, model: Model) -> Value | None:
    if not model.encoder_decoder or model.head not in ("base", "seq2seq-lm"):
        return None
    name = f"the encoder of {model.name}"
    return _submodel(flow, me, model, Model(None, name, "base", encoder_decoder=False))


def _submodel(flow: Flow, me: Value, whole: Model, part: Model) -> Value:
    step = Step(flow.node, f"This is {part.name}.")
    return allocate(
        flow,
        replace(
            part,
            framework=whole.framework,
            checkpoint=whole.checkpoint,
            config=whole.config,
            embedding_rows=UNKNOWN,
            whole=me,
            trace=(*whole.trace, step),
        ),
    )


@METHODS("can_generate")
def _can_generate(flow: Flow, me: Value, model: Model, call: Call) -> Value:
    answer = model.cls.can_generate if model.cls and model.is_stock_torch else None
    return INERT if answer is None else Const(answer, trace=assumptions(model.trace))


@METHODS("register_forward_hook", "register_forward_pre_hook")
def _add_hook(flow: Flow, me: Value, model: Model, call: Call) -> Value:
    """A hook may replace the inputs or the output."""
    flow.escape(me)
    flow.update(me, UNKNOWN)
    return flow.call_unknown(call)


@METHODS("get_encoder")
def _get_encoder(flow: Flow, me: Value, model: Model, call: Call) -> Value:
    return _encoder(flow, me, model) or model.part(me, "encoder")


@METHODS("cuda", "cpu", "xpu", "share_memory")
def _move(flow: Flow, me: Value, model: Model, call: Call) -> Value:
    return model.itself(me)


@METHODS("to", "type")
def _to(flow: Flow, me: Value, model: Model, call: Call) -> Value:
    arguments = Arguments.of(flow, call, "device", "dtype")
    first = arguments.view("device")
    if arguments.entry("dtype"):
        _cast(flow, me, model, dtype_of(arguments.view("dtype")))
    elif isinstance(first, Symbol):
        _cast(flow, me, model, dtype_of(first))
    elif first == UNKNOWN or not isinstance(first, Const | Text | Unknown):
        # It is nearly always a device. If it is a type after all, only a 16-bit one that is
        # wrongly kept could cause a finding.
        _cast(flow, me, model, model.dtype if model.dtype == "float32" else None)
    return model.itself(me)


def _caster(dtype: str) -> Callable[[Flow, Value, Model, Call], Value]:
    def cast(flow: Flow, me: Value, model: Model, call: Call) -> Value:
        _cast(flow, me, model, dtype)
        return model.itself(me)

    return cast


for _name, _dtype in _CASTS.items():
    METHODS(_name)(_caster(_dtype))


def _cast(flow: Flow, me: Value, model: Model, dtype: str | None) -> None:
    _touch_whole(flow, model)
    flow.update(me, replace(model, dtype=dtype))


@METHODS("eval")
def _eval(flow: Flow, me: Value, model: Model, call: Call) -> Value:
    flow.update(me, replace(model, training=False))
    return model.itself(me)


@METHODS("train")
def _train(flow: Flow, me: Value, model: Model, call: Call) -> Value:
    mode = Arguments.of(flow, call, "mode").flag("mode", default=True)
    flow.update(me, replace(model, training=mode))
    return model.itself(me)


@METHODS("resize_token_embeddings")
def _resize(flow: Flow, me: Value, model: Model, call: Call) -> Value:
    arguments = Arguments.of(flow, call, "new_num_tokens", "pad_to_multiple_of")
    rows = arguments.view("new_num_tokens")
    if arguments.given("pad_to_multiple_of") is not False:
        rows = UNKNOWN
    elif rows.is_none():
        return model.part(me, "get_input_embeddings")
    elif not isinstance(rows, Unknown):
        step = Step(arguments.node_of("new_num_tokens") or call.node, "The embeddings are resized.")
        rows = replace(rows, trace=(*assumptions(rows.trace), step))
    _touch_whole(flow, model)
    flow.set_attribute(model.config, "vocab_size", UNKNOWN)
    flow.update(me, replace(model, embedding_rows=rows))
    return model.part(me, "get_input_embeddings")


@METHODS("gradient_checkpointing_enable", "activation_checkpointing_enable")
def _enable_checkpointing(flow: Flow, me: Value, model: Model, call: Call) -> Value:
    arguments = Arguments.of(flow, call, "gradient_checkpointing_kwargs")
    adds_hook = facts_of(flow).at_least("transformers", "5.0")
    input_grads = model.input_grads if adds_hook is False else model.input_grads or adds_hook
    flow.update(me, replace(model, checkpointing=arguments, input_grads=input_grads))
    return NONE


@METHODS("gradient_checkpointing_disable", "activation_checkpointing_disable")
def _disable_checkpointing(flow: Flow, me: Value, model: Model, call: Call) -> Value:
    flow.update(me, replace(model, checkpointing=None))
    return NONE


@METHODS("enable_input_require_grads")
def _enable_input_grads(flow: Flow, me: Value, model: Model, call: Call) -> Value:
    flow.update(me, replace(model, input_grads=True))
    return NONE
