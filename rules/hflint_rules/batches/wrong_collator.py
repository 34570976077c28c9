"""The collator does not suit the rows, the tokenizer or the task.

- `DataCollatorWithPadding` and `DataCollatorForLanguageModeling` pad the inputs but not `labels`.
  The first is what a `Trainer` or `Seq2SeqTrainer` uses when it is only given a tokenizer. Labels
  that differ in length need `DataCollatorForSeq2Seq` or `DataCollatorForTokenClassification`.
- Those two need a list of labels in each row, not one class.
- `DataCollatorForLanguageModeling` masks tokens unless it is given `mlm=False`, and the tokenizers
  of GPT-2, Llama and T5 have no mask token. A masked language model, though, learns nothing
  with `mlm=False`.
- It also replaces `labels` with a copy of `input_ids`, so a prompt that was masked with -100 is
  trained on after all, and a classifier gets tokens for labels.
- A collator's class, or a tokenizer, is not a collator. Nor can a collator pad with a model or a
  checkpoint's name in place of its tokenizer.

```text error
ValueError: This tokenizer does not have a mask token which is necessary
```

## Example

```python
from datasets import Dataset
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer
from transformers import Trainer, TrainingArguments

tokenizer = AutoTokenizer.from_pretrained("t5-small")
model = AutoModelForSeq2SeqLM.from_pretrained("t5-small")
pairs = Dataset.from_dict({"en": ["Yes", "It opens at nine"], "de": ["Ja", "Es öffnet um neun"]})
pairs = pairs.map(lambda row: tokenizer(row["en"], text_target=row["de"]))

args = TrainingArguments("out", max_steps=1, save_strategy="no", report_to="none")
trainer = Trainer(  # <-
    model,
    args,
    train_dataset=pairs,
    processing_class=tokenizer,
)
trainer.train()
```

```text error
ValueError: Unable to create tensor, you should probably activate truncation and/or padding
```

```diff
-from transformers import Trainer, TrainingArguments
+from transformers import DataCollatorForSeq2Seq, Trainer, TrainingArguments
+    data_collator=DataCollatorForSeq2Seq(tokenizer, model=model),
```
"""

from collections.abc import Iterator

from hflint.edits.intents import SetKeyword
from hflint.flow.scalars import Number, Text, widened
from hflint.flow.trace import Trace, combine
from hflint.flow.values import Value
from hflint.libraries.arrays import layout_of
from hflint.libraries.batching.collator import IGNORED, LABEL_KEYS
from hflint.libraries.batching.events import Collated, CollatorMade, NotACollator
from hflint.libraries.transformers.models.state import Model
from hflint.libraries.transformers.tokenizers.state import TokenId, Tokenizer
from hflint.rule import Remedy, Report, Rule, Site
from hflint_rules._wording import quoted
from hflint_rules.batches import _wrong_collator_fixes as fixes
from hflint_rules.batches._feeds import call_of, dataset_name, handed_over, model_of

rule = Rule("wrong-collator", __doc__, order=46)


@rule.on(Collated)
def unsuited_to_the_labels(event: Collated, site: Site) -> Iterator[Report]:
    if problem := _ragged_labels(event) or _single_labels(event):
        message, trace = problem
        yield _report(event, message, trace)
    elif event.collator.kind == "language-modeling" and not event.ragged() and not event.texts():
        yield from list(_overwritten_labels(event)) or _nothing_masked(event)


@rule.on(Collated)
def no_tokenizer(event: Collated, site: Site) -> Iterator[Report]:
    collator, entry = event.collator, event.collator.options.get("tokenizer")
    if entry is None or not isinstance(widened(entry.value), Text | Model):
        return
    given, node = entry.value, entry.node
    yield Report(
        f"{collator.name} pads with a tokenizer, but {quoted(node, 'its `tokenizer`')} is a "
        f"{'model' if isinstance(given, Model) else 'string'}, so it raises AttributeError.",
        at=[node],
        trace=collator.trace,
        fixes=lambda names: fixes.pass_the_tokenizer(event, node, names),
        explains=[collator.node] if collator.node else [],
    )


@rule.on(CollatorMade)
def no_mask_token(event: CollatorMade, site: Site) -> Iterator[Report]:
    collator, tokenizer = event.collator, event.collator.tokenizer
    masks = collator.options.value("mlm")
    if not (masks.truth() and isinstance(tokenizer, Tokenizer) and collator.made):
        return
    if tokenizer.has_mask_token is False:
        how = "`mlm=True`" if collator.made.given("mlm") else "its default `mlm=True`"
        name = quoted(collator.made.node_of("tokenizer"), "this tokenizer")
        yield Report(
            f"With {how} DataCollatorForLanguageModeling masks tokens, but {name} has no mask "
            "token, so making the collator raises ValueError.",
            trace=combine(tokenizer.trace, masks.trace),
            fixes=lambda _: [Remedy("Pass `mlm=False`", [SetKeyword(site.node, "mlm", "False")])],
        )


