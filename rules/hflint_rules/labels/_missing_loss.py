"""Tracing the need for a loss back to the model call that gave none."""

from hflint.flow.events import Misused
from hflint.libraries.events import LossNeeded
from hflint.libraries.torch.events import Backward, TensorExpected
from hflint.libraries.transformers.models.events import AbsentField, ModelCalled
from hflint.libraries.transformers.models.heads import LANGUAGE_MODELS
from hflint.libraries.transformers.models.outputs import Output
from hflint_rules.labels import _batch


def call_without_loss(event: object) -> ModelCalled | None:
    """The call that gave no loss, if this event is the failure that follows from that."""
    match event:
        case ModelCalled() if _fails_for_want_of_labels(event):
            return event
        case Backward():
            return _call_indexed_for_a_loss(event)
        case LossNeeded(loss=Output() as output):
            return output.called
        case LossNeeded(loss=value) | Misused(value=value) | TensorExpected(value=value):
            if isinstance(value, AbsentField) and value.field == "loss":
                return value.called
    return None


def has_decoder_inputs(called: ModelCalled) -> bool | None:
    entries = [called.inputs.get(name) for name in ("decoder_input_ids", "decoder_inputs_embeds")]
    if all(entry is None or (entry.certain and entry.value.is_none()) for entry in entries):
        return False
    return any(entry and entry.certain for entry in entries) or None


def decoder_lacks_inputs(called: ModelCalled) -> bool:
    """Whether the call fails unless the model makes its decoder's inputs from labels."""
    cls = called.model.cls
    needs_them = cls and called.model.encoder_decoder and cls.decoder_inputs_from_source is False
    return bool(needs_them) and has_decoder_inputs(called) is False


def _fails_for_want_of_labels(called: ModelCalled) -> bool:
    """Under a Trainer, an encoder-decoder model without labels fails before any loss is missed."""
    step, head = called.step, called.model.head
    if step is None or step.labels_taken_by or head not in ("seq2seq-lm", "base"):
        return False
    if not decoder_lacks_inputs(called):
        return False
    if head == "base":
        return True
    labels, row = called.inputs.get("labels"), _batch.row_of(called)
    gets_none = labels is None or (labels.certain and labels.value.is_none() is True)
    return gets_none and all(row.has(key) is False for key in _batch.LABEL_COLUMNS)


def _call_indexed_for_a_loss(event: Backward) -> ModelCalled | None:
    """`outputs[0]` is the loss only if there are labels. Else it is the logits."""
    tensor = event.tensor
    called = tensor.origin.called if isinstance(tensor.origin, Output) else tensor.origin
    if not isinstance(called, ModelCalled) or event.has_gradient is not False or not tensor.shape:
        return None
    head = called.model.head
    if head == "base":
        return called if called.inputs.has("labels") else None
    has_many_numbers = any(size.low > 1 for size in tensor.shape) or head in LANGUAGE_MODELS
    lacks_labels = any(called.inputs.has(name) is False for name in called.model.label_names or ())
    return called if has_many_numbers and lacks_labels else None
