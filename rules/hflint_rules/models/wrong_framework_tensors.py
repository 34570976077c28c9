"""The tensors or methods of torch are used with TensorFlow, or the other way round.

`return_tensors` has to name the model's framework: `"pt"` for a class such as `AutoModel`, `"tf"`
for one whose name starts with `TF`. Such a model is a Keras model: it has no `to` or `eval`, and
torch's functions do not take its outputs.

```text error
RuntimeError: Invalid device string: '/job:localhost/replica:0/task:0/device:CPU:0'
```

## Example

```python under=tf
from transformers import AutoTokenizer, TFAutoModel

tokenizer = AutoTokenizer.from_pretrained("distilbert-base-uncased")
model = TFAutoModel.from_pretrained("distilbert-base-uncased")
inputs = tokenizer("Two tickets to the coast.", return_tensors="pt")
print(model(**inputs).last_hidden_state.shape)  # <-
```

```text error
Data of type <class 'torch.Tensor'> is not allowed
```

```diff
-inputs = tokenizer("Two tickets to the coast.", return_tensors="pt")
+inputs = tokenizer("Two tickets to the coast.", return_tensors="tf")
```
"""

import ast
from collections.abc import Iterator

from hflint.edits.intents import Intent, Replace
from hflint.flow.events import Misused
from hflint.flow.scalars import Const
from hflint.flow.trace import combine
from hflint.flow.values import Value
from hflint.libraries.arrays import ONLY_IN_TORCH, Tensor
from hflint.libraries.torch.events import TensorExpected
from hflint.libraries.transformers.generation.events import Generated
from hflint.libraries.transformers.models.events import ModelCalled
from hflint.libraries.transformers.models.state import Model
from hflint.libraries.transformers.tokenizers.state import token_in
from hflint.rule import Remedy, Report, Rule, Site
from hflint.source.syntax import text_of
from hflint_rules.models import _calls, _classes

rule = Rule("wrong-framework-tensors", __doc__, order=14)
_NAMES = {"pt": "torch", "tf": "TensorFlow"}


@rule.on(ModelCalled)
@rule.on(Generated)
def check(run: _calls.Run, site: Site) -> Iterator[Report]:
    wanted = run.model.framework
    if wanted is None or not _calls.is_direct(run):
        return
    other = "tf" if wanted == "pt" else "pt"
    foreign = {
        name: entry.value
        for name, entry in run.inputs.items()
        if entry.certain and isinstance(entry.value, Tensor) and entry.value.framework == other
    }
    if not foreign:
        return
    name, tensor = next(iter(foreign.items()))
    yield Report(
        f"`{name}` is a {_NAMES[other]} tensor, but {run.model.name} is a {_NAMES[wanted]} model, "
        "so the call fails.",
        trace=combine(tensor.trace, run.model.trace),
        fixes=lambda _: _fixes(list(foreign.values()), wanted),
    )


@rule.on(Misused)
def check_member(event: Misused, site: Site) -> Iterator[Report]:
    value, operation, name = event
    if operation != "attribute":
        return
    if isinstance(value, Model) and value.framework == "tf":
        report = _torch_on_tensorflow(value, f"it has no `{name}`")
        yield report._replace(fixes=lambda _: _torch_class(value))
    elif name in ONLY_IN_TORCH and (model := _tensorflow_model_behind(value)):
        yield _torch_on_tensorflow(model, f"its outputs have no `{name}`")


@rule.on(TensorExpected)
def check_function(event: TensorExpected, site: Site) -> Iterator[Report]:
    if model := _tensorflow_model_behind(event.value):
        yield _torch_on_tensorflow(model, f"torch's `{event.function}` fails on its outputs")


def _tensorflow_model_behind(value: Value) -> Model | None:
    origin = value.origin if isinstance(value, Tensor) and value.framework == "tf" else None
    if isinstance(origin, ModelCalled) and origin.model.framework == "tf":
        return origin.model
    return None


def _torch_on_tensorflow(model: Model, outcome: str) -> Report:
    loaded = model.loaded and model.loaded.node
    return Report(
        f"{model.name} is a TensorFlow model, so {outcome}.",
        trace=model.trace,
        explains=[loaded] if loaded else [],
    )


def _torch_class(model: Model) -> Iterator[Remedy]:
    loaded = model.loaded.node if model.loaded else None
    if isinstance(loaded, ast.Call) and isinstance(loaded.func, ast.Attribute):
        name = text_of(loaded.func.value).rpartition(".")[2]
        if name.startswith("TF"):
            yield from _classes.loading_with(loaded, name.removeprefix("TF"))


def _fixes(tensors: list[Tensor], wanted: str) -> Iterator[Remedy]:
    intents: list[Intent] = []
    for tensor in tensors:
        token = token_in(tensor)
        asked = token.source.last_call.view("return_tensors") if token and token.source else None
        if not isinstance(asked, Const) or asked.node is None or asked.value != tensor.framework:
            return
        intents.append(Replace(asked.node, f'"{wanted}"'))
    yield Remedy(f'Use `return_tensors="{wanted}"`', intents)
