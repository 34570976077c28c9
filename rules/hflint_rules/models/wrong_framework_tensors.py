"""A torch model gets TensorFlow tensors, or a TensorFlow model gets torch tensors.

`return_tensors` has to name the model's framework: `"pt"` for a class such as `AutoModel`, `"tf"`
for one whose name starts with `TF`.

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

from collections.abc import Iterator

from hflint.edits.intents import Intent, Replace
from hflint.flow.scalars import Const
from hflint.flow.trace import combine
from hflint.libraries.arrays import Tensor
from hflint.libraries.transformers.generation.events import Generated
from hflint.libraries.transformers.models.events import ModelCalled
from hflint.libraries.transformers.tokenizers.state import token_in
from hflint.rule import Edit, Report, Rule, Site
from hflint_rules.models import _calls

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


def _fixes(tensors: list[Tensor], wanted: str) -> Iterator[Edit]:
    intents: list[Intent] = []
    for tensor in tensors:
        token = token_in(tensor)
        asked = token.source.latest.view("return_tensors") if token and token.source else None
        if not isinstance(asked, Const) or asked.node is None or asked.value != tensor.framework:
            return
        intents.append(Replace(asked.node, f'"{wanted}"'))
    yield Edit(f'Use `return_tensors="{wanted}"`', intents)
