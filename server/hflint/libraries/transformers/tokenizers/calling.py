"""Turning text into ids: `__call__` and its kin."""

from dataclasses import replace

from hflint.flow.calls import Call
from hflint.flow.fields import OPEN, Entry, Fields
from hflint.flow.machine import Flow
from hflint.flow.scalars import TRUE, Number, Text, widened
from hflint.flow.sequences import Seq
from hflint.flow.sizes import ANY_SIZE, Size
from hflint.flow.trace import Step
from hflint.flow.values import INERT, UNKNOWN, Value
from hflint.libraries.arguments import Arguments
from hflint.libraries.dispatch import facts_of
from hflint.libraries.events import LibraryCalled
from hflint.libraries.transformers.tokenizers import lengths
from hflint.libraries.transformers.tokenizers.encoding import converted, framework_of, with_token
from hflint.libraries.transformers.tokenizers.events import InputRefused, PaddingAsked, RowsStacked
from hflint.libraries.transformers.tokenizers.refusals import refused_input, refused_option
from hflint.libraries.transformers.tokenizers.state import (
    METHODS,
    Encoding,
    IdOrRow,
    TokenId,
    Tokenization,
    Tokenizer,
)
from hflint.libraries.transformers.tokenizers.texts import Texts, paired, read_texts

_OPTIONS = ("add_special_tokens", "padding", "truncation", "max_length", "stride")
_USUAL_INPUTS = frozenset({"input_ids", "token_type_ids", "attention_mask"})
_REQUESTED = {
    "special_tokens_mask": "return_special_tokens_mask",
    "offset_mapping": "return_offsets_mapping",
    "length": "return_length",
}
_OVERFLOW_KEYS = ("overflow_to_sample_mapping", "overflowing_tokens", "num_truncated_tokens")
# Tokenizers of tables, page layouts, markup and entities have inputs and results of their own.
_UNUSUAL_CLASSES = (
    "Tapas", "Tapex", "LayoutLMv", "LayoutXLM", "Udop", "MarkupLM", "Luke", "MLuke", "DPRReader",
    "RoCBert", "Realm", "Wav2Vec2Tokenizer",
)  # fmt: skip
_UNUSUAL_KEYWORDS = frozenset(
    {"table", "queries", "query", "boxes", "word_labels", "xpaths", "entity_spans", "questions"}
    | {"tokenizer_kwargs"}
)


def encode(
    flow: Flow, tokenizer: Tokenizer, arguments: Arguments, method: str, texts: Texts
) -> Encoding:
    """Truncate, pad and convert rows whose special tokens are already counted."""
    if refused := refused_option(arguments):
        flow.emit(refused)
    strategy = lengths.strategy_of(tokenizer, arguments)
    if strategy.padding in ("longest", "max_length"):
        flow.emit(PaddingAsked(tokenizer, arguments))
    overflows = arguments.flag("return_overflowing_tokens")
    if overflows is not False:
        is_batch = True if overflows and tokenizer.is_fast else texts.batched or None
        texts = Texts(is_batch, Size(texts.rows.low), Size(high=texts.tokens.high))
    unpadded = lengths.truncated(texts.tokens, strategy)
    width = lengths.padded(unpadded, texts.rows, strategy)._replace(key=flow.token())
    if texts.batched is False and strategy.padding in ("none", "longest"):
        width = lengths.as_estimate(flow, width, strategy)
    source = Tokenization(
        tokenizer,
        arguments,
        method,
        texts.batched,
        texts.rows,
        unpadded,
        strategy.truncates,
        strategy.padding,
        strategy.side,
        lengths.padding_occurs(flow, unpadded, texts.rows, strategy),
    )
    if framework_of(arguments) in ("pt", "tf") and texts.batched:
        flow.emit(RowsStacked(source, width, arguments))
    entries = {
        key: Entry(_column(flow, key, source, width), flow.node, certain=bool(present))
        for key, present in _keys(tokenizer, arguments).items()
        if present is not False
    }
    trace = (Step(flow.node, "The text is tokenized here."),)
    return Encoding(Fields(dict(entries.items())), flow.node, source, trace=trace)


