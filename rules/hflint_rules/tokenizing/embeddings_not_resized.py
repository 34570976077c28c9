"""Tokens are added to a tokenizer, and the model's embeddings have no rows for them.

A new token gets an id beyond the checkpoint's vocabulary. The model fails when that id first
reaches it, unless `model.resize_token_embeddings(len(tokenizer))` was called after the tokens were
added. `tokenizer.vocab_size` leaves the added tokens out, so resizing to it changes nothing.

Tokens that the vocabulary already has, and models with spare rows, such as T5, need no resize.

On a GPU the same mistake shows as:

```text error
CUDA error: device-side assert triggered
```

## Example

```python
from transformers import AutoModel, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained("distilbert-base-uncased")
model = AutoModel.from_pretrained("distilbert-base-uncased")
tokenizer.add_tokens(["<vessel>"])

inputs = tokenizer("<vessel> leaves at nine.", return_tensors="pt")
print(model(**inputs).last_hidden_state.shape)  # <-
```

```text error
IndexError: index out of range in self
```

```diff
+model.resize_token_embeddings(len(tokenizer))
```
"""

from collections.abc import Iterator

from hflint.flow.scalars import Const
from hflint.flow.trace import Trace, assumption, assumptions, combine
from hflint.flow.values import Value
from hflint.libraries.transformers.generation.events import Generated, PipelineRan
from hflint.libraries.transformers.models.events import ModelCalled
from hflint.libraries.transformers.models.state import Model
from hflint.libraries.transformers.tokenizers.state import (
    CHAT_METHOD,
    TokenCount,
    Tokenization,
    Tokenizer,
    token_in,
)
from hflint.libraries.transformers.tokenizers.texts import constant_texts
from hflint.libraries.transformers.tokenizers.vocabulary import ComputedTokens, added_tokens
from hflint.rule import Report, Rule, Site
from hflint_rules._wording import listing
from hflint_rules.tokenizing._embeddings_not_resized_fixes import fixes

rule = Rule("embeddings-not-resized", __doc__)

_TEXT_PARAMETERS = ("text", "text_pair", "text_target", "tokens")


@rule.on(ModelCalled)
def _in_forward(event: ModelCalled, site: Site) -> Iterator[Report]:
    for key in ("input_ids", "labels"):
        if reports := list(_check(event.model, event.inputs.value(key), site)):
            yield from reports
            return


@rule.on(PipelineRan)
@rule.on(Generated)
def _in_prompt(event: PipelineRan | Generated, site: Site) -> Iterator[Report]:
    yield from _check(event.model, event.inputs.value("input_ids"), site)


def _check(model: Model, ids: Value, site: Site) -> Iterator[Report]:
    token = token_in(ids)
    source = token and token.source
    if not source or not (added := added_tokens(source.tokenizer)):
        return
    tokenizer = source.tokenizer
    size, rows = _checkpoint_size(tokenizer), _embedding_rows(model)
    if size is None or rows is None or size + len(added) <= rows:
        return
    without_row = added[max(rows - size, 0) :]
    uses = [(new, doubt) for new in without_row if (doubt := _occurs_if(new, source)) is not None]
    if not uses:
        return
    uses = [(new, doubt) for new, doubt in uses if not doubt] or uses
    first, doubt = uses[0]
    resize = model.embedding_rows
    state = "were resized to only" if resize else "were not resized and have"
    named = [new.value for new, _ in uses if not isinstance(new, ComputedTokens)]
    tokens = listing(named) if named else "new tokens"
    yield Report(
        f"The tokenizer was given {tokens}, but the embeddings of "
        f"{model.name} {state} {rows} rows, so the model fails on the new id.",
        trace=combine(
            tokenizer.assumed,
            assumptions(model.config.trace),
            first.trace,
            doubt,
            resize.trace if resize else (),
        ),
        fixes=lambda names: fixes(model, tokenizer, added[-1].node, site, names),
        explains=[new.node for new in added if new.node],
    )


def _checkpoint_size(tokenizer: Tokenizer | None) -> int | None:
    files = tokenizer and tokenizer.checkpoint and tokenizer.checkpoint.tokenizer
    return files.size if files else None


def _embedding_rows(model: Model) -> int | None:
    resize = model.embedding_rows
    if resize is None:
        rows = model.setting("vocab_size")
        return rows.value if model.checkpoint and isinstance(rows, Const) else None
    if isinstance(resize, Const):
        return resize.value if type(resize.value) is int else None
    if not isinstance(resize, TokenCount) or not resize.tokenizer:
        return None
    size = _checkpoint_size(resize.tokenizer)
    added = added_tokens(resize.tokenizer) if resize.counts_added else ()
    return None if size is None or added is None else size + len(added)


def _occurs_if(new: Const, source: Tokenization) -> Trace | None:
    """The assumptions under which the token is among the ids. None if it is not."""
    node = source.arguments.node
    if_used = assumption(node, "the texts hold a new token") if node else None
    if isinstance(new, ComputedTokens):
        return if_used
    pad_token = source.tokenizer.assumed_option(source.tokenizer.assigned.value("pad_token"))
    is_pad = isinstance(pad_token, Const) and pad_token.value == new.value
    if is_pad and (rests_on := source.padding_occurs) is not None:
        return rests_on
    given = [source.arguments.view(name) for name in _TEXT_PARAMETERS]
    texts = [constant_texts(value) for value in given]
    if any(new.value in text for known in texts for text in known or ()):
        return combine(*(assumptions(value.trace) for value in given), _is_kept_if(source))
    if is_pad or (None not in texts and source.method != CHAT_METHOD):
        return None
    return if_used


def _is_kept_if(source: Tokenization) -> Trace:
    """The assumption that a token of the text is among the ids, if truncation may cut it off."""
    longest, node = source.unpadded.high, source.arguments.node
    fits = longest is not None and source.limit is not None and longest < source.limit
    if source.truncated is False or fits or node is None:
        return ()
    return assumption(node, "truncation does not cut the new token off")
