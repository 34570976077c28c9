"""Edits that make the rows of a batch equally long."""

from collections.abc import Iterator

from hflint.edits.intents import Intent, SetKeyword
from hflint.flow.sequences import Seq
from hflint.libraries.arrays import layout_of
from hflint.libraries.batching.events import Collated
from hflint.libraries.batching.feed import Feed
from hflint.libraries.transformers.tokenizers.state import TokenId, Tokenization
from hflint.rule import Names, Remedy
from hflint_rules.batches._feeds import collator_given, model_of, pad_token_set, tokenization_of


def padding_collator(event: Collated, feed: Feed, names: Names) -> Iterator[Remedy]:
    """The library's collator that pads everything that is ragged in these rows."""
    source = tokenization_of(event.fields.value("input_ids"))
    tokenizer = source.tokenizer if source else event.collator.tokenizer
    if event.collator.is_padding:
        tokenizer = event.collator.tokenizer
    yield from collator_given(feed, tokenizer, _collator_class(event, feed), names)


def padded_by_tokenizer(
    sources: list[Tokenization], names: Names, *, whole: bool
) -> Iterator[Remedy]:
    """With `whole`, one call sees all the rows, so it can pad to the longest."""
    intents: list[Intent] = []
    whole = whole and all(isinstance(source.arguments.view("text"), Seq) for source in sources)
    padding = "True" if whole else '"max_length"'
    for source in {source.arguments.node: source for source in sources}.values():
        call = source.arguments.node
        name = call and names.of(source.tokenizer.ref, call)
        if call is None or (name is None and source.tokenizer.has_pad_token is False):
            return
        if not intents:
            intents += pad_token_set(source.tokenizer, name or "", call)
        intents.append(SetKeyword(call, "padding", padding))
        if not whole and not source.arguments.flag("truncation"):
            intents.append(SetKeyword(call, "truncation", "True"))
    if intents:
        yield Remedy(f"Tokenize with `padding={padding}`", intents)


def _collator_class(event: Collated, feed: Feed) -> str:
    labels = next((cell for cell, _ in event.ragged() if cell.key in ("label", "labels")), None)
    if labels is None:
        return "DataCollatorWithPadding"
    model = model_of(feed)
    if model and model.head:
        is_tagging = model.head == "token-classification"
    else:
        is_tagging = not isinstance(layout_of(labels.entry.value).element, TokenId)
    return "DataCollatorForTokenClassification" if is_tagging else "DataCollatorForSeq2Seq"
