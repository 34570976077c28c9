"""What became of each keyword that a library renamed or dropped.

Signatures tell whether a version has a keyword; these tables only tell what to write instead.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hflint_rules.versions._release import MODEL_LOADER


class Change(NamedTuple):
    successor: str | None = None
    """None if the keyword was dropped."""
    wrap: tuple[str, str] = ("", "")
    """The code before and after the old value."""
    switch: tuple[str, str] | None = None
    """For a flag: the code of the successor's value when it is on, and when it is off."""
    harmless: tuple[object, ...] | None = None
    """The values for which the change loses nothing. None for all of them."""
    since: str | None = None
    """The release from which the successor takes such a value."""
    none_is_default: bool = False
    """Passing None was the same as leaving it out, and is not for the successor."""
    advice: str = ""


def _entry(option: str, key: str) -> Change:
    """It became a key in another option's dict."""
    return Change(option, wrap=(f'{{"{key}": ', "}"), none_is_default=True)


def _dropped(*defaults: object, advice: str = "") -> Change:
    """It is gone, and the library now behaves as it did for these values."""
    return Change(harmless=(None, *defaults), advice=advice)


_NO_EFFECT = Change(advice="It is no longer needed.")
_HUB = {"use_auth_token": Change("token"), "resume_download": _NO_EFFECT}
_DTYPE = {"torch_dtype": Change("dtype"), "dtype": Change("torch_dtype")}
_TRAINING_ARGUMENTS = {
    "evaluation_strategy": Change("eval_strategy"),
    "eval_strategy": Change("evaluation_strategy"),
    "evaluate_during_training": Change("eval_strategy", switch=('"steps"', '"no"')),
    "warmup_ratio": Change("warmup_steps", since="5.0"),
    "no_cuda": Change("use_cpu"),
    "use_cpu": Change("no_cuda"),
    "per_gpu_train_batch_size": Change("per_device_train_batch_size", none_is_default=True),
    "per_gpu_eval_batch_size": Change("per_device_eval_batch_size", none_is_default=True),
    "group_by_length": Change("train_sampling_strategy", switch=('"group_by_length"', '"random"')),
    "train_sampling_strategy": Change(
        "group_by_length", wrap=("", ' == "group_by_length"'), harmless=()
    ),
    "adafactor": Change("optim", switch=('"adafactor"', '"adamw_torch"')),
    "include_inputs_for_metrics": Change("include_for_metrics", switch=('["inputs"]', "[]")),
    "include_tokens_per_second": Change("include_num_input_tokens_seen"),
    "push_to_hub_model_id": Change("hub_model_id"),
    "push_to_hub_token": Change("hub_token"),
    "push_to_hub_organization": _dropped(advice="Make it part of `hub_model_id`."),
    "torchdynamo": Change("torch_compile_backend"),
    "gradient_checkpointing": Change("activation_checkpointing"),
    "gradient_checkpointing_kwargs": Change("activation_checkpointing_kwargs"),
    "activation_checkpointing": Change("gradient_checkpointing"),
    "activation_checkpointing_kwargs": Change("gradient_checkpointing_kwargs"),
    "dispatch_batches": _entry("accelerator_config", "dispatch_batches"),
    "split_batches": _entry("accelerator_config", "split_batches"),
    "fsdp_min_num_params": _entry("fsdp_config", "min_num_params"),
    "fsdp_transformer_layer_cls_to_wrap": _entry("fsdp_config", "transformer_layer_cls_to_wrap"),
    "overwrite_output_dir": _NO_EFFECT,
    "use_mps_device": _NO_EFFECT,
    "fp16_opt_level": _NO_EFFECT,
    "tpu_num_cores": _NO_EFFECT,
    "logging_dir": Change(
        none_is_default=True, advice="TensorBoard's folder comes from `TENSORBOARD_LOGGING_DIR`."
    ),
    "save_safetensors": _dropped(True, advice="Checkpoints are always saved as safetensors."),
    "fp16_backend": _dropped("auto", "amp"),
    "half_precision_backend": _dropped("auto", "amp", "cuda_amp"),
    "jit_mode_eval": _dropped(False),
    "use_ipex": _dropped(False),
    "sharded_ddp": _dropped(False, ""),
    "tpu_metrics_debug": _dropped(False),
    "use_legacy_prediction_loop": _dropped(False),
    "past_index": _dropped(-1),
    "mp_parameters": _dropped(""),
    "ray_scope": _dropped("last"),
}
_ONE_LIMIT = _dropped(advice="`max_length` limits the prompt and the completion together.")

CHANGES: Mapping[str, Mapping[str, Change]] = {
    "transformers.TrainingArguments": _TRAINING_ARGUMENTS,
    "transformers.Trainer": {
        "tokenizer": Change("processing_class"),
        "processing_class": Change("tokenizer"),
    },
    "transformers.Trainer.train": {"model_path": Change("resume_from_checkpoint")},
    "transformers.DataCollatorForLanguageModeling": {"tf_experimental_compile": _NO_EFFECT},
    "transformers.AutoTokenizer.from_pretrained": {"use_auth_token": Change("token")},
    "transformers.PreTrainedModel.save_pretrained": {
        "safe_serialization": _dropped(True, advice="The weights are saved as safetensors."),
    },
    MODEL_LOADER: {
        **_HUB,
        **_DTYPE,
        "load_in_8bit": Change("quantization_config"),
        "load_in_4bit": Change("quantization_config"),
        "use_flash_attention_2": Change(
            "attn_implementation", switch=('"flash_attention_2"', "None")
        ),
    },
    "transformers.pipeline": {
        **_DTYPE,
        "use_auth_token": Change("token"),
        "framework": _dropped("pt", advice="Pipelines run on PyTorch only."),
        "grouped_entities": Change("aggregation_strategy", switch=('"simple"', '"none"')),
        "ignore_subwords": _dropped(False, advice='Use `aggregation_strategy="first"`.'),
        "return_all_scores": Change("top_k", switch=("None", "1")),
    },
    "datasets.load_dataset": {
        "use_auth_token": Change("token"),
        "ignore_verifications": Change("verification_mode", switch=('"no_checks"', "None")),
    },
    "trl.ModelConfig": _DTYPE,
    "trl.SFTConfig": {
        "max_seq_length": Change("max_length", none_is_default=True),
        "max_length": Change("max_seq_length"),
        "use_liger": Change("use_liger_kernel"),
        **dict.fromkeys(("dataset_batch_size", "num_of_sequences", "chars_per_token"), _NO_EFFECT),
    },
    "trl.SFTTrainer": dict.fromkeys(
        ("dataset_batch_size", "num_of_sequences", "chars_per_token", "infinite"), _NO_EFFECT
    ),
    "trl.DPOConfig": {
        **dict.fromkeys(("max_prompt_length", "max_completion_length"), _ONE_LIMIT),
        "max_target_length": Change("max_completion_length"),
        "label_pad_token_id": _dropped(-100),
        "use_liger_loss": Change("use_liger_kernel"),
    },
    "trl.GRPOConfig": {
        "max_prompt_length": _dropped(advice="Filter out long prompts beforehand."),
        "use_liger_loss": Change("use_liger_kernel"),
    },
}


def change_of(families: Sequence[str], keyword: str) -> Change | None:
    found = (CHANGES.get(family, {}).get(keyword) for family in families)
    return next((change for change in found if change is not None), None)