def _announce(flow: Flow, tokenizer: Tokenizer, method: str, call: Call) -> None:
    """Let the rules on versions see the keywords."""
    if tokenizer.api and not _is_unusual(tokenizer, call):
        name = f"transformers.{tokenizer.api}.{method}"
        flow.emit(LibraryCalled(name, Arguments.of(flow, call)))


@METHODS("__call__")
def _call(flow: Flow, me: Value, tokenizer: Tokenizer, call: Call) -> Value:
    if _is_unusual(tokenizer, call):
        return Encoding(Fields({"input_ids": Entry(UNKNOWN, call.node)}, OPEN), call.node)
    _announce(flow, tokenizer, "__call__", call)
    arguments = Arguments.of(
        flow, call, "text", "text_pair", "text_target", "text_pair_target", *_OPTIONS
    )
    if tokenizer.api and (refused := refused_input(tokenizer, arguments)):
        return flow.fail(refused)
    has_targets = arguments.given("text_target")
    if arguments.given("text") is False:
        return _encode(flow, tokenizer, arguments, "__call__", "text_target", "text_pair_target")
    encoding = _encode(flow, tokenizer, arguments, "__call__")
    if has_targets is False:
        return encoding
    targets = _encode(flow, tokenizer, arguments, "__call__", "text_target", "text_pair_target")
    labels = _as_labels(targets.fields.value("input_ids"))
    is_certain = arguments.fields.has("text_target") is True
    entry = Entry(labels, arguments.node_of("text_target") or call.node, certain=is_certain)
    return replace(encoding, fields=encoding.fields.put("labels", entry))


@METHODS("encode_plus")
def _encode_plus(flow: Flow, me: Value, tokenizer: Tokenizer, call: Call) -> Value:
    return _encode_one(flow, tokenizer, call, "encode_plus") or INERT


@METHODS("encode")
def _encode_ids(flow: Flow, me: Value, tokenizer: Tokenizer, call: Call) -> Value:
    encoding = _encode_one(flow, tokenizer, call, "encode")
    return encoding.fields.value("input_ids") if encoding else INERT


@METHODS("batch_encode_plus")
def _batch_encode_plus(flow: Flow, me: Value, tokenizer: Tokenizer, call: Call) -> Value:
    if _is_unusual(tokenizer, call):
        return INERT
    _announce(flow, tokenizer, "batch_encode_plus", call)
    parameter = "batch_text_or_text_pairs"
    arguments = Arguments.of(flow, call, parameter, *_OPTIONS)
    texts = _texts(flow, tokenizer, arguments, parameter, "text_pair")
    texts = texts if texts.batched else Texts(True, ANY_SIZE, ANY_SIZE)
    return encode(flow, tokenizer, arguments, "batch_encode_plus", texts)


@METHODS("tokenize")
def _tokenize(flow: Flow, me: Value, tokenizer: Tokenizer, call: Call) -> Value:
    arguments = Arguments.of(flow, call, "text")
    texts = read_texts(flow, arguments.view("text"))
    is_plain = texts.batched is False and len(list(arguments.fields)) == 1
    return Seq("list", (), Text(), texts.tokens if is_plain else ANY_SIZE)


@METHODS("convert_tokens_to_ids")
def _to_ids(flow: Flow, me: Value, tokenizer: Tokenizer, call: Call) -> Value:
    arguments = Arguments.of(flow, call, "tokens")
    tokens = arguments.view("tokens")
    if not isinstance(tokens, Seq):
        return INERT
    source = Tokenization(
        tokenizer, arguments, "convert_tokens_to_ids", False, Size.of(1), tokens.size, False, "none"
    )
    trace = (Step(call.node, "The tokens become a list of ids here."),)
    return Seq(
        "list", (), TokenId("int", role="input_ids", source=source), tokens.size, trace=trace
    )


