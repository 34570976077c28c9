"""A Trainer gets a dataset with no `input_ids`.

The Trainer does not tokenize, even when it is given a tokenizer: it only pads. It also drops every
column that the model's `forward` does not name, so raw text, and ids stored under another name,
never reach the collator. A common cause is passing the dataset from before `map`.

```text error
No columns in the dataset match the model's forward method signature
```

## Example

```python
from datasets import Dataset
from transformers import AutoModelForSequenceClassification, AutoTokenizer
from transformers import Trainer, TrainingArguments

tokenizer = AutoTokenizer.from_pretrained("distilbert-base-uncased")
model = AutoModelForSequenceClassification.from_pretrained("distilbert-base-uncased")
notes = Dataset.from_dict({"note": ["a fine day", "rain again"], "label": [1, 0]})

trainer = Trainer(
    model,
    TrainingArguments("out", max_steps=1, save_strategy="no", report_to="none"),
    train_dataset=notes,  # <-
    processing_class=tokenizer,
)
trainer.train()
```

```text error
You should supply an encoding or a list of encodings to this method that includes input_ids
```

```diff
-    train_dataset=notes,
+    train_dataset=notes.map(lambda rows: tokenizer(rows["note"], truncation=True), batched=True),
```
"""

from collections.abc import Iterator

from hflint.flow.fields import Fields
from hflint.flow.mappings import Dict
from hflint.flow.trace import combine
from hflint.flow.values import Value
from hflint.libraries.batching.collator import Collator
from hflint.libraries.batching.events import Collated
from hflint.libraries.batching.feed import Feed, TrainerStep
from hflint.libraries.transformers.models.events import ModelCalled
from hflint.libraries.transformers.models.heads import TEXT_HEADS
from hflint.libraries.transformers.models.state import Model
from hflint.libraries.transformers.tokenizers.state import Tokenizer
from hflint.libraries.transformers.trainer.events import OwnModelCalled
from hflint.rule import Report, Rule, Site
from hflint_rules._wording import listing, quoted, sentence
from hflint_rules.trainer import _untokenized_dataset_fixes as fixes
from hflint_rules.trainer._phases import phase_name

rule = Rule("untokenized-dataset", __doc__, order=10)

# With any of these a text model has something to read.
_INPUTS = ("input_ids", "inputs_embeds", "inputs", "encoder_outputs", "pixel_values")


@rule.on(Collated)
def check_collator(event: Collated, site: Site) -> Iterator[Report]:
    """A tokenizer pads only what has `input_ids`, whatever the model needs."""
    feed, step = event.feed, event.step
    if feed is None or step is None or not event.is_direct:
        return
    is_padded = isinstance(event.collator.tokenizer, Tokenizer)
    if is_padded or (_reads_ids(step.arguments.view("model")) and _lacks_inputs(event.fields)):
        yield from _report(feed, step)


@rule.on(ModelCalled)
def check_stock_model(event: ModelCalled, site: Site) -> Iterator[Report]:
    if event.step and event.feed and _reads_ids(event.model) and _lacks_inputs(event.inputs):
        yield from _report(event.feed, event.step)


@rule.on(OwnModelCalled)
def check_own_model(event: OwnModelCalled, site: Site) -> Iterator[Report]:
    has_no_input = event.inputs.closed and set(event.inputs) <= {"labels", "attention_mask"}
    if event.feed and "input_ids" in event.unfilled and has_no_input:
        yield from _report(event.feed, event.step)


def _reads_ids(model: Value) -> bool:
    return isinstance(model, Model) and model.head in TEXT_HEADS


def _lacks_inputs(inputs: Fields) -> bool:
    return all(inputs.has(name) is False for name in _INPUTS)


def _report(feed: Feed, step: TrainerStep) -> Iterator[Report]:
    row = feed.row
    if not isinstance(row, Dict) or not isinstance(feed.collator, Collator):
        return
    if row.fields.has("input_ids") is not False:
        return
    name = sentence(quoted(feed.dataset_node, "the dataset"))
    if renamed := fixes.misnamed(row.fields).get("input_ids"):
        problem = f"{name} holds its token ids in `{renamed}`, not in `input_ids`"
    else:
        problem = f"{name} has {listing(row.fields.names)} but no `input_ids`"
    yield Report(
        f"{problem}, and the Trainer does not tokenize or rename, so {phase_name(step)} fails.",
        [feed.dataset_node],
        combine(feed.dataset.trace, row.trace),
        lambda names: fixes.supply_ids(feed, step, row.fields, names),
    )
