"""A tokenizer's lists or NumPy arrays are used where torch tensors are needed.

A tokenizer returns Python lists unless it is called with `return_tensors="pt"`, and so does an
image processor. A model's `forward` and `generate` need tensors, as do `.to`, `.shape` and torch's
functions. Calling `.to(device)` on the whole encoding hides the mistake: it converts nothing.

Lists are right inside `Dataset.map` and before a collator, and are not reported there.

Texts of different lengths make one tensor only when they are padded, so the fix also adds
`padding=True` where that is needed, and a pad token if the tokenizer has none.

## Example

```python
from transformers import AutoModel, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained("distilbert-base-uncased")
model = AutoModel.from_pretrained("distilbert-base-uncased")

texts = ["Rain again.", "The ferry leaves at nine and returns before the evening tide."]
inputs = tokenizer(texts)  # <-
print(model(**inputs).last_hidden_state.shape)
```

```text error under=4
AttributeError: 'list' object has no attribute 'size'
```

```text error under=5
TypeError: embedding(): argument 'indices' (position 2) must be Tensor, not list
```

```diff
-inputs = tokenizer(texts)
+inputs = tokenizer(texts, padding=True, return_tensors="pt")
```
"""

import ast
from collections.abc import Iterator
from functools import partial

from hflint.flow.events import Misused
from hflint.flow.fields import Entry, Fields
from hflint.flow.sequences import Seq
from hflint.libraries.torch.events import TensorExpected
from hflint.libraries.transformers.generation.events import Generated
from hflint.libraries.transformers.models.events import ModelCalled
from hflint.libraries.transformers.models.outputs import TENSOR_MEMBERS
from hflint.libraries.transformers.models.state import Model
from hflint.rule import Report, Rule, Site
from hflint_rules._tokenizers import written_call
from hflint_rules._wording import quoted, sentence
from hflint_rules.tokenizing._missing_return_tensors_fixes import (
    Unconverted,
    each_converted,
    fixes,
    unconverted,
)

rule = Rule("missing-return-tensors", __doc__, order=30)

_INPUTS = (
    "input_ids", "pixel_values", "attention_mask", "token_type_ids", "decoder_input_ids", "labels",
)  # fmt: skip
_TAKE_LISTS = ("cat", "stack", "pad_sequence")
_MEMBERS = TENSOR_MEMBERS | {"device", "dtype", "long", "clone", "ne", "eq", "numel", "masked_fill"}


@rule.on(ModelCalled)
def _in_forward(event: ModelCalled, site: Site) -> Iterator[Report]:
    yield from _in_model(event.model, event.inputs, site, event.model.name or "the model")


@rule.on(Generated)
def _in_generate(event: Generated, site: Site) -> Iterator[Report]:
    pads_left = event.model.head == "causal-lm"
    yield from _in_model(event.model, event.inputs, site, "`generate`", pads_left=pads_left)


@rule.on(Misused)
def _as_tensor(event: Misused, site: Site) -> Iterator[Report]:
    subject = site.node.value if isinstance(site.node, ast.Attribute | ast.Subscript) else None
    found = unconverted(Entry(event.value, subject))
    if found is None:
        return
    if event.operation == "attribute" and event.detail in _MEMBERS:
        # Whoever adds the batch axis by hand does not want the tokenizer to add one too.
        if event.detail == "unsqueeze":
            found = found._replace(call=None)
        yield _report([found], f"`.{event.detail}` needs a torch tensor", site, keeps_shape=True)
    elif event.operation == "item" and isinstance(event.value, Seq) and _has_axes(site.node):
        yield _report([found], "indexing by several axes needs a tensor", site, keeps_shape=True)


@rule.on(TensorExpected)
def _in_torch(event: TensorExpected, site: Site) -> Iterator[Report]:
    found = unconverted(Entry(event.value, event.node))
    if found is None:
        return
    if event.function not in _TAKE_LISTS or (event.function == "cat" and found.call):
        need = f"`{event.function}` needs a torch tensor"
        yield _report([found], need, site, keeps_shape=True)
        return
    # The value is a member of the argument. For `cat` it is not known which axes it should have.
    rows = None if event.function == "cat" else event.node
    yield Report(
        f"{sentence(quoted(event.node, 'the argument'))} holds "
        f"{'NumPy arrays' if found.is_array else 'lists'} of token ids, but `{event.function}` "
        "needs torch tensors.",
        at=[event.node],
        trace=found.trace,
        fixes=lambda _: each_converted(rows),
    )


def _in_model(
    model: Model, inputs: Fields, site: Site, consumer: str, *, pads_left: bool = False
) -> Iterator[Report]:
    if model.framework != "pt" or model.remote_code is not False:
        return
    by_call: dict[ast.AST | None, list[Unconverted]] = {}
    for name in _INPUTS:
        entry = inputs.get(name)
        is_read = entry and entry.certain and model.accepts(name) is not False
        if entry and is_read and (found := unconverted(entry)):
            by_call.setdefault(found.call.node if found.call else None, []).append(found)
    for group in by_call.values():
        yield _report(group, f"{consumer} needs torch tensors", site, pads_left=pads_left)


def _report(
    group: list[Unconverted],
    need: str,
    site: Site,
    *,
    keeps_shape: bool = False,
    pads_left: bool = False,
) -> Report:
    first = group[0]
    if first.call:
        call = written_call(first.call)
        maker = sentence(quoted(call.func if call else None, "the tokenizer"))
        why = '`return_tensors="np"`' if first.is_array else "no `return_tensors`"
        kind = "NumPy arrays" if first.is_array else "lists"
        what = f"{maker} is called with {why}, so it returns {kind}"
    else:
        kind = "a NumPy array" if first.is_array else "a list"
        what = f"{sentence(quoted(first.entry.node, 'this'))} is {kind} of token ids"
    return Report(
        f"{what}, but {need}.",
        at=[first.call.node if first.call else first.entry.node],
        trace=first.trace,
        fixes=partial(fixes, group, site, keeps_shape=keeps_shape, pads_left=pads_left),
        explains=[first.call.node] if first.call and first.call.node else [],
    )


def _has_axes(node: ast.AST) -> bool:
    return isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Tuple)
