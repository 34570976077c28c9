"""Questions about the labels of one model call."""

import ast
from typing import NamedTuple

from hflint.flow.events import Misused
from hflint.flow.fields import ANY_FIELDS, Entry, Fields
from hflint.flow.mappings import Dict
from hflint.flow.scalars import Const, Number, Text
from hflint.flow.sequences import Seq
from hflint.flow.trace import Trace, assumptions, combine
from hflint.flow.values import Value
from hflint.libraries.arrays import Tensor, layout_of
from hflint.libraries.datasets.state import Dataset
from hflint.libraries.events import LossNeeded
from hflint.libraries.torch.events import Backward, TensorExpected
from hflint.libraries.transformers.models.events import AbsentField, ModelCalled
from hflint.libraries.transformers.models.outputs import Output
from hflint.libraries.transformers.tokenizers.state import TokenId, token_in
from hflint.source.syntax import ancestors

PER_ROW = ("sequence-classification", "image-classification", "audio-classification")
LANGUAGE_MODELS = ("causal-lm", "masked-lm", "seq2seq-lm")
LABEL_KEYS = ("label", "label_ids", "labels")
IGNORED = -100
_ROW_NUMBERS = ("id", "idx", "index")
_TOKEN_KEYS = ("input_ids", "attention_mask", "token_type_ids", "special_tokens_mask")


class Column(NamedTuple):
    name: str
    entry: Entry


def without_loss(event: object) -> ModelCalled | None:
    """The call that gave no loss, if this event is the need for that loss."""
    if isinstance(event, ModelCalled):
        return event if _lacks_any_target(event) else None
    if isinstance(event, Backward):
        return _indexed_for_a_loss(event)
    value = event.value if isinstance(event, Misused | TensorExpected) else None
    value = event.loss if isinstance(event, LossNeeded) else value
    if isinstance(value, AbsentField):
        return value.called if value.field == "loss" else None
    return value.called if isinstance(value, Output) and isinstance(event, LossNeeded) else None


def given_labels(called: ModelCalled) -> Tensor | None:
    labels = called.inputs.value("labels")
    if called.step and called.step.labels_taken_by == "label_smoothing_factor":
        labels = called.step.labels or labels
    return labels if isinstance(labels, Tensor) and called.model.framework == "pt" else None


def row_of(called: ModelCalled) -> Fields:
    row = called.feed and called.feed.row
    return row.fields if isinstance(row, Dict) else ANY_FIELDS


def label_column(called: ModelCalled) -> Column | None:
    """The one key of the dataset's rows that the labels can have come from."""
    row = row_of(called)
    found = [Column(key, entry) for key in LABEL_KEYS if row.has(key) and (entry := row.get(key))]
    return found[0] if len(found) == 1 else None


def table_node(called: ModelCalled, column: str) -> ast.AST | None:
    """The argument that hands over a `datasets.Dataset`, if this is one of its stored columns."""
    feed = called.feed
    if feed is None or not isinstance(feed.dataset, Dataset):
        return None
    return feed.dataset_node if feed.dataset.columns.has(column) else None


def tables_with(called: ModelCalled, column: str) -> list[ast.AST]:
    """`table_node`, and the Trainer's evaluation set if that has the column too."""
    table = table_node(called, column)
    if table is None or called.step is None or called.step.phase != "train":
        return [table] if table else []
    other = called.step.arguments.entry("eval_dataset")
    if other and other.node and isinstance(other.value, Dataset):
        return [table, other.node] if other.value.columns.has(column) else [table]
    return [table]


def handed_over(called: ModelCalled) -> list[ast.AST | None]:
    """Where the model is given this data: the dataset's argument for a Trainer, else the call."""
    dataset = called.feed.dataset_node if called.feed and called.step else None
    return [dataset, called.node]


def written_in_call(called: ModelCalled, parameter: str) -> ast.AST | None:
    """The argument, if the model call spells it out."""
    entry = called.inputs.get(parameter)
    if entry is None or not isinstance(called.node, ast.Call):
        return None
    arguments = [*called.node.args, *(k.value for k in called.node.keywords if k.arg)]
    return (
        entry.node if entry.node in arguments and not isinstance(entry.node, ast.Starred) else None
    )


def stand_ins(called: ModelCalled) -> list[Column]:
    """The keys that never became labels though they hold what this head takes. Likeliest first."""
    dropped = called.feed.dropped if called.feed and called.step else ANY_FIELDS
    found = [
        Column(name, entry)
        for fields, axes in ((dropped, 0), (called.inputs, 1))
        for name in fields.names
        if (entry := fields.get(name)) and name not in _TOKEN_KEYS and name != "labels"
        if called.model.accepts(name) is False and _suits(called, name, entry.value, axes)
    ]
    declared = [name.value for name in declared_names(called)]
    return sorted(
        found,
        key=lambda c: (
            c.name not in declared,
            "label" not in c.name.lower(),
            c.name.lower() in _ROW_NUMBERS,
            c.entry.key_node is None,
        ),
    )


