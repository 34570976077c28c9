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
from hflint.flow.trace import assumptions, combine
from hflint.libraries.arrays import Tensor
from hflint.libraries.batching.collator import Collator
from hflint.libraries.events import LossNeeded
from hflint.libraries.torch.events import Backward
from hflint.libraries.torch.ignored import AllIgnored
from hflint.libraries.transformers.models.events import ModelCalled, Score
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
    places = [fixes.made_at(called), *_batch.handed_over(called)]
    trace = combine(_batch.certain(labels.trace), _batch.certain(called.model.trace))
    if head in _batch.LANGUAGE_MODELS and role in _MASKS:
        yield Report(
            f"The labels are `{role}`, so {model} learns to predict 0 and 1 instead of the text.",
            places,
            trace,
            lambda names: fixes.from_input_ids(called, labels),
            "warning",
        )
    elif head in _batch.PER_ROW and role and labels.rank == 2:
        yield Report(
            f"The labels are `{role}`, one for each token, but {model} needs one class for each "
            "row, so the loss fails.",
            places,
            trace,
            lambda names: fixes.keep_the_classes(called),
        )
    elif head in _batch.PER_ROW and _follows_the_tokens(called, labels):
        yield Report(
            f"The labels are one for each token, but {model} needs one class for each row, so the "
            "loss fails.",
            _batch.handed_over(called),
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
            _batch.handed_over(called),
            combine(trace, *(assumptions(size.trace) for size in sizes)),
            lambda names: load_head_for_labels(called, site.facts) if labels.rank == 1 else (),
        )


@rule.on(ModelCalled)
@rule.on(Backward)
def check_ignored(event: ModelCalled | Backward, site: Site) -> Iterator[Report]:
    """Dummy labels do no harm unless the model is trained on them."""
    called = event.tensor.origin if isinstance(event, Backward) else event
    if not isinstance(called, ModelCalled) or not (labels := _batch.given_labels(called)):
        return
    is_trained = called is not event or (called.step is not None and called.step.phase == "train")
    if is_trained and _is_all_ignored(called):
        yield _learns_nothing(called, labels)


@rule.on(Backward)
@rule.on(LossNeeded)
def check_filled(event: Backward | LossNeeded, site: Site) -> Iterator[Report]:
    loss = event.tensor if isinstance(event, Backward) else event.loss
    if not isinstance(loss, Tensor) or not isinstance(called := loss.origin, ModelCalled):
        return
    is_own_loss = isinstance(loss.element, Score) and loss.element.field == "loss"
    if is_own_loss and isinstance(labels := _batch.given_labels(called), AllIgnored):
        yield _learns_nothing(called, labels)


def _learns_nothing(called: ModelCalled, labels: Tensor) -> Report:
    return Report(
        f"Every label is {_batch.IGNORED}, so the loss is NaN and "
        f"{_batch.model_name(called)} learns nothing.",
        [fixes.made_at(called), *_batch.handed_over(called)],
        _batch.certain(labels.trace),
        severity="warning",
    )


def _follows_the_tokens(called: ModelCalled, labels: Tensor) -> bool:
    collator = called.feed and called.feed.collator
    is_aligned = isinstance(collator, Collator) and collator.kind == "token-classification"
    return is_aligned and labels.rank == 2


def _scores_every_token(called: ModelCalled) -> bool:
    is_cut_short = any(called.inputs.has(name) for name in _LAST_LOGITS_ONLY)
    return called.model.head in _PER_TOKEN and not is_cut_short


def _misfit(labels: Tensor, ids: Tensor) -> str | None:
    if not labels.shape or not ids.shape or ids.rank != 2:
        return None
    rows, length = ids.shape
    if labels.rank == 1:
        # One row of tokens may be given its labels without a batch axis.
        is_per_row = labels.shape[0] == rows or (
            rows.exact is not None and labels.shape[0].exact == rows.exact
        )
        return (
            "are one number for each row"
            if is_per_row and not isinstance(labels.element, TokenId)
            else None
        )
    width = labels.shape[-1]
    if labels.rank == 2 and any(
        a.high is not None and a.high < b.low for a, b in ((width, length), (length, width))
    ):
        return "are not as long as `input_ids`"
    own, other = ids.element, labels.element
    if (
        not isinstance(own, TokenId)
        or not isinstance(other, TokenId)
        or not own.source
        or not other.source
    ):
        return None
    is_other_text = other.role == "labels" or own.source.arguments.view(
        "text"
    ) != other.source.arguments.view("text")
    is_as_made = all(
        t.source and t.source.padding in ("none", "longest") and t.source.unpadded.exact is None
        for t in (own, other)
    )
    is_untouched = width.key is not None and length.key is not None and width.key != length.key
    return (
        "are the tokens of another text" if is_other_text and is_as_made and is_untouched else None
    )


def _is_all_ignored(called: ModelCalled) -> bool:
    column = _batch.label_column(called)
    collator = called.feed and called.feed.collator
    if column is None or not isinstance(collator, Collator) or collator.kind == "language-modeling":
        return False
    cell = column.entry.value
    cell = cell.member() if isinstance(cell, Seq) else cell
    return isinstance(cell, Const) and cell.value == _batch.IGNORED
