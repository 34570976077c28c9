"""The ids that reach a model have one axis too few, or one too many.

Models take `input_ids` of shape (batch, length), even for one text. `torch.tensor(ids)` of a single
row and `ids[0]` have no batch axis.

`return_tensors="pt"` gives one text a batch axis of its own. In an unbatched `map` or in a
`__getitem__` that is one too many, because the collator adds another: the batch then has the shape
(batch, 1, length).

```text error
ValueError: not enough values to unpack (expected 2, got 1)
```

```text error
ValueError: too many values to unpack (expected 2)
```

## Example

```python
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained("distilgpt2")
model = AutoModelForCausalLM.from_pretrained("distilgpt2")
ids = torch.tensor(tokenizer.encode("The tide comes in at"))
print(model.generate(ids, max_new_tokens=2))  # <-
```

```text error
IndexError: tuple index out of range
```

```diff
-print(model.generate(ids, max_new_tokens=2))
+print(model.generate(ids.unsqueeze(0), max_new_tokens=2))
```
"""

from collections.abc import Iterator

from hflint.facts import Facts
from hflint.flow.trace import Step, Trace, assumption, combine
from hflint.libraries.arrays import Tensor
from hflint.libraries.transformers.generation.events import Generated
from hflint.libraries.transformers.models.events import ModelCalled
from hflint.libraries.transformers.models.heads import TEXT_HEADS
from hflint.libraries.transformers.tokenizers.state import token_in
from hflint.rule import Report, Rule, Site
from hflint_rules._wording import quoted, sentence
from hflint_rules.models import _calls
from hflint_rules.models import _missing_batch_dimension_fixes as fixes

rule = Rule("missing-batch-dimension", __doc__, order=30)

# These refuse ids with one axis and with three. Some other architectures reshape them, and run.
_NEED_TWO_AXES = frozenset(
    {"bert", "roberta", "xlm-roberta", "camembert", "electra", "albert", "deberta-v2", "bart", "t5"}
)
# These refuse ids with one axis.
_NEED_A_BATCH = _NEED_TWO_AXES | {"distilbert", "llama", "mistral", "qwen2", "qwen3"}
_CLASSIFYING = ("sequence-classification", "token-classification", "question-answering")


@rule.on(ModelCalled)
@rule.on(Generated)
def check(run: _calls.Run, site: Site) -> Iterator[Report]:
    model, entry = run.model, run.inputs.get("input_ids")
    ids = run.inputs.value("input_ids")
    if not isinstance(ids, Tensor) or ids.shape is None or ids.framework != "pt":
        return
    if model.framework != "pt" or model.remote_code is not False or model.head == "multiple-choice":
        return
    node = _calls.written_in(run.node, entry)
    subject, callee = sentence(quoted(node, "`input_ids`")), _calls.callee(run)
    shaped = (Step(ids.node, "The ids get their shape here."),) if ids.node else ()
    trace = combine(ids.trace, shaped, model.trace)
    if ids.rank == 1 and _calls.is_direct(run) and _needs_a_batch(run):
        yield Report(
            f"{subject} has one axis, but {callee} needs the shape (batch, length) even for one "
            "text, so it fails.",
            [node],
            trace,
            lambda _: fixes.add_axis(run),
        )
    elif ids.rank == 3:
        assumed = () if _needs_two_axes(run, site.facts) else _padding_breaks(run, ids)
        if assumed is None:
            return
        shape = ", ".join(_axes(ids))
        message = (
            f"{subject} has the shape ({shape}), but {callee} needs (batch, length), so it fails."
        )
        if fixes.tokenized_singly(run):
            message += ' `return_tensors="pt"` gave each row a batch axis of its own.'
        yield Report(message, [node], combine(trace, assumed), lambda _: fixes.drop_axis(run, ids))


@rule.on(ModelCalled)
def check_targets(called: ModelCalled, site: Site) -> Iterator[Report]:
    """T5 makes its decoder's input of the labels."""
    ids, labels = called.inputs.value("input_ids"), called.inputs.value("labels")
    if not isinstance(ids, Tensor) or not isinstance(labels, Tensor) or not token_in(labels):
        return
    if called.model.model_type != "t5" or called.model.head != "seq2seq-lm":
        return
    if (ids.rank, labels.rank) != (2, 1) or called.inputs.get("decoder_input_ids"):
        return
    if labels.framework == "pt" and _calls.is_direct(called):
        node = _calls.written_in(called.node, called.inputs.get("labels"))
        yield Report(
            f"{sentence(quoted(node, '`labels`'))} has one axis, but {called.model.name} needs "
            "labels of the shape (batch, length), so it fails.",
            [node],
            combine(labels.trace, called.model.trace),
            lambda _: fixes.add_axis(called),
        )


def _needs_a_batch(run: _calls.Run) -> bool:
    model = run.model
    if isinstance(run, Generated):
        return model.head in ("causal-lm", "seq2seq-lm")
    if model.model_type == "gpt2":
        # Its body takes any shape. So did its language model, before it sliced the logits.
        return model.head in _CLASSIFYING or bool(model.accepts("logits_to_keep"))
    return model.model_type in _NEED_A_BATCH or model.head in TEXT_HEADS - {"causal-lm"}


def _needs_two_axes(run: _calls.Run, facts: Facts) -> bool:
    model = run.model
    if isinstance(run, Generated):
        return model.model_type in ("gpt2", "t5", "qwen2")
    if model.model_type in _NEED_TWO_AXES:
        return True
    if model.model_type == "distilbert" and facts.at_least("transformers", "5.0") is False:
        return True
    # Whatever the body makes of the extra axis, the loss then fails on it.
    return model.head in _CLASSIFYING and any(map(run.inputs.has, model.label_names or ()))


def _padding_breaks(run: _calls.Run, ids: Tensor) -> Trace | None:
    """The assumption under which a third axis fails in a model that otherwise carries it along.

    It does so once the mask hides a token. None if there is no sign of that.
    """
    mask, token = run.inputs.value("attention_mask"), token_in(ids)
    if run.model.model_type not in _NEED_A_BATCH or not isinstance(mask, Tensor) or mask.rank != 3:
        return None
    source = token and token.source
    if not source or not source.last_call.node or source.padding != "max_length":
        return None
    is_single = ids.shape is None or ids.shape[0].exact == 1
    return None if is_single else assumption(source.last_call.node, "some row is padded")


def _axes(ids: Tensor) -> list[str]:
    first, second, _ = ids.shape or ()
    if second.exact == 1:
        return ["batch", "1", "length"]
    return ["1", "batch", "length"] if first.exact == 1 else ["batch", "rows", "length"]