def declared_names(called: ModelCalled) -> list[Const]:
    """The Trainer's `label_names`."""
    names = called.step.settings.view("label_names") if called.step else None
    return [n for n in names.items if isinstance(n, Const)] if isinstance(names, Seq) else []


def loop_around(called: ModelCalled) -> ast.For | None:
    above = ancestors(called.node) if called.node and called.step is None else ()
    return next((node for node in above if isinstance(node, ast.For)), None)


def data_trace(called: ModelCalled) -> Trace:
    feed = called.feed
    made = combine(feed.dataset.trace, feed.row.trace) if feed else ()
    ids = called.inputs.value("input_ids").trace
    return combine(certain(made or ids), assumptions(feed.dataset.trace) if feed else ())


def certain(trace: Trace) -> Trace:
    """For the reader only: the conclusion does not rest on what these steps assume."""
    return tuple(step for step in trace if not step.assumed)


def model_name(called: ModelCalled) -> str:
    return called.model.name or "the model"


def class_count(called: ModelCalled) -> int | None:
    count = called.model.num_labels
    return count.value if isinstance(count, Const) and type(count.value) is int else None


def has_default_head(called: ModelCalled) -> bool:
    """Whether the program says nothing of how many classes there are."""
    loaded, settings = called.model.loaded, ("num_labels", "config", "id2label")
    return loaded is not None and all(loaded.given(name) is False for name in settings)


def problem_type(called: ModelCalled) -> str | None:
    """The empty string if the model is left to work it out from the labels."""
    setting = called.model.problem_type
    return str(setting.value or "") if isinstance(setting, Const) else None


def has_decoder_inputs(called: ModelCalled) -> bool | None:
    entries = [called.inputs.get(name) for name in ("decoder_input_ids", "decoder_inputs_embeds")]
    if all(entry is None or (entry.certain and entry.value.is_none()) for entry in entries):
        return False
    return any(entry and entry.certain for entry in entries) or None


def decoder_is_stuck(called: ModelCalled) -> bool:
    """Whether the call fails unless the model makes its decoder's inputs from labels."""
    cls = called.model.cls
    needs_them = cls and called.model.encoder_decoder and cls.decoder_inputs_from_source is False
    return bool(needs_them) and has_decoder_inputs(called) is False


def _lacks_any_target(called: ModelCalled) -> bool:
    """Under a Trainer, an encoder-decoder model without labels fails before any loss is missed."""
    step, model = called.step, called.model
    if step is None or step.labels_taken_by or model.head not in ("seq2seq-lm", "base"):
        return False
    labels = called.inputs.get("labels")
    has_none = labels is None or (labels.certain and labels.value.is_none() is True)
    in_row = any(row_of(called).has(key) is not False for key in LABEL_KEYS)
    return decoder_is_stuck(called) and (model.head == "base" or (has_none and not in_row))


def _indexed_for_a_loss(event: Backward) -> ModelCalled | None:
    """`outputs[0]` is the loss only if there are labels. Else it is the logits."""
    tensor = event.tensor
    called = tensor.origin.called if isinstance(tensor.origin, Output) else tensor.origin
    if not isinstance(called, ModelCalled) or event.has_gradient is not False or not tensor.shape:
        return None
    if called.model.head == "base":
        return called if called.inputs.has("labels") else None
    is_many = any(size.low > 1 for size in tensor.shape) or called.model.head in LANGUAGE_MODELS
    names = called.model.label_names or ()
    return called if is_many and any(called.inputs.has(name) is False for name in names) else None


def _suits(called: ModelCalled, name: str, value: Value, batch_axes: int) -> bool:
    head, layout, token = called.model.head, layout_of(value), token_in(value)
    if name.lower() in LABEL_KEYS or name == "lm_labels":
        return head != "question-answering"
    rank = len(layout.shape) - batch_axes
    if head in LANGUAGE_MODELS:
        return token is not None and token.role in ("input_ids", "labels")
    if isinstance(layout.element, Text | TokenId) or not isinstance(layout.element, Number):
        return False
    if head == "token-classification":
        return rank == 1
    count, seen = class_count(called), layout.element.occurs
    if head in PER_ROW and rank == 1:
        return layout.shape[-1].exact == count and layout.element.kind == "float"
    fits = count in (None, 1) or all(0 <= number < (count or 0) for number in seen)
    return (
        head in PER_ROW
        and rank == 0
        and fits
        and layout.element.size is None
        and not name.startswith("__")
    )