@rule.on(NotACollator)
def not_a_collator(event: NotACollator, site: Site) -> Iterator[Report]:
    feed = event.feed
    name = quoted(feed.collator_node, f"`{feed.collator_keyword}`")
    if isinstance(feed.collator, Tokenizer):
        message = f"{name} is a tokenizer, not a collator, so it fails on the first list of rows."
    else:
        message = f"{name} is a class, not an instance, so calling it on the rows makes no batch."
    yield Report(
        message, at=[feed.collator_node], fixes=lambda names: fixes.make_a_collator(feed, names)
    )


def _ragged_labels(event: Collated) -> tuple[str, Trace] | None:
    for cell, size in event.ragged() if event.collator.is_padding else ():
        if cell.key in (*LABEL_KEYS, "label_ids", "decoder_input_ids"):
            return (
                f"`{cell.key}` differs in length between the rows of {dataset_name(event.feed)}, "
                f"and {_name(event)} pads only the inputs, so it cannot make a batch.",
                combine(size.trace, event.batch_size.trace),
            )
    return None


def _single_labels(event: Collated) -> tuple[str, Trace] | None:
    if cell := event.single_label():
        return (
            f"{event.collator.name} pads a list of labels for each row, but `{cell.key}` in "
            f"{dataset_name(event.feed)} is one number, so it raises TypeError.",
            cell.entry.value.trace,
        )
    return None


def _overwritten_labels(event: Collated) -> Iterator[Report]:
    model = model_of(event.direct_feed)
    own = next((cell for cell in event.cells() if cell.key in LABEL_KEYS), None)
    if own is None:
        return
    layout = layout_of(own.entry.value)
    if model and model.head == "sequence-classification":
        message = (
            f"{event.collator.name} makes `labels` from `input_ids`, but {model.name} needs the "
            f"class in `{own.key}`, so the loss fails."
        )
        yield _report(event, message, model.trace)
    elif own.key == "labels" and event.collator.options.value("mlm").truth() is False:
        inputs = layout_of(event.fields.value("input_ids")).element
        if _are_targets(layout.element, inputs) or _masks_a_prompt(own.entry.value):
            message = (
                f"{event.collator.name} replaces the `labels` of {dataset_name(event.feed)} with "
                "a copy of `input_ids`, so the model is trained on the wrong tokens."
            )
            yield _report(event, message, layout.trace)._replace(severity="warning")


def _nothing_masked(event: Collated) -> Iterator[Report]:
    model = model_of(event.direct_feed)
    masks, call = event.collator.options.value("mlm"), event.collator.node
    if model is None or call is None or event.step is None or event.step.phase != "train":
        return
    if (model.head, masks.truth()) != ("masked-lm", False):
        return
    yield Report(
        f"With `mlm=False` no token is masked, so {model.name}, which sees the whole text, only "
        "learns to copy it.",
        at=[call],
        trace=combine(model.trace, masks.trace),
        fixes=lambda _: [Remedy("Pass `mlm=True`", [SetKeyword(call, "mlm", "True")])],
        severity="warning",
    )


def _masks_a_prompt(labels: Value) -> bool:
    """In rows of one length -100 may only mask the padding, which the collator does too."""
    layout = layout_of(labels)
    is_unpadded = any(size.varies for size in layout.shape)
    return is_unpadded and isinstance(layout.element, Number) and IGNORED in layout.element.occurs


def _are_targets(labels: Value, inputs: Value) -> bool:
    """Whether the labels are the tokens of another text than the input."""
    if not (isinstance(labels, TokenId) and isinstance(inputs, TokenId)):
        return False
    if labels.source is None or inputs.source is None:
        return False
    target = labels.source.arguments.view("text_target" if labels.role == "labels" else "text")
    texts = [layout_of(text).element for text in (target, inputs.source.arguments.view("text"))]
    return all(isinstance(text, Text) for text in texts) and texts[0] != texts[1]


def _report(event: Collated, message: str, trace: Trace) -> Report:
    return Report(
        message,
        at=[call_of(event.direct_feed)],
        trace=combine(trace, event.collator.trace, handed_over(event.feed)),
        fixes=lambda names: fixes.suit_the_labels(event, names),
    )


def _name(event: Collated) -> str:
    return f"{event.collator.name}{', the default with a tokenizer,' if event.is_default else ''}"
