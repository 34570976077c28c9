"""A model gets something from the tokenizer that it does not take.

BERT's tokenizer returns `token_type_ids`; DistilBERT, T5 and Llama have no such parameter. In
transformers 4 many models refuse what they do not know, and `generate` does so in every version.
The same goes for what a tokenizer adds on request, such as `offset_mapping`.

The second parameter of GPT-2 is its cache, and that of `generate` its config, so an attention mask
must be passed to them by name.

```text error
TypeError: DistilBertModel.forward() got an unexpected keyword argument 'token_type_ids'
```

```text error
AttributeError: 'Tensor' object has no attribute 'get_seq_length'
```

## Example

```python
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained("t5-small")
model = AutoModelForSeq2SeqLM.from_pretrained("t5-small")
inputs = tokenizer("summarize: It rained.", return_token_type_ids=True, return_tensors="pt")
print(model.generate(**inputs, max_new_tokens=2))  # <-
```

```text error
ValueError: The following `model_kwargs` are not used by the model: ['token_type_ids']
```

```diff
-inputs = tokenizer("summarize: It rained.", return_token_type_ids=True, return_tensors="pt")
+inputs = tokenizer("summarize: It rained.", return_token_type_ids=False, return_tensors="pt")
```
"""

import ast
from collections.abc import Iterator

from hflint.edits.intents import Intent, Remove, SetKeyword, Wrap
from hflint.flow.fields import Fields
from hflint.flow.trace import combine
from hflint.libraries.transformers.generation.events import Generated
from hflint.libraries.transformers.models.events import ModelCalled
from hflint.libraries.transformers.tokenizers.state import token_in
from hflint.rule import Remedy, Report, Rule, Site
from hflint.source.syntax import text_of
from hflint_rules._wording import listing, quoted
from hflint_rules.models import _calls

rule = Rule("unexpected-model-input", __doc__, order=16)
_EXTRAS = (
    "token_type_ids",
    "offset_mapping",
    "special_tokens_mask",
    "overflow_to_sample_mapping",
    "length",
)
_SECOND_PARAMETERS = {
    "generation_config": "a config",
    "cache": "a cache",
    "past_key_values": "a cache",
}


@rule.on(ModelCalled)
@rule.on(Generated)
def check_extras(run: _calls.Run, site: Site) -> Iterator[Report]:
    model = run.model
    inputs = _arguments_of(run)
    forward = model.cls and model.cls.forward
    # peft's prompt tuning drops `token_type_ids`.
    if not forward or model.may_add_tokens or not _calls.is_direct(run):
        return
    if isinstance(run, Generated):
        is_strict = model.head in ("causal-lm", "seq2seq-lm") and model.owner is None
    else:
        is_strict = forward.takes_any_keyword is False
    refused = [name for name in _EXTRAS if inputs.has(name) and model.accepts(name) is False]
    if is_strict and refused:
        failing = "`generate`" if isinstance(run, Generated) else "the call"
        yield Report(
            f"{model.name} takes no {listing(refused, 'or')}, so {failing} fails.",
            trace=combine(inputs.value(refused[0]).trace, model.trace),
            fixes=lambda _: _leaving_out(run.node, inputs, refused),
        )


@rule.on(ModelCalled)
@rule.on(Generated)
def check_mask(run: _calls.Run, site: Site) -> Iterator[Report]:
    inputs, call = _arguments_of(run), run.node
    name = next((name for name in _SECOND_PARAMETERS if name in inputs), None)
    # peft's wrappers pass `generate` on in ways of their own.
    if name is None or (isinstance(run, Generated) and not run.model.is_plain):
        return
    token, node = token_in(inputs.value(name)), _calls.written_in(call, inputs.get(name))
    if not token or token.role != "attention_mask" or not node or not call:
        return
    intents = _calls.as_keyword(call, node, "attention_mask", text_of(node))
    yield Report(
        f"The second parameter of {_calls.callee(run)} is `{name}`, so it takes "
        f"{quoted(node, 'the attention mask')} for {_SECOND_PARAMETERS[name]} and fails.",
        [node],
        run.model.trace,
        lambda _: [Remedy("Pass it as `attention_mask`", intents, safe=True)],
    )


def _arguments_of(run: _calls.Run) -> Fields:
    return run.arguments.fields if isinstance(run, Generated) else run.inputs


def _leaving_out(call: ast.AST | None, inputs: Fields, refused: list[str]) -> Iterator[Remedy]:
    title = f"Leave out {listing(refused)}"
    written = [_calls.written_in(call, inputs.get(name)) for name in refused]
    intents: list[Intent] = [Remove(_calls.argument_around(node)) for node in written if node]
    if len(intents) == len(refused):
        yield Remedy(title, intents)
        return
    token = token_in(inputs.value("token_type_ids"))
    source = token and token.source and token.source.arguments.node
    if refused == ["token_type_ids"] and source and not _is_read_by_name(source):
        yield Remedy(title, [SetKeyword(source, "return_token_type_ids", "False")])
    elif spread := _calls.spread_in(call):
        names = ", ".join(f'"{name}"' for name in refused)
        test = f"key not in ({names})" if refused[1:] else f"key != {names}"
        yield Remedy(
            title, [Wrap(spread, "{key: value for key, value in ", f".items() if {test}}}")]
        )


def _is_read_by_name(near: ast.AST) -> bool:
    mentions = (getattr(n, "value", None) for n in _calls.nodes_in_scope(near))
    return "token_type_ids" in mentions
