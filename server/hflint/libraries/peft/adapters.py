"""Adding, loading and merging adapters. A `PeftModel` is the same object as the model within."""

from dataclasses import replace

from hflint.flow.calls import Call
from hflint.flow.events import Followed
from hflint.flow.machine import Flow
from hflint.flow.trace import Step, combine
from hflint.flow.values import INERT, UNKNOWN, Value
from hflint.libraries.arguments import Arguments
from hflint.libraries.peft.configs import PeftConfig
from hflint.libraries.peft.events import AdapterAdded
from hflint.libraries.registry import models, models_family
from hflint.libraries.transformers.models.config import SOURCE
from hflint.libraries.transformers.models.loading import is_unquantized, load_pretrained
from hflint.libraries.transformers.models.state import METHODS, Adapter, Freeze, Model

INNER_LAYERS = frozenset(
    {"q_proj", "k_proj", "v_proj", "o_proj", "out_proj", "gate_proj", "up_proj", "down_proj"}
    | {
        "qkv_proj",
        "gate_up_proj",
        "query_key_value",
        "dense_h_to_4h",
        "dense_4h_to_h",
        "fc1",
        "fc2",
    }
    | {"c_attn", "c_proj", "c_fc", "query", "key", "value", "query_proj", "key_proj", "value_proj"}
    | {"q_lin", "k_lin", "v_lin", "out_lin", "lin1", "lin2", "q", "k", "v", "o", "wi", "wo"}
)
"""Layers that lie within a transformer block in every architecture that has them."""
_AUTO_CLASSES = {
    "AutoPeftModel": "PreTrainedModel",
    "AutoPeftModelForFeatureExtraction": "AutoModel",
}


def add_adapter(flow: Flow, me: Value, config: Value, *, wraps: bool = True) -> None:
    model, peft = flow.view_as(me, Model), flow.view_as(config, PeftConfig)
    if model is None:
        flow.escape(me)
        return
    adapter = _adapter(flow, peft)
    if model.owner is None and model.adapter is None:
        flow.emit(AdapterAdded(model, adapter, wraps))
        flow.emit(Followed(me))
    trainable, freeze = _trainable(adapter)
    # peft, and transformers for its own adapters, see to the gradients of checkpointed layers.
    is_prepared = model.checkpointing is not None or not wraps
    input_grads = None if is_prepared else model.input_grads
    _adapt(flow, me, model, adapter, trainable, freeze, input_grads)


def _adapter(flow: Flow, peft: PeftConfig | None) -> Adapter:
    if peft is None or not isinstance(peft.settings, Arguments):
        return Adapter(flow.node)
    targets = peft.settings.strings("target_modules")
    is_inner = (
        peft.name == "LoraConfig"
        and targets is not None
        and all(t.value in INNER_LAYERS or t.value == "all-linear" for t in targets)
        and peft.settings.constant("bias", str, "none") == "none"
        and peft.settings.flag("modules_to_save") is False
        and peft.settings.flag("trainable_token_indices") is False
    )
    return Adapter(flow.node, peft.name, peft.settings, peft.adds_tokens, is_inner or None)


def _trainable(adapter: Adapter) -> tuple[bool | None, Freeze | None]:
    settings = adapter.settings
    infers = settings.flag("inference_mode") if settings else None
    if infers is False:
        return True, None
    node = settings and settings.node_of("inference_mode")
    if not (infers and settings and node and adapter.inner_layers_only):
        return None, None
    step = Step(node, "The adapter is made for inference, so it is frozen.")
    trace = combine(settings.assumed("inference_mode"), (step,))
    return False, Freeze("inference-mode", node, trace)


def _adapt(
    flow: Flow,
    me: Value,
    model: Model,
    adapter: Adapter,
    trainable: bool | None,
    freeze: Freeze | None,
    input_grads: bool | None,
) -> None:
    if model.whole is not None or model.owner is not None:
        flow.escape(model.whole or model.owner or UNKNOWN)
        trainable = None
    changed = replace(model, adapter=adapter, trainable=trainable, freeze=freeze)
    flow.update(me, replace(changed, input_grads=input_grads))


