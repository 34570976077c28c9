"""A model gets a whole encoding, or plain text, where it needs the token ids.

A tokenizer returns a mapping of `input_ids`, `attention_mask` and perhaps more. `forward` and
`generate` take these as separate arguments, so the mapping has to be unpacked with `**`. Passed as
the first argument, it is taken for `input_ids`. The error that follows depends on the model and the
version, and may have no message at all.

The reverse fails too: `encode` returns bare ids, and so does `apply_chat_template` in
transformers 4. Those cannot be unpacked.

```text error
AttributeError: 'str' object has no attribute 'shape'
```

```text error
argument after ** must be a mapping, not Tensor
```

```text error
must be Tensor, not BatchEncoding
```

## Example

```python
from transformers import AutoModel, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained("distilbert-base-uncased")
model = AutoModel.from_pretrained("distilbert-base-uncased")
inputs = tokenizer("The ferry leaves at noon.", return_tensors="pt")
print(model(inputs).last_hidden_state.shape)  # <-
```

```text error under=5
TypeError: embedding(): argument 'indices' (position 2) must be Tensor, not BatchEncoding
```

```text error under=4
TypeError: list indices must be integers or slices, not tuple
```

```diff
-print(model(inputs).last_hidden_state.shape)
+print(model(**inputs).last_hidden_state.shape)
```
"""

import ast
from collections.abc import Iterator

from hflint.flow.events import Misused
from hflint.flow.mappings import Dict
from hflint.flow.scalars import Const, Text, widened
from hflint.flow.sequences import Seq
from hflint.flow.trace import combine
from hflint.libraries.arrays import Tensor
from hflint.libraries.transformers.generation.events import Generated
from hflint.libraries.transformers.models.events import ModelCalled
from hflint.libraries.transformers.tokenizers.state import token_in
from hflint.rule import Report, Rule, Site
from hflint_rules._wording import quoted, sentence
from hflint_rules.models import _calls
from hflint_rules.models import _encoding_not_unpacked_fixes as fixes

rule = Rule("encoding-not-unpacked", __doc__, order=12)
_ID_PARAMETERS = ("input_ids", "labels", "decoder_input_ids")


@rule.on(ModelCalled)
@rule.on(Generated)
def check_input(run: _calls.Run, site: Site) -> Iterator[Report]:
    model = run.model
    if model.framework != "pt" or model.remote_code is not False or model.head is None:
        return
    if _calls.is_direct(run) and (report := _text(run) or _chat(run) or _whole_encoding(run)):
        yield report


@rule.on(Misused)
def check_spread(event: Misused, site: Site) -> Iterator[Report]:
    if event.operation != "spread" or (token := token_in(event.value)) is None:
        return
    kind = "a tensor" if isinstance(event.value, Tensor) else "a list"
    yield Report(
        f"{sentence(quoted(site.node, 'this'))} is {kind} of ids, not a mapping, so `**` fails.",
        trace=event.value.trace,
        fixes=lambda _: fixes.for_bare_ids(site.node, token),
    )


def _whole_encoding(run: _calls.Run) -> Report | None:
    encodings = {
        name: value
        for name in _ID_PARAMETERS
        if isinstance(value := run.inputs.value(name), Dict)
        and (name == "input_ids" or (value.fields.has("input_ids") and run.model.accepts(name)))
    }
    if not encodings:
        return None
    name, encoding = next(iter(encodings.items()))
    node = _calls.written_in(run.node, run.inputs.get(name))
    advice = "Unpack it with `**`." if name == "input_ids" else "Pass only its `input_ids`."
    return Report(
        f"{sentence(quoted(node, 'this argument'))} is a whole encoding, which "
        f"{_calls.callee(run)} takes for `{name}`, so it fails. {advice}",
        [node],
        encoding.trace,
        lambda _: fixes.for_encodings(run, encodings),
    )


def _chat(run: _calls.Run) -> Report | None:
    value = run.inputs.value("input_ids")
    message = value.member() if isinstance(value, Seq) else None
    if not isinstance(message, Dict) or not message.fields.has("role"):
        return None
    node = _calls.written_in(run.node, run.inputs.get("input_ids"))
    return Report(
        f"{sentence(quoted(node, 'this argument'))} is a list of messages, but "
        f"{_calls.callee(run)} needs the ids that `apply_chat_template` makes of it, so it fails.",
        [node],
        value.trace,
        lambda _: fixes.templating(run, node) if node else (),
    )


def _text(run: _calls.Run) -> Report | None:
    value = run.inputs.value("input_ids")
    member = value.member() if isinstance(value, Seq) else value
    if not isinstance(widened(member), Text):
        return None
    node, callee = _calls.written_in(run.node, run.inputs.get("input_ids")), _calls.callee(run)
    subject = sentence(quoted(node, "this argument"))
    if isinstance(node, ast.Starred):
        message = f"`*` unpacks the encoding's keys, so {callee} gets strings and fails."
        return Report(message, [node], fixes=lambda _: fixes.two_stars(run, node))
    if isinstance(value, Const) and value.value == "input_ids":
        return Report(
            f"{subject} is the string `input_ids`, because iterating over an encoding gives its "
            f"keys. {sentence(callee)} needs the ids, so it fails.",
            [node],
            value.trace,
            lambda _: fixes.values_for_keys(node) if node else (),
        )
    return Report(
        f"{subject} is text, but {callee} needs the token ids that a tokenizer makes of it, so it "
        "fails.",
        [node],
        combine(value.trace, member.trace),
        lambda _: fixes.tokenizing(run, node, is_batch=isinstance(value, Seq)) if node else (),
    )
