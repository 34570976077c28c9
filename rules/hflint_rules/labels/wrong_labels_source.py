"""The labels are not what the model's head predicts.

A classifier takes one class for each row, a token classifier one for each token, and a causal or
masked language model the token ids of its own input. Labels of another shape fail in the loss.
Worse, some run: with `token_type_ids` or `attention_mask` as its labels a language model learns to
predict 0 or 1, and if all labels are -100 the loss is NaN.

```text error
ValueError: Expected input batch_size (4) to match target batch_size (96).
```

## Example

```python
from datasets import Dataset
from transformers import AutoModelForCausalLM, AutoTokenizer, default_data_collator

tokenizer = AutoTokenizer.from_pretrained("distilgpt2")
code = Dataset.from_dict({"code": ["for line in lines: print(line)"]})
code = code.map(lambda row: tokenizer(row["code"], return_token_type_ids=True))
code = code.rename_column("token_type_ids", "labels")  # <-
batch = default_data_collator([code[0]])
AutoModelForCausalLM.from_pretrained("distilgpt2")(**batch).loss.backward()
assert batch["labels"].any(), "every label is 0"
```

```text error
AssertionError: every label is 0
```

```diff
-code = code.rename_column("token_type_ids", "labels")
+code = code.map(lambda row: {"labels": row["input_ids"]}, remove_columns="token_type_ids")
```
"""

from collections.abc import Iterator

from hflint.flow.scalars import Const
from hflint.flow.sequences import Seq
from hflint.flow.sizes import Size
from hflint.flow.trace import assumptions, combine
from hflint.flow.values import Value
from hflint.libraries.arrays import Tensor
from hflint.libraries.batching.collator import IGNORED, Collator
from hflint.libraries.events import LossNeeded
from hflint.libraries.torch.events import Backward
from hflint.libraries.torch.ignored import AllIgnored
from hflint.libraries.transformers.models.events import ModelCalled, Score
from hflint.libraries.transformers.models.heads import LANGUAGE_MODELS
from hflint.libraries.transformers.tokenizers.state import TokenId
from hflint.rule import Report, Rule, Site
from hflint_rules.labels import _batch
from hflint_rules.labels import _wrong_labels_source_fixes as fixes
from hflint_rules.labels._heads import load_head_for_labels

rule = Rule("wrong-labels-source", __doc__, order=65)
_MASKS = ("token_type_ids", "attention_mask", "special_tokens_mask")
_PER_TOKEN = ("causal-lm", "masked-lm", "token-classification")
_LAST_LOGITS_ONLY = ("logits_to_keep", "num_logits_to_keep")


@rule.on(ModelCalled)
def check(called: ModelCalled, site: Site) -> Iterator[Report]:
    labels, ids = _batch.given_labels(called), called.inputs.value("input_ids")
    if labels is None:
        return
    head, model = called.model.head, _batch.model_name(called)
    role = labels.element.role if isinstance(labels.element, TokenId) else None
    places = [fixes.made_at(called), *_batch.data_places(called)]
    trace = combine(
        _batch.without_assumptions(labels.trace), _batch.without_assumptions(called.model.trace)
    )
    if head in LANGUAGE_MODELS and role in _MASKS:
        yield Report(
            f"The labels are `{role}`, so {model} learns to predict 0 and 1 instead of the text.",
            places,
            trace,
            lambda names: fixes.from_input_ids(called, labels),
            "warning",
        )
    elif head in _batch.ROW_CLASSIFIERS and role and labels.rank == 2:
        yield Report(
            f"The labels are `{role}`, one for each token, but {model} needs one class for each "
            "row, so the loss fails.",
            places,
            trace,
            lambda names: fixes.keep_the_classes(called),
        )
    elif head in _batch.ROW_CLASSIFIERS and _are_padded_as_tags(called, labels):
        yield Report(
            f"The labels are one for each token, but {model} needs one class for each row, so the "
            "loss fails.",
            _batch.data_places(called),
            trace,
            lambda names: load_head_for_labels(called, site.facts),
        )
    elif (
        _scores_every_token(called)
        and isinstance(ids, Tensor)
        and (problem := _misfit(labels, ids))
    ):
        sizes = (*(ids.shape or ())[1:], *(labels.shape or ())[1:]) if labels.rank == 2 else ()
        yield Report(
            f"The labels {problem}, but {model} needs one for each token of its input, so the "
            "loss fails.",
            _batch.data_places(called),
            combine(trace, *(assumptions(size.trace) for size in sizes)),
            lambda names: load_head_for_labels(called, site.facts) if labels.rank == 1 else (),
        )


