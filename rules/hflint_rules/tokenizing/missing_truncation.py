"""A row of tokens is longer than the model's positions, or than the length it is padded to.

A tokenizer cuts nothing unless it is given `truncation=True`. BERT and its kin have 512 positions
and GPT-2 has 1024; a longer input fails inside the embeddings. An explicit `max_length` is not
held to the model's limit, so `padding="max_length"` with too great a value fails for any text.

`padding="max_length"` does not truncate either: a longer row stays longer, and the batch cannot
become a tensor.

GPT-2 reports too many positions as:

```text error
IndexError: index out of range in self
```

## Example

```python
from transformers import AutoModel, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained("distilbert-base-uncased")
model = AutoModel.from_pretrained("distilbert-base-uncased")

log = "pump started and stopped " * 150
inputs = tokenizer(log, return_tensors="pt")  # <-
print(model(**inputs).last_hidden_state.shape)
```

```text error
RuntimeError: The size of tensor a (602) must match the size of tensor b (512) at non-singleton
dimension 1
```

```diff
-inputs = tokenizer(log, return_tensors="pt")
+inputs = tokenizer(log, return_tensors="pt", truncation=True)
```
"""

from collections.abc import Iterator

from hflint.edits.intents import Intent, Replace
from hflint.flow.fields import Fields
from hflint.flow.scalars import Const
from hflint.flow.trace import assumptions, combine
from hflint.flow.values import Unknown
from hflint.libraries.arrays import Tensor
from hflint.libraries.transformers.generation.events import Generated, PipelineRan
from hflint.libraries.transformers.models.events import ModelCalled
from hflint.libraries.transformers.models.state import Model
from hflint.libraries.transformers.tokenizers.events import RowsStacked
from hflint.libraries.transformers.tokenizers.state import Tokenization, token_in
from hflint.libraries.transformers.tokenizers.texts import without_ragged
from hflint.rule import Remedy, Report, Rule, Site
from hflint.source.syntax import path_of
from hflint_rules._tokenizers import set_option, written_call
from hflint_rules._wording import quoted

rule = Rule("missing-truncation", __doc__)

# What `generate` makes when it is given no limit.
_DEFAULT_NEW_TOKENS = 20


@rule.on(RowsStacked)
def _longer_than_the_padding(event: RowsStacked, site: Site) -> Iterator[Report]:
    source = event.source
    if source.padding != "max_length" or not event.width.varies or source.rows.high == 1:
        return
    if not site.admits(event.width.peak):
        return
    texts = quoted(source.text_node, "this batch")
    yield Report(
        f'A row for {texts} has at least {event.width.peak} tokens and `padding="max_length"` '
        "does not truncate it, so the rows differ in length and making a tensor of them fails.",
        at=[written_call(source.arguments)],
        trace=event.width.trace,
        fixes=lambda _: [
            Remedy("Add `truncation=True`", set_option(source.arguments, "truncation", "True"))
        ],
    )


@rule.on(ModelCalled)
@rule.on(PipelineRan)
def _in_forward(event: ModelCalled | PipelineRan, site: Site) -> Iterator[Report]:
    yield from _beyond_positions(event.model, event.inputs, site, room=0)


@rule.on(Generated)
def _in_generate(event: Generated, site: Site) -> Iterator[Report]:
    new_tokens = event.arguments.constant("max_new_tokens", int) or _DEFAULT_NEW_TOKENS
    room = 0 if event.model.encoder_decoder else new_tokens
    yield from _beyond_positions(event.model, event.inputs, site, room=room)


def _beyond_positions(model: Model, inputs: Fields, site: Site, *, room: int) -> Iterator[Report]:
    """The fix leaves `room` positions free for the tokens that will be generated."""
    ids, positions = inputs.value("input_ids"), _positions(model)
    if not isinstance(ids, Tensor) or not ids.shape or not positions or "position_ids" in inputs:
        return
    width, token = ids.shape[-1], token_in(ids)
    length = max(width.peak, width.low)
    if length <= positions or token is None or token.source is None:
        return
    source = token.source
    is_text_too_long = source.unpadded.peak > positions
    if is_text_too_long and not site.admits(source.unpadded.peak):
        return
    count = f"{length} tokens" if width.exact else f"at least {length} tokens"
    cause = "is padded to `max_length`"
    if is_text_too_long:
        cause = "is truncated only to `max_length`" if source.truncated else "is not truncated"
    yield Report(
        f"The input {cause} and has {count}, but {model.name} has {positions} positions, so it "
        "fails in the embeddings.",
        at=[written_call(source.last_call), written_call(source.arguments)],
        trace=combine(without_ragged(width.trace), assumptions(model.config.trace), ids.trace),
        fixes=lambda _: _shortened(source, positions - room),
    )


def _positions(model: Model) -> int | None:
    """The checkpoint's longest input. None if it is unknown or the program may have changed it."""
    # A model that unknown code has changed may have been given more.
    if model.checkpoint is None or isinstance(model.embedding_rows, Unknown):
        return None
    for name in ("max_position_embeddings", "n_positions"):
        setting = model.setting(name)
        saved = model.checkpoint.config.get(name)
        if (setting.value if isinstance(setting, Const) else None) != saved:
            return None
    return model.checkpoint.positions


def _shortened(source: Tokenization, limit: int) -> Iterator[Remedy]:
    arguments = source.arguments
    if not written_call(arguments) or source.method == "convert_tokens_to_ids" or limit < 1:
        return
    intents: list[Intent] = []
    if not source.truncated:
        intents += set_option(arguments, "truncation", "True")
    given = arguments.view("max_length")
    length = source.tokenizer.max_length if given.is_none() else given
    if isinstance(length, Const) and type(length.value) is int and length.value <= limit:
        if intents:
            yield Remedy("Add `truncation=True`", intents)
        return
    literal = length.node if isinstance(length, Const) else None
    if literal and arguments.node and path_of(literal) == path_of(arguments.node):
        intents.append(Replace(literal, str(limit)))
    else:
        intents += set_option(arguments, "max_length", str(limit))
    yield Remedy(f"Truncate to {limit} tokens", intents)