@models("peft.get_peft_model", "peft.PeftModel", "peft.PeftMixedModel")
def _get_peft_model(flow: Flow, call: Call) -> Value:
    arguments = Arguments.of(flow, call, "model", "peft_config")
    model = arguments.value("model", UNKNOWN)
    if call.subclass:
        return flow.call_unknown(call)
    add_adapter(flow, model, arguments.value("peft_config"))
    return model


@models_family("peft")
def _from_pretrained(flow: Flow, name: str, call: Call) -> Value | None:
    cls, _, method = name.removeprefix("peft.").partition(".")
    if method != "from_pretrained":
        return None
    parameters = ("adapter_name", "is_trainable")
    if cls.startswith("PeftModel"):
        arguments = Arguments.of(flow, call, "model", "model_id", *parameters)
        return _load_adapter(flow, arguments.value("model", UNKNOWN), arguments, call)
    if not cls.startswith("AutoPeftModel"):
        return None
    loader = _AUTO_CLASSES.get(cls, cls.replace("Peft", ""))
    own = call._replace(keywords=call.keywords.without("config", *parameters))
    me = load_pretrained(flow, loader, own)
    if model := flow.view_as(me, Model):
        # It fits the embeddings to the tokenizer that was saved with the adapter.
        flow.update(me, replace(model, embedding_rows=UNKNOWN))
    return _load_adapter(flow, me, Arguments.of(flow, call, SOURCE, *parameters), call)


def _load_adapter(flow: Flow, me: Value, arguments: Arguments, call: Call) -> Value:
    model = flow.view_as(me, Model)
    if model is None:
        flow.escape(me)
        return me
    trainable = arguments.flag("is_trainable")
    step = Step(call.node, "The adapter is loaded frozen, as `is_trainable` is not set.")
    freeze = Freeze(
        "loaded-adapter", call.node, combine(arguments.assumed("is_trainable"), (step,))
    )
    input_grads = None if model.checkpointing is not None else model.input_grads
    adapter = Adapter(call.node)
    _adapt(flow, me, model, adapter, trainable, None if trainable else freeze, input_grads)
    return me


@models("peft.prepare_model_for_kbit_training", "peft.prepare_model_for_int8_training")
def _prepare_for_kbit(flow: Flow, call: Call) -> Value:
    me = Arguments.of(flow, call, "model").value("model", UNKNOWN)
    model = flow.view_as(me, Model)
    if model is None or model.owner is not None or model.whole is not None:
        flow.escape(me)
        return me
    step = Step(call.node, "This freezes every parameter that the model has so far.")
    # A quantized model also gets gradient checkpointing, and a hook on its embeddings.
    is_plain = model.loaded is not None and is_unquantized(model.loaded, model.checkpoint)
    flow.update(
        me,
        replace(
            model,
            trainable=False,
            freeze=Freeze("kbit", call.node, (step,)),
            input_grads=model.input_grads if is_plain else None,
            dtype="float32" if is_plain else None,
        ),
    )
    return me


@models("peft.get_peft_model_state_dict")
def _read_weights(flow: Flow, call: Call) -> Value:
    return INERT


@models("peft.set_peft_model_state_dict")
def _write_weights(flow: Flow, call: Call) -> Value:
    me = Arguments.of(flow, call, "model").value("model", UNKNOWN)
    if model := flow.view_as(me, Model):
        flow.update(me, replace(model, reloaded=True))
    return INERT


@METHODS("add_adapter")
def _add_adapter(flow: Flow, me: Value, model: Model, call: Call) -> Value:
    first = call.get("adapter_config", 0)
    if first and model.adapter is None and flow.view_as(first.value, PeftConfig):
        add_adapter(flow, me, first.value, wraps=False)
    else:
        flow.touch(me, "add_adapter")
    return model.part(me, "add_adapter")