def _encode_one(flow: Flow, tokenizer: Tokenizer, call: Call, method: str) -> Encoding | None:
    if _is_unusual(tokenizer, call):
        return None
    _announce(flow, tokenizer, method, call)
    arguments = Arguments.of(flow, call, "text", "text_pair", *_OPTIONS)
    texts = _texts(flow, tokenizer, arguments, "text", "text_pair")
    takes_batches = facts_of(flow).at_least("transformers", "5.0")
    text = arguments.view("text")
    if texts.batched and takes_batches is False and tokenizer.is_fast and texts.rows.peak > 2:
        is_text = isinstance(text, Seq) and isinstance(widened(text.member()), Text)
        if is_text:
            flow.emit(InputRefused(tokenizer, arguments, "text", "batch"))
            return None
    if texts.batched is not False and not (texts.batched and takes_batches):
        # Hardly anyone hands `encode` a batch, which only version 5 takes.
        texts = Texts(None if isinstance(text, Seq) else False, Size.of(1), ANY_SIZE)
    return encode(flow, tokenizer, arguments, method, texts)


def _encode(
    flow: Flow,
    tokenizer: Tokenizer,
    arguments: Arguments,
    method: str,
    first: str = "text",
    second: str = "text_pair",
) -> Encoding:
    texts = _texts(flow, tokenizer, arguments, first, second)
    return encode(flow, tokenizer, arguments, method, texts)


def _texts(
    flow: Flow, tokenizer: Tokenizer, arguments: Arguments, first: str, second: str
) -> Texts:
    is_split = arguments.flag("is_split_into_words")
    texts = read_texts(flow, arguments.view(first), is_split=is_split)
    tokens = texts.tokens
    if arguments.given(second) is not False:
        pair = read_texts(flow, arguments.view(second), is_split=is_split)
        tokens = paired(tokens, pair.tokens)
        texts = pair if texts.batched is None else texts
    adds = arguments.view("add_special_tokens", TRUE)
    return texts._replace(tokens=lengths.with_special_tokens(tokens, tokenizer, adds))


def _is_unusual(tokenizer: Tokenizer, call: Call) -> bool:
    return (
        (tokenizer.name or "").startswith(_UNUSUAL_CLASSES)
        or not _USUAL_INPUTS.issuperset(tokenizer.input_names or ())
        or any(keyword in _UNUSUAL_KEYWORDS for keyword in call.keywords)
    )


def _keys(tokenizer: Tokenizer, arguments: Arguments) -> dict[str, bool | None]:
    names = tokenizer.input_names
    defaults = {
        "token_type_ids": None if names is None else "token_type_ids" in names,
        "attention_mask": names is None or "attention_mask" in names,
    }
    keys: dict[str, bool | None] = {"input_ids": True}
    for key, default in defaults.items():
        asked = arguments.view(f"return_{key}")
        keys[key] = default if asked.is_none() else asked.truth()
    keys.update({key: arguments.flag(keyword) for key, keyword in _REQUESTED.items()})
    overflows = arguments.flag("return_overflowing_tokens")
    if tokenizer.is_fast:
        return {**keys, _OVERFLOW_KEYS[0]: overflows}
    return {**keys, **dict.fromkeys(_OVERFLOW_KEYS, overflows and None)}


def _column(flow: Flow, key: str, source: Tokenization, width: Size) -> Value:
    framework = framework_of(source.arguments)
    if framework is None or key in _OVERFLOW_KEYS[1:]:
        return UNKNOWN
    trace = (Step(flow.node, "The text is tokenized here."),)
    if key in ("length", _OVERFLOW_KEYS[0]):
        numbers = Seq("list", (), Number("int"), source.rows, trace=trace)
        return converted(flow, numbers, framework) if source.batched else UNKNOWN
    token = TokenId("int", role=key, source=source)
    cell = Seq.of("tuple", [token, token]) if key == "offset_mapping" else token
    row = Seq("list", (), cell, width, trace=trace)
    if source.batched or framework != "list":
        return converted(flow, Seq("list", (), row, source.rows, trace=trace), framework)
    return (
        row if source.batched is False else Seq("list", (), IdOrRow(token), ANY_SIZE, trace=trace)
    )


def _as_labels(ids: Value) -> Value:
    return with_token(ids, lambda token: replace(token, role="labels"))
