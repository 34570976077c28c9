"""The result of `apply_chat_template` is used as something that it is not.

In transformers 4 it returns the ids alone; in transformers 5 it returns a `BatchEncoding`, with the
ids under `input_ids`. Code for one version fails on the other. An explicit `return_dict` makes it
act the same in both.

## Example

```python under=5
from transformers import AutoModelForCausalLM, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained("distilgpt2")
tokenizer.chat_template = "{{ messages[0].content }}"
model = AutoModelForCausalLM.from_pretrained("distilgpt2")

chat = [{"role": "user", "content": "Name a bird."}]
ids = tokenizer.apply_chat_template(chat, return_tensors="pt")  # <-
print(model.generate(ids, max_new_tokens=1)[0, ids.shape[1] :])
```

```text error
AttributeError
```

```diff
-ids = tokenizer.apply_chat_template(chat, return_tensors="pt")
+ids = tokenizer.apply_chat_template(chat, return_tensors="pt", return_dict=False)
```

The reverse:

```python under=4
from transformers import AutoModelForCausalLM, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained("distilgpt2")
tokenizer.chat_template = "{{ messages[0].content }}"
model = AutoModelForCausalLM.from_pretrained("distilgpt2")

chat = [{"role": "user", "content": "Name a bird."}]
inputs = tokenizer.apply_chat_template(chat, return_tensors="pt")  # <-
print(model.generate(**inputs, max_new_tokens=1))
```

```text error
TypeError: ...generate() argument after ** must be a mapping, not Tensor
```

```diff
-inputs = tokenizer.apply_chat_template(chat, return_tensors="pt")
+inputs = tokenizer.apply_chat_template(chat, return_tensors="pt", return_dict=True)
```
"""

import ast
from collections.abc import Iterator

from hflint.flow.events import Misused
from hflint.flow.sequences import Seq
from hflint.flow.values import Value
from hflint.libraries.arrays import Tensor
from hflint.libraries.torch.events import TensorExpected
from hflint.libraries.transformers.generation.events import Generated
from hflint.libraries.transformers.models.events import ModelCalled
from hflint.libraries.transformers.tokenizers.chat import METHOD
from hflint.libraries.transformers.tokenizers.events import Decoded
from hflint.libraries.transformers.tokenizers.state import Encoding, Tokenization, token_in
from hflint.rule import Edit, Report, Rule, Site
from hflint_rules._tokenizers import set_option

rule = Rule("chat-template-result", __doc__, order=5)

_OF_ENCODINGS = ("input_ids", "attention_mask", "items", "keys")


@rule.on(Generated)
def _in_generate(event: Generated, site: Site) -> Iterator[Report]:
    yield from _encoding_for_ids(event.inputs.value("input_ids"), "`generate`")


@rule.on(ModelCalled)
def _in_forward(event: ModelCalled, site: Site) -> Iterator[Report]:
    yield from _encoding_for_ids(event.inputs.value("input_ids"), "the model")


@rule.on(Decoded)
def _in_decode(event: Decoded, site: Site) -> Iterator[Report]:
    if isinstance(event.ids.value, Encoding) and event.method == "decode":
        yield from _encoding_for_ids(event.ids.value, "`decode`")


@rule.on(TensorExpected)
def _in_torch(event: TensorExpected, site: Site) -> Iterator[Report]:
    yield from _encoding_for_ids(event.value, f"`{event.function}`")


@rule.on(Misused)
def _misused(event: Misused, site: Site) -> Iterator[Report]:
    if event.operation == "attribute":
        yield from _encoding_for_ids(event.value, f"`.{event.detail}`")
    token = token_in(event.value) if isinstance(event.value, Seq | Tensor) else None
    source = token and token.source
    gives_ids = site.facts.at_least("transformers", "5.0") is False
    if source and gives_ids and _is_default(source) and _needs_encoding(event, site.node):
        yield _report(source, event.value, "only the ids", "they are used as a dict", "True")


def _needs_encoding(event: Misused, node: ast.AST) -> bool:
    if event.operation == "item" and isinstance(node, ast.Subscript):
        return isinstance(node.slice, ast.Constant) and node.slice.value in _OF_ENCODINGS
    return event.operation == "spread" or event.detail in _OF_ENCODINGS


def _encoding_for_ids(value: Value, user: str) -> Iterator[Report]:
    source = value.source if isinstance(value, Encoding) else None
    if isinstance(source, Tokenization) and _is_default(source):
        yield _report(source, value, "a BatchEncoding", f"{user} needs the ids", "False")


def _is_default(source: Tokenization) -> bool:
    return source.method == METHOD and source.arguments.entry("return_dict") is None


def _report(source: Tokenization, value: Value, result: str, use: str, as_dict: str) -> Report:
    arguments = source.arguments
    intents = set_option(arguments, "return_dict", as_dict)
    return Report(
        f"In this version of transformers `apply_chat_template` returns {result}, but {use}.",
        at=[arguments.node],
        trace=value.trace,
        fixes=lambda _: [Edit(f"Pass `return_dict={as_dict}`", intents)],
        explains=[arguments.node] if arguments.node else [],
    )
