"""What a checkpoint's files say of its tokenizer."""

from hflint.facts import TokenizerFiles
from hflint.project.checkpoints import vocabulary
from hflint.project.checkpoints.folder import Folder
from hflint.project.checkpoints.tokenizer_defaults import ROLES, Defaults, class_defaults
from hflint.project.json_files import JsonObject, as_count, as_list, as_object, as_string

_SENTENCEPIECE_FILES = ("tokenizer.model", "spiece.model", "sentencepiece.bpe.model", "spm.model")
# transformers saves 1e30 to say that there is no limit.
_NO_LIMIT = 10**20


def read_tokenizer(folder: Folder, config: JsonObject) -> TokenizerFiles | None:
    names = ("tokenizer_config.json", *vocabulary.FILES, *_SENTENCEPIECE_FILES)
    settings = folder.json("tokenizer_config.json")
    if settings is None or not any(folder.has(name) for name in names):
        return None
    named = as_string(settings.get("tokenizer_class") or config.get("tokenizer_class"))
    class_name = named.removesuffix("Fast") if named else None
    is_custom = bool(settings.get("auto_map"))
    model_type = as_string(config.get("model_type"))
    defaults = Defaults({}, None) if is_custom else class_defaults(class_name, model_type)
    outline = vocabulary.outline(folder)
    header = outline.header or {}
    limit = as_count(settings.get("model_max_length", settings.get("max_len")))
    inputs = tuple(map(str, as_list(settings.get("model_input_names"))))
    defaults = _with_saved_padding(defaults, as_object(header.get("padding")))
    return TokenizerFiles(
        class_name=class_name,
        special_tokens=_special_tokens(folder, settings, defaults, is_custom=is_custom),
        has_chat_template=_has_chat_template(folder, settings, is_custom=is_custom),
        padding_side=as_string(settings.get("padding_side")) or defaults.padding_side,
        max_length=limit if limit and limit < _NO_LIMIT else None,
        size=_size(outline.size, vocabulary.added_tokens(folder, settings, header)),
        vocabulary=outline.fingerprint,
        input_names=inputs or None,
    )


def _size(base: int | None, added: dict[str, int] | None) -> int | None:
    if base is None or added is None:
        return None
    # Special tokens are listed as added even when they have an id within the vocabulary.
    return base + sum(index >= base for index in set(added.values()))


def _with_saved_padding(defaults: Defaults, padding: JsonObject) -> Defaults:
    """Padding saved in tokenizer.json fills gaps too, but only for some classes and versions."""
    if not padding:
        return defaults
    tokens = dict(defaults.tokens)
    if tokens.get("pad_token") is None:
        tokens.pop("pad_token", None)
    agrees = str(padding.get("direction")).lower() == defaults.padding_side
    return Defaults(tokens, defaults.padding_side if agrees else None)


def _special_tokens(
    folder: Folder, settings: JsonObject, defaults: Defaults, *, is_custom: bool
) -> dict[str, str | None]:
    stated = _stated_tokens(settings)
    legacy_map = folder.json("special_tokens_map.json")
    tokens = {**defaults.tokens, **stated}
    if "added_tokens_decoder" in settings:
        # transformers now ignores special_tokens_map.json here, but not every version does.
        for role, token in _stated_tokens(legacy_map or {}).items():
            if role not in stated and tokens.get(role) != token:
                tokens.pop(role, None)
    elif legacy_map is not None:
        tokens.update(_stated_tokens(legacy_map))
    else:
        return {role: token for role, token in stated.items() if token}
    return {role: token for role, token in tokens.items() if token or not is_custom}


def _stated_tokens(settings: JsonObject) -> dict[str, str | None]:
    tokens: dict[str, str | None] = {}
    for role in ROLES:
        if role in settings:
            value = settings[role]
            tokens[role] = as_string(value) or as_string(as_object(value).get("content"))
    return tokens


def _has_chat_template(folder: Folder, settings: JsonObject, *, is_custom: bool) -> bool | None:
    if settings.get("chat_template") or folder.has("chat_template.jinja"):
        return True
    elsewhere = ("chat_template.json", "additional_chat_templates", "tekken.json")
    if is_custom or any(folder.has(name) for name in elsewhere):
        return None
    return folder.has("chat_template.jinja")
