"""The batches of the collators that pad with a tokenizer."""

from collections.abc import Hashable
from dataclasses import replace

from hflint.flow.classes import Instance
from hflint.flow.fields import ANY_FIELDS, OPEN, Entry, Fields
from hflint.flow.machine import Flow
from hflint.flow.mappings import AnyMapping, Dict
from hflint.flow.scalars import NONE, Const, Number
from hflint.flow.sequences import Seq
from hflint.flow.sizes import Size
from hflint.flow.trace import Step, assumptions, combine
from hflint.flow.values import UNKNOWN, Value
from hflint.libraries.arrays import Tensor, layout_of
from hflint.libraries.batching.collator import IGNORED, PADDED_KEYS, Collator
from hflint.libraries.batching.events import Collated
from hflint.libraries.batching.stacking import stacked
from hflint.libraries.transformers.models.state import Model
from hflint.libraries.transformers.tokenizers.state import Encoding, Tokenizer

_WIDENING = ("max_length", "pad_to_multiple_of")


def padded_batch(flow: Flow, event: Collated, collator: Collator) -> Value:
    fields = _padded(flow, event, collator, event.fields)
    if fields is None:
        return UNKNOWN
    for key in ("label", "label_ids"):
        if key in fields and (entry := fields.get(key)):
            labels = _noted(entry.value, event, flow, f"renames `{key}` to `labels`")
            renamed = Fields({"labels": entry._replace(value=labels)})
            fields = fields.without(key).updated(renamed)
    return _encoding(event, fields)


def token_classification_batch(flow: Flow, event: Collated, collator: Collator) -> Value:
    key = "label" if event.fields.has("label") else "labels"
    fields = _padded(flow, event, collator, event.fields.without(key))
    if fields is None:
        return UNKNOWN
    if entry := event.fields.get(key):
        ids = fields.value("input_ids")
        width = ids.shape[1] if isinstance(ids, Tensor) and ids.shape and ids.shape[1:] else None
        labels = _padded_labels(flow, event, entry.value, width)
        fields = fields.put(key, entry._replace(value=labels))
    return _encoding(event, fields)


def seq2seq_batch(flow: Flow, event: Collated, collator: Collator) -> Value:
    key = "label" if event.fields.has("label") else "labels"
    fields = _padded(flow, event, collator, event.fields.without(key))
    if fields is None:
        return UNKNOWN
    entry = event.fields.get(key)
    if entry is None or entry.value.is_none():
        is_sure = event.fields.has("label") is False or entry is not None
        return _encoding(event, fields.put("labels", Entry(NONE if is_sure else UNKNOWN)))
    labels = _padded_labels(flow, event, entry.value, None)
    fields = fields.put("labels", entry._replace(value=labels, certain=True))
    shifts = _shifts_labels(event.collator.options.value("model"))
    if shifts is False:
        return _encoding(event, fields)
    shape = labels.shape if isinstance(labels, Tensor) else None
    ids = Tensor(event.collator.framework, shape, Number("int"), "int64", False, flow.node)
    shifted = Entry(ids, event.collator.node, certain=bool(shifts))
    return _encoding(event, fields.updated(Fields({"decoder_input_ids": shifted})))


def language_modeling_batch(flow: Flow, event: Collated, collator: Collator) -> Value:
    is_bare = isinstance(event.row, Seq | Tensor)
    fields = _padded(flow, event, collator, event.fields) if not is_bare else None
    if is_bare:
        fields = Fields({"input_ids": Entry(_evened(flow, event, event.row))})
    if fields is None:
        return UNKNOWN
    ids = fields.value("input_ids")
    labels = ids if isinstance(ids, Tensor) else Tensor(event.collator.framework, dtype="int64")
    if event.collator.options.value("mlm").truth():
        labels = replace(labels, element=_with(labels.element, IGNORED))
    elif (uneven := layout_of(event.fields.value("input_ids")).shape[:1]) and uneven[0].varies:
        labels = _padding_ignored(labels, event, uneven[0])
    entry = Entry(
        _noted(labels, event, flow, "makes `labels` from `input_ids`"),
        event.collator.node,
    )
    fields = fields.without("special_tokens_mask", "offset_mapping").put("labels", entry)
    if not isinstance(event.row, Dict):
        return Dict(fields) if is_bare else AnyMapping(fields)
    return _encoding(event, fields)