@rule.on(ModelCalled)
@rule.on(Backward)
def check_ignored_column(event: ModelCalled | Backward, site: Site) -> Iterator[Report]:
    """Dummy labels do no harm unless the model is trained on them."""
    called = event.tensor.origin if isinstance(event, Backward) else event
    if not isinstance(called, ModelCalled) or not (labels := _batch.given_labels(called)):
        return
    is_in_training = called.step is not None and called.step.phase == "train"
    if (isinstance(event, Backward) or is_in_training) and _is_all_ignored(called):
        yield _learns_nothing(called, labels)


@rule.on(Backward)
@rule.on(LossNeeded)
def check_ignored_tensor(event: Backward | LossNeeded, site: Site) -> Iterator[Report]:
    """A tensor that was filled with -100, and never given real labels."""
    loss = event.tensor if isinstance(event, Backward) else event.loss
    if not isinstance(loss, Tensor) or not isinstance(called := loss.origin, ModelCalled):
        return
    is_own_loss = isinstance(loss.element, Score) and loss.element.field == "loss"
    if is_own_loss and isinstance(labels := _batch.given_labels(called), AllIgnored):
        yield _learns_nothing(called, labels)


def _learns_nothing(called: ModelCalled, labels: Tensor) -> Report:
    return Report(
        f"Every label is {IGNORED}, so the loss is NaN and "
        f"{_batch.model_name(called)} learns nothing.",
        [fixes.made_at(called), *_batch.data_places(called)],
        _batch.without_assumptions(labels.trace),
        severity="warning",
    )


def _are_padded_as_tags(called: ModelCalled, labels: Tensor) -> bool:
    collator = called.feed and called.feed.collator
    is_aligned = isinstance(collator, Collator) and collator.kind == "token-classification"
    return is_aligned and labels.rank == 2


def _scores_every_token(called: ModelCalled) -> bool:
    is_cut_short = any(called.inputs.has(name) for name in _LAST_LOGITS_ONLY)
    return called.model.head in _PER_TOKEN and not is_cut_short


def _misfit(labels: Tensor, ids: Tensor) -> str | None:
    """Words for why the labels are not one for each token. None if they may be."""
    if not labels.shape or not ids.shape or ids.rank != 2:
        return None
    (rows, length), width = ids.shape, labels.shape[-1]
    if labels.rank == 1:
        # One row of tokens may be given its labels without a batch axis.
        is_per_row = width == rows or (rows.exact is not None and width.exact == rows.exact)
        is_class = not isinstance(labels.element, TokenId)
        return "are one number for each row" if is_per_row and is_class else None
    if labels.rank == 2 and (_is_shorter(width, length) or _is_shorter(length, width)):
        return "are not as long as `input_ids`"
    # A size loses its key when the program pads or cuts the rows itself.
    are_unrelated = width.key is not None and length.key is not None and width.key != length.key
    if are_unrelated and _is_another_text(labels.element, ids.element):
        return "are the tokens of another text"
    return None


def _is_shorter(size: Size, other: Size) -> bool:
    return size.high is not None and size.high < other.low


def _is_another_text(label: Value, token: Value) -> bool:
    """Whether the two come from different texts, each of which keeps a length of its own."""
    if not isinstance(label, TokenId) or not isinstance(token, TokenId):
        return False
    if label.source is None or token.source is None:
        return False
    for source in (label.source, token.source):
        if source.padding not in ("none", "longest") or source.unpadded.exact is not None:
            return False
    is_same_text = label.source.arguments.view("text") == token.source.arguments.view("text")
    return label.role == "labels" or not is_same_text


def _is_all_ignored(called: ModelCalled) -> bool:
    column = _batch.label_column(called)
    collator = called.feed and called.feed.collator
    if column is None or not isinstance(collator, Collator) or collator.kind == "language-modeling":
        return False
    cell = column.entry.value
    cell = cell.member() if isinstance(cell, Seq) else cell
    return isinstance(cell, Const) and cell.value == IGNORED
