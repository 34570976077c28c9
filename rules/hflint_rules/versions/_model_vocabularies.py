"""The keywords that a model understands when it is loaded, called and asked to generate."""

from hflint.facts import Facts
from hflint.libraries.transformers.models.state import Model
from hflint_rules.versions._release import MODEL_LOADER
from hflint_rules.versions._vocabularies import (
    DISTILBERT,
    FORWARD,
    GENERATING,
    LOADING,
    NOT_FOR_GENERATE,
    Vocabulary,
    config_names,
    generation_names,
    names_of,
)

TEXT_HEADS = ("causal-lm", "seq2seq-lm")
_USUAL_INPUTS = frozenset(
    {"input_ids", "attention_mask", "token_type_ids", "position_ids", "inputs_embeds", "labels"}
    | {"decoder_input_ids", "decoder_attention_mask", "past_key_values", "use_cache"}
    | {"output_hidden_states", "output_attentions", "return_dict"}
)
_OLD_LOADER_OPTIONS = frozenset(
    {"torch_dtype", "low_cpu_mem_usage", "load_in_8bit", "load_in_4bit", "use_auth_token"}
)


def loading(model: Model, facts: Facts) -> Vocabulary | None:
    """What is left after the loader and the config took theirs goes to the constructor."""
    if model.remote_code is not False:
        return None
    loaders = (MODEL_LOADER, "transformers.AutoModel.from_pretrained")
    known = names_of(facts, *loaders) | config_names(facts) | _OLD_LOADER_OPTIONS
    known |= declared_settings(model, facts)
    if model.checkpoint:
        known |= {*model.checkpoint.config}
    # Another checkpoint's config.json may hold any of these words.
    confusions = LOADING if model.checkpoint else {"device": LOADING["device"]}
    if model.checkpoint and model.model_type == "distilbert":
        confusions = {**confusions, **DISTILBERT}
    return Vocabulary("`from_pretrained`", known, confusions, "TypeError")


def generating(model: Model, facts: Facts) -> Vocabulary | None:
    if model.head not in TEXT_HEADS or model.remote_code is not False:
        return None
    known = generation_names(facts) | _USUAL_INPUTS | _parameters(model)
    if model.checkpoint and model.checkpoint.generation:
        known |= {*model.checkpoint.generation}
    confusions = GENERATING if model.owner else {**GENERATING, **NOT_FOR_GENERATE}
    return Vocabulary("`generate`", known, confusions, "ValueError")


def forward(model: Model) -> Vocabulary | None:
    signature = model.cls and model.cls.forward
    if model.framework != "pt" or model.remote_code is not False:
        return None
    if not signature:
        is_usual = model.head not in (None, "other", "base")
        return Vocabulary("the model", _USUAL_INPUTS, {}, None) if is_usual else None
    raises = "TypeError" if signature.takes_any_keyword is False else None
    known = _USUAL_INPUTS | _parameters(model)
    return Vocabulary(f"`{model.name}.forward`", known, FORWARD, raises)


def declared_settings(model: Model, facts: Facts) -> frozenset[str]:
    config = facts.auto_class("AutoConfig", model.model_type) if model.model_type else None
    return names_of(facts, f"transformers.{config}") if config else frozenset()


def _parameters(model: Model) -> set[str]:
    signature = model.cls and model.cls.forward
    return {*signature.names, *signature.uncertain} if signature else set()