def _padded(flow: Flow, event: Collated, collator: Collator, row: Fields) -> Fields | None:
    """As `tokenizer.pad`. None if it fails, or if a feature extractor may be at work."""
    is_row = not isinstance(event.row, Seq | Tensor | Instance | Const)
    if not is_row or row.has("input_ids") is False:
        return None
    by_tokenizer = _tokenizer_pads(flow, event, collator, row)
    entries: dict[Hashable, Entry] = {}
    for key, entry in row.items():
        pads = event.collator.pads(key, row)
        if isinstance(tensor := by_tokenizer.value(key), Tensor):
            value: Value = tensor
        elif pads is not False:
            value = _evened(flow, event, entry.value)
        else:
            value = stacked(flow, entry.value, event.batch_size, event.collator.framework)
        entries[key] = entry._replace(value=value)
    if "attention_mask" not in entries and "input_ids" in entries:
        mask = by_tokenizer.value("attention_mask")
        entries["attention_mask"] = Entry(mask, certain=isinstance(mask, Tensor))
    return Fields(entries, None if row.closed else OPEN)


def _tokenizer_pads(flow: Flow, event: Collated, collator: Collator, row: Fields) -> Fields:
    if not isinstance(event.collator.tokenizer, Tokenizer):
        return ANY_FIELDS
    ids = Dict(row.keeping(lambda key: key in PADDED_KEYS))
    options = {
        name: collator.options.value(name)
        for name in ("padding", "max_length", "pad_to_multiple_of", "return_tensors")
        if collator.options.has(name)
    }
    rows = Seq("list", (), ids, event.batch_size)
    padded = flow.snapshot(flow.invoke(flow.attribute(collator.tokenizer, "pad"), rows, **options))
    return padded.fields if isinstance(padded, Dict) else ANY_FIELDS


def _evened(flow: Flow, event: Collated, cell: Value) -> Value:
    tensor = stacked(flow, cell, event.batch_size, event.collator.framework)
    if not isinstance(tensor, Tensor) or tensor.shape is None or len(tensor.shape) < 2:
        return tensor
    rows, length, *inner = tensor.shape
    options = event.collator.options
    widens = any(options.value(name).is_none() is False for name in _WIDENING)
    if length.exact is None or widens:
        high = None if widens else length.high
        length = Size(length.low, high, peak=length.peak, trace=length.trace)
    return replace(tensor, shape=(rows, length, *inner))


def _padded_labels(flow: Flow, event: Collated, cell: Value, width: Size | None) -> Value:
    layout = layout_of(cell)
    if layout.is_complete and not layout.shape:
        return UNKNOWN
    tensor = _evened(flow, event, cell)
    if not isinstance(tensor, Tensor):
        return UNKNOWN
    shape = (event.batch_size, width) if width and len(layout.shape) == 1 else tensor.shape
    tensor = replace(tensor, shape=shape, dtype="int64")
    filler = event.collator.options.value("label_pad_token_id")
    is_even = bool(layout.shape) and layout.shape[0].varies is False
    if is_even or event.batch_size.high == 1 or not event.collator.is_padding:
        return tensor
    if not isinstance(filler, Const) or type(filler.value) is not int:
        return tensor
    lengths = layout.shape[0] if layout.shape else Size()
    doubt = assumptions(lengths.trace)
    if not lengths.varies:
        doubt = (
            Step(event.collator.node or flow.node, "the labels differ in length", assumed=True),
        )
    step = Step(
        event.collator.node or flow.node,
        f"{event.collator.name} pads the labels with {filler.value}.",
    )
    trace = combine(doubt, assumptions(filler.trace), (step,))
    element = _with(tensor.element, filler.value)
    return replace(tensor, element=replace(element, trace=combine(element.trace, trace)))


def _padding_ignored(labels: Tensor, event: Collated, lengths: Size) -> Tensor:
    if event.batch_size.peak < 2:
        return labels
    element = _with(labels.element, IGNORED)
    trace = combine(element.trace, assumptions(lengths.trace), event.batch_size.trace)
    return replace(labels, element=replace(element, trace=trace))


def _with(element: Value, number: int) -> Number:
    if not isinstance(element, Number):
        return Number("int", frozenset([number]))
    return replace(element, occurs=element.occurs | {number})


def _shifts_labels(model: Value) -> bool | None:
    """Whether it has `prepare_decoder_input_ids_from_labels`. A checkpoint's name has not."""
    if not isinstance(model, Model):
        return False if isinstance(model, Const) or model.is_instance("builtins.str") else None
    if model.cls and model.cls.shifts_labels is not None:
        return model.cls.shifts_labels
    return False if model.encoder_decoder is False else None


def _noted(value: Value, event: Collated, flow: Flow, what: str) -> Value:
    if not isinstance(value, Tensor):
        return value
    step = Step(event.collator.node or flow.node, f"{event.collator.name} {what}.")
    return replace(value, trace=combine(value.trace, (step,)))


def _encoding(event: Collated, fields: Fields) -> Value:
    node = event.row.node if isinstance(event.row, Dict) else None
    return Encoding(fields, node, trace=event.row.trace)
