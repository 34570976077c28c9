"""The prompt is already as long as `generate`'s `max_length`.

For a decoder-only model `max_length` counts the prompt as well as the new text. `max_new_tokens`
counts only the new text, which is nearly always what is meant.

## Example

```python
from transformers import AutoModelForCausalLM, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained("distilgpt2")
model = AutoModelForCausalLM.from_pretrained("distilgpt2")

inputs = tokenizer("The ferry leaves at nine and returns before the", return_tensors="pt")
ids = model.generate(**inputs, max_length=3)  # <-
```

```text error
ValueError: Input length of input_ids is ..., but `max_length` is set to 3.
```

```diff
-ids = model.generate(**inputs, max_length=3)
+ids = model.generate(**inputs, max_new_tokens=3)
```
"""

from collections.abc import Iterator

from hflint.edits.intents import Intent, Rename
from hflint.flow.scalars import Number
from hflint.flow.sizes import Size
from hflint.flow.trace import Trace, assumption, assumptions, combine
from hflint.libraries.arrays import Tensor
from hflint.libraries.transformers.generation.events import Generated
from hflint.libraries.transformers.generation.settings import UNSEEN_CHECKPOINT
from hflint.libraries.transformers.tokenizers.texts import without_ragged
from hflint.rule import Remedy, Report, Rule, Site
from hflint.source.syntax import path_of
from hflint_rules._tokenizers import override_keyword
from hflint_rules.generation._settings import assumed, node_of, number

rule = Rule("prompt-exceeds-max-length", __doc__)

_DEFAULT_MAX_LENGTH = 20


@rule.on(Generated)
def _no_room(event: Generated, site: Site) -> Iterator[Report]:
    ids = event.inputs.value("input_ids")
    if event.model.head != "causal-lm" or not isinstance(ids, Tensor) or not ids.shape:
        return
    if (doubt := _without_max_new_tokens(event)) is None:
        return
    trace = combine(assumptions(event.model.config.trace), doubt, ids.trace)
    yield from _limit_too_low(event, site, ids.shape[-1], trace)
    yield from _limited_to_the_prompt(event, ids.shape[-1], trace)


def _limit_too_low(event: Generated, site: Site, width: Size, trace: Trace) -> Iterator[Report]:
    limit, length = number(event.settings, "max_length"), max(width.low, width.peak)
    if limit is None or length < limit or _is_taken_for_unset(event, limit, site):
        return
    if not site.admits(length):
        return
    count = f"{length} tokens" if width.exact else f"at least {length} tokens"
    yield Report(
        f"The prompt has {count} and `max_length` is {limit}, which counts the prompt too, so "
        "`generate` fails. `max_new_tokens` counts only the new text.",
        at=[event.arguments.node_of("max_length")],
        trace=combine(without_ragged(width.trace), assumed(event.settings, "max_length"), trace),
        fixes=lambda _: [Remedy("Use `max_new_tokens`", [_as_new_tokens(event, limit)])],
    )


def _limited_to_the_prompt(event: Generated, width: Size, trace: Trace) -> Iterator[Report]:
    limit = event.settings.value("max_length")
    if not isinstance(limit, Number) or limit.size != width or width.key is None:
        return
    yield Report(
        "`max_length` is the length of the prompt, and it counts the prompt too, so `generate` "
        "has no room and fails. `max_new_tokens` counts only the new text.",
        at=[event.arguments.node_of("max_length")],
        trace=trace,
        fixes=lambda _: (
            [Remedy("Use `max_new_tokens`", [edit])] if (edit := _renamed(event)) else []
        ),
    )


def _without_max_new_tokens(event: Generated) -> Trace | None:
    """The assumptions under which no `max_new_tokens` overrides `max_length`, else None."""
    settings = event.settings
    if "max_new_tokens" not in settings and settings.rest == UNSEEN_CHECKPOINT:
        return assumption(event.node, "the checkpoint does not set `max_new_tokens`")
    is_unset = settings.has("max_new_tokens") is False or settings.value("max_new_tokens").is_none()
    return () if is_unset else None


def _is_taken_for_unset(event: Generated, limit: float, site: Site) -> bool:
    """Version 4 cannot tell a config's `max_length` of 20 from the default."""
    is_default = limit == _DEFAULT_MAX_LENGTH and not event.arguments.given("max_length")
    return is_default and not site.facts.at_least("transformers", "5.0")


def _as_new_tokens(event: Generated, limit: float) -> Intent:
    passed = event.arguments.fields
    return _renamed(event) or override_keyword(event.node, passed, "max_new_tokens", str(limit))


def _renamed(event: Generated) -> Intent | None:
    entry = event.settings.get("max_length")
    key = entry and entry.key_node
    passed = event.arguments.fields
    is_written = "max_new_tokens" in passed or node_of(event.settings, "max_new_tokens")
    if key and path_of(key) == path_of(event.node) and not is_written:
        return Rename(key, "max_new_tokens")
    return None
