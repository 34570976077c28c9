"""What config.json and generation_config.json say of a model."""

from hflint.facts import Checkpoint, Scalar
from hflint.project.checkpoints.folder import Folder
from hflint.project.json_files import JsonObject, as_count, as_list, as_object, as_string

# Architectures that look positions up in a table of fixed size, and so fail beyond it.
_FIXED_POSITIONS = frozenset(
    {"albert", "bart", "bert", "biogpt", "convbert", "deberta", "deberta-v2", "distilbert"}
    | {"electra", "ernie", "gpt2", "gpt_bigcode", "gpt_neo", "layoutlm", "marian", "mbart"}
    | {"megatron-bert", "mobilebert", "openai-gpt", "opt", "pegasus", "squeezebert"}
)
# These count positions from just after the pad id, which wastes the first rows.
_OFFSET_POSITIONS = frozenset({"camembert", "longformer", "mpnet", "roberta", "xlm-roberta"})
# Their config classes leave `pad_token_id` as None, where most others supply one.
_NO_DEFAULT_PAD_ID = frozenset(
    {"gpt2", "gpt_neo", "gpt_neox", "gptj", "llama", "mistral", "qwen2", "qwen3"}
)
# Their config classes do not default to two labels.
_OWN_DEFAULT_LABEL_COUNT = frozenset({"bart", "mvp"})
# Without a generation_config.json, `generate` takes these from config.json.
_GENERATION_KEYS = frozenset(
    {"bos_token_id", "decoder_start_token_id", "do_sample", "early_stopping", "eos_token_id"}
    | {"forced_bos_token_id", "forced_eos_token_id", "length_penalty", "max_length", "min_length"}
    | {"no_repeat_ngram_size", "num_beams", "num_return_sequences", "pad_token_id"}
    | {"repetition_penalty", "temperature", "top_k", "top_p"}
)


def read_model(name: str, folder: Folder, config: JsonObject) -> Checkpoint:
    """Everything but the tokenizer."""
    model_type = as_string(config.get("model_type"))
    scalars = {key: value for key, value in config.items() if isinstance(value, Scalar)}
    if model_type in _NO_DEFAULT_PAD_ID and "pad_token_id" not in config:
        scalars["pad_token_id"] = None
    remote_code = bool(config.get("auto_map"))
    text_config = as_object(config.get("text_config"))
    return Checkpoint(
        name=name,
        model_type=model_type,
        architecture=as_string(next(iter(as_list(config.get("architectures"))), None)),
        config=scalars,
        positions=None if remote_code else _positions(model_type, config),
        embedding_rows=as_count(text_config.get("vocab_size", config.get("vocab_size"))),
        num_labels=_label_count(model_type, config),
        dtype=as_string(config.get("dtype") or config.get("torch_dtype")),
        generation=_generation(folder, config),
        tokenizer=None,
        remote_code=remote_code,
    )


def _positions(model_type: str | None, config: JsonObject) -> int | None:
    rows = as_count(config.get("max_position_embeddings", config.get("n_positions")))
    is_absolute = config.get("position_embedding_type", "absolute") == "absolute"
    if rows is None or not is_absolute or not config.get("position_biased_input", True):
        return None
    if model_type in _FIXED_POSITIONS:
        return rows
    pad_id = as_count(config.get("pad_token_id", 1))
    if model_type in _OFFSET_POSITIONS and pad_id is not None and pad_id < rows:
        return rows - pad_id - 1
    return None


def _label_count(model_type: str | None, config: JsonObject) -> int | None:
    if "num_labels" in config:
        return as_count(config["num_labels"])
    if labels := as_object(config.get("id2label")):
        return len(labels)
    return None if model_type is None or model_type in _OWN_DEFAULT_LABEL_COUNT else 2


def _generation(folder: Folder, config: JsonObject) -> dict[str, Scalar] | None:
    settings = folder.json("generation_config.json")
    if settings is None:
        return None
    if not folder.has("generation_config.json"):
        if not config:
            return None
        settings = {key: value for key, value in config.items() if key in _GENERATION_KEYS}
    if stop_ids := as_list(settings.get("eos_token_id")):
        settings["eos_token_id"] = stop_ids[0]
    return {
        key: value
        for key, value in settings.items()
        if isinstance(value, Scalar) and not key.startswith(("_", "transformers_"))
    }
