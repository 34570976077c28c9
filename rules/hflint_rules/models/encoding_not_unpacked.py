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

from hflint.edits.intents import Append, Intent, Remove, Replace, SetKeyword, Wrap
from hflint.flow.events import Misused
from hflint.flow.mappings import Dict
from hflint.flow.scalars import Text, widened
from hflint.flow.sequences import Seq
from hflint.flow.trace import combine
from hflint.libraries.arrays import Tensor
from hflint.libraries.transformers.generation.events import Generated
from hflint.libraries.transformers.models.events import ModelCalled
from hflint.libraries.transformers.tokenizers.state import token_in
from hflint.rule import Edit, Report, Rule, Site
from hflint.source.syntax import parent_of, text_of
from hflint_rules._wording import quoted, sentence
from hflint_rules.models import _calls

rule = Rule("encoding-not-unpacked", __doc__, order=12)


@rule.on(ModelCalled)
@rule.on(Generated)
def check_input(run: _calls.Run, site: Site) -> Iterator[Report]:
    model, entry = run.model, run.inputs.get("input_ids")
    if model.framework != "pt" or model.remote_code is not False or model.head is None:
        return
    if entry is None or not entry.certain or not _calls.is_direct(run):
        return
    value, node = entry.value, _calls.written_in(run.node, entry)
    member = value.member() if isinstance(value, Seq) else value
    callee = _calls.callee(run)
    if isinstance(node, ast.Starred) and isinstance(widened(value), Text):
        message = f"`*` unpacks the encoding's keys, so {callee} gets strings and fails."
        edit = Edit("Unpack it with `**`", _unpacked(run, node, text_of(node.value)), safe=True)
        yield Report(message, [node], fixes=lambda _: [edit])
    elif isinstance(value, Dict):
        yield Report(
            f"{sentence(quoted(node, 'this argument'))} is a whole encoding, which {callee} takes "
            "for `input_ids`, so it fails. Unpack it with `**`.",
            [node],
            value.trace,
            lambda _: _unpacking(run, node, value) if node else (),
        )
    elif isinstance(widened(member), Text):
        yield Report(
            f"{sentence(quoted(node, 'this argument'))} is text, but {callee} needs the token ids "
            "that a tokenizer makes of it, so it fails.",
            [node],
            combine(value.trace, member.trace),
            lambda _: _tokenizing(run, node, isinstance(value, Seq)) if node else (),
        )


@rule.on(Misused)
def check_spread(event: Misused, site: Site) -> Iterator[Report]:
    if event.operation != "spread" or (token := token_in(event.value)) is None:
        return
    kind = "a tensor" if isinstance(event.value, Tensor) else "a list"

    def fixes() -> Iterator[Edit]:
        source, keyword = token.source, parent_of(site.node)
        if source and source.method == "apply_chat_template" and source.arguments.node:
            intent = SetKeyword(source.arguments.node, "return_dict", "True")
            yield Edit("Pass `return_dict=True`", [intent])
        elif isinstance(keyword, ast.keyword) and (call := parent_of(keyword)) and token.role:
            name = "input_ids" if token.role == "sequences" else token.role
            intents = _calls.as_keyword(call, keyword.value, name, text_of(keyword.value))
            yield Edit(f"Pass it as `{name}`", intents)

    yield Report(
        f"{sentence(quoted(site.node, 'this'))} is {kind} of ids, not a mapping, so `**` fails.",
        trace=event.value.trace,
        fixes=lambda _: fixes(),
    )


def _unpacking(run: _calls.Run, node: ast.expr, encoding: Dict) -> Iterator[Edit]:
    others = set(run.inputs) - {"input_ids"}
    is_last = isinstance(run.node, ast.Call) and len(run.node.args) < 2
    if is_last and not others.intersection(encoding.fields):
        yield Edit("Unpack it with `**`", _unpacked(run, node, text_of(node)), safe=True)
    elif encoding.fields.has("input_ids"):
        yield Edit("Pass its `input_ids`", [Wrap(node, after='["input_ids"]')])


def _unpacked(run: _calls.Run, node: ast.expr, code: str) -> list[Intent]:
    argument = _calls.argument_around(node)
    if argument is node or run.node is None:
        return [Replace(node, f"**{code}")]
    return [Remove(argument), Append(run.node, f"**{code}")]


def _tokenizing(run: _calls.Run, node: ast.expr, is_batch: bool) -> Iterator[Edit]:
    tokenizer = _tokenizer_near(node)
    if tokenizer and isinstance(run.node, ast.Call) and len(run.node.args) < 2:
        padding = ", padding=True" if is_batch else ""
        code = f'{tokenizer}({text_of(node)}{padding}, return_tensors="pt")'
        yield Edit(f"Tokenize it with `{tokenizer}`", _unpacked(run, node, code))


def _tokenizer_near(at: ast.AST) -> str | None:
    """The text never met the tokenizer, so no value leads to it."""
    for node in _calls.nodes_in_scope(at):
        match node:
            case ast.Call(func=ast.Attribute(value=owner, attr="decode" | "batch_decode")) if (
                node.args and _calls.is_reference(owner)
            ):
                return text_of(owner)
            case ast.Assign(
                targets=[target], value=ast.Call(func=ast.Attribute(cls, "from_pretrained"))
            ) if "Tokenizer" in text_of(cls) and _calls.runs_before(node, at):
                return text_of(target)
    return None
