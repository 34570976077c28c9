"""A loss is needed from a model that has no head.

`AutoModel`, `BertModel`, `T5Model` and their kin return hidden states. They take no labels and
have no loss, even if `num_labels` is passed when they are loaded. Load the class for the task.

## Example

```python
import torch
from transformers import AutoModel, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained("distilbert-base-uncased")
model = AutoModel.from_pretrained("distilbert-base-uncased")  # <-
batch = tokenizer(["Sunny", "Sleet", "Fog"], padding=True, return_tensors="pt")
model(**batch, labels=torch.tensor([0, 1, 2])).loss.backward()
```

```text error under=4
TypeError: DistilBertModel.forward() got an unexpected keyword argument 'labels'
```

```text error under=5
AttributeError: 'BaseModelOutput' object has no attribute 'loss'
```

```diff
-from transformers import AutoModel, AutoTokenizer
+from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer
-model = AutoModel.from_pretrained("distilbert-base-uncased")
+model = AutoModelForSequenceClassification.from_pretrained("distilbert-base-uncased", num_labels=3)
```
"""

import ast
from collections.abc import Iterator

from hflint.edits.intents import Replace, SetKeyword
from hflint.edits.spelling import spell
from hflint.facts import Facts
from hflint.flow.events import Misused
from hflint.flow.scalars import Number
from hflint.flow.trace import assumptions, combine
from hflint.libraries.arrays import layout_of
from hflint.libraries.events import LossNeeded
from hflint.libraries.transformers.models.events import ModelCalled
from hflint.libraries.transformers.tokenizers.state import token_in
from hflint.rule import Edit, Report, Rule, Site
from hflint_rules._wording import sentence
from hflint_rules.labels import _batch

rule = Rule("headless-model", __doc__, order=40)


@rule.on(Misused)
@rule.on(LossNeeded)
@rule.on(ModelCalled)
def check(event: object, site: Site) -> Iterator[Report]:
    refused = isinstance(event, ModelCalled) and _labels_break_it(event)
    called = event if isinstance(event, ModelCalled) and refused else _batch.without_loss(event)
    if called is None or called.model.head != "base" or called.model.whole:
        return
    loaded = called.model.loaded and called.model.loaded.node
    trace = called.model.trace
    yield Report(
        f"{sentence(_batch.model_name(called))} has no head: it takes no labels and returns "
        "no loss. Load the class for your task.",
        [loaded, *_batch.handed_over(called)],
        combine(_batch.certain(trace), assumptions(trace) if event is called else ()),
        lambda names: _load_a_head(called, site.facts),
    )


def _labels_break_it(called: ModelCalled) -> bool:
    cls, labels = called.model.cls, called.inputs.value("labels")
    if cls is None or cls.forward is None or called.model.accepts("labels") is not False:
        return False
    needs_decoder = cls.encoder_decoder and cls.decoder_inputs_from_source is False
    is_stuck = bool(needs_decoder) and _batch.has_decoder_inputs(called) is False
    return bool(called.inputs.has("labels")) and (
        cls.forward.takes_any_keyword is False or (is_stuck and labels.is_none() is False)
    )


def _load_a_head(called: ModelCalled, facts: Facts) -> Iterator[Edit]:
    loaded = called.model.loaded
    method = getattr(loaded and loaded.node, "func", None)
    if loaded is None or loaded.node is None or not isinstance(method, ast.Attribute):
        return
    column = _batch.label_column(called)
    labels = column.entry.value if column else called.inputs.value("labels")
    layout = layout_of(labels)
    rank = len(layout.shape) - (column is None) if layout.is_complete else None
    if token_in(labels) or (rank is None and column is None):
        tasks = ["Seq2SeqLM"] if called.model.encoder_decoder else ["MaskedLM", "CausalLM"]
    else:
        tasks = ["TokenClassification" if rank == 1 else "SequenceClassification"]
    for task in tasks:
        auto, model_type = f"AutoModelFor{task}", called.model.model_type
        if (model_type and not facts.auto_class(auto, model_type)) or (
            not model_type and tasks[1:]
        ):
            continue
        name, intents = spell(method, "transformers", auto)
        seen = layout.element.occurs if isinstance(layout.element, Number) else frozenset()
        is_unset = loaded.given("num_labels") is False and loaded.given("config") is False
        if "Classification" in task and is_unset and max(seen, default=0) > 1:
            intents.append(SetKeyword(loaded.node, "num_labels", str(int(max(seen)) + 1)))
        yield Edit(f"Load it with `{auto}`", [Replace(method.value, name), *intents])
