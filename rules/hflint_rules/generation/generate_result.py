"""The result of `generate` is used as something that it is not.

`generate` returns a tensor of ids. Only with `return_dict_in_generate=True` does it give an output
with `sequences`; its `scores` and `logits` are None unless `output_scores` or `output_logits` is
set too. Such an output is then no tensor: the ids are in `.sequences`.

## Example

```python
from transformers import AutoModelForCausalLM, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained("distilgpt2")
model = AutoModelForCausalLM.from_pretrained("distilgpt2")

inputs = tokenizer("The ferry", return_tensors="pt")
out = model.generate(**inputs, max_new_tokens=2, output_scores=True)
print(out.scores[0].shape)  # <-
```

```text error
AttributeError: 'Tensor' object has no attribute 'scores'
```

```diff
-out = model.generate(**inputs, max_new_tokens=2, output_scores=True)
+out = model.generate(**inputs, max_new_tokens=2, output_scores=True, return_dict_in_generate=True)
```
"""

import ast
from collections.abc import Iterator

from hflint.edits.intents import Intent, Replace, Wrap
from hflint.flow.events import Misused
from hflint.libraries.arrays import Tensor
from hflint.libraries.torch.events import TensorExpected
from hflint.libraries.transformers.generation.results import (
    REQUESTS,
    GenerateOutput,
    Generation,
    Unrequested,
)
from hflint.libraries.transformers.tokenizers.events import Decoded
from hflint.rule import Remedy, Report, Rule, Site
from hflint.source.syntax import text_of
from hflint_rules._wording import quoted, sentence
from hflint_rules.generation._settings import set_setting

rule = Rule("generate-result", __doc__, order=20)

_AS_OUTPUT = "return_dict_in_generate"


@rule.on(Misused)
def _misused(event: Misused, site: Site) -> Iterator[Report]:
    value = event.value
    subject = site.node.value if isinstance(site.node, ast.Attribute | ast.Subscript) else None
    if isinstance(value, GenerateOutput):
        yield _output_for_ids(value, subject)
    elif isinstance(value, Unrequested):
        yield from _unrequested(value)
    elif isinstance(value, Tensor) and event.detail in ("sequences", *REQUESTS):
        yield from _ids_for_output(value, event.detail, site.node, subject)


@rule.on(Decoded)
def _decoded(event: Decoded, site: Site) -> Iterator[Report]:
    if isinstance(event.ids.value, GenerateOutput):
        yield _output_for_ids(event.ids.value, event.ids.node)


@rule.on(TensorExpected)
def _in_torch(event: TensorExpected, site: Site) -> Iterator[Report]:
    if isinstance(event.value, Unrequested):
        yield from _unrequested(event.value)


def _ids_for_output(
    ids: Tensor, field: str, use: ast.AST, subject: ast.AST | None
) -> Iterator[Report]:
    generation = ids.origin
    if not isinstance(generation, Generation):
        return
    intents = _turned_on(generation, _AS_OUTPUT, REQUESTS.get(field))
    remedies = [Remedy(f"Pass `{_AS_OUTPUT}=True`", intents)]
    if field == "sequences" and subject is not None:
        # Unless scores are asked for, this comes first: other code may rely on the tensor.
        wants_more = any(name in generation.settings for name in REQUESTS.values())
        direct = Remedy("Use the tensor itself", [Replace(use, text_of(subject))])
        remedies.insert(len(remedies) if wants_more else 0, direct)
    yield Report(
        f"Without `{_AS_OUTPUT}=True`, `generate` returns a tensor of ids, which has no `{field}`.",
        trace=ids.trace,
        fixes=lambda _: remedies,
    )


def _unrequested(value: Unrequested) -> Iterator[Report]:
    if value.generation is None or value.field is None:
        return
    setting = REQUESTS[value.field]
    intents = _turned_on(value.generation, setting)
    yield Report(
        f"`generate` was called without `{setting}=True`, so `{value.field}` is None.",
        trace=value.trace,
        fixes=lambda _: [Remedy(f"Pass `{setting}=True`", intents)],
    )


def _output_for_ids(output: GenerateOutput, node: ast.AST | None) -> Report:
    remedies = [Remedy("Use `.sequences`", [Wrap(node, after=".sequences")])] if node else []
    return Report(
        f"{sentence(quoted(node, 'this'))} is an output, because of `{_AS_OUTPUT}=True`, and fails "
        "as a tensor. The ids are in `.sequences`.",
        at=[node],
        trace=output.trace,
        fixes=lambda _: remedies,
    )


def _turned_on(generation: Generation, *names: str | None) -> list[Intent]:
    settings, call = generation.settings, generation.node
    missing = [name for name in names if name and not settings.value(name).truth()]
    return [set_setting(settings, name, "True", call) for name in missing] if call else []
