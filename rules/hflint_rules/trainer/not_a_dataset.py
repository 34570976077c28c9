"""A Trainer is given something that is not a dataset, or a slice is used as if it were one.

The Trainer takes `dataset[0]`, `dataset[1]` and so on, and expects a dict for each. A DataFrame,
a tokenizer's result, a dict of columns, a `DatasetDict`, a `DataLoader` and a `TensorDataset` are
all accepted by the constructor, and fail once training starts. `dataset[:100]` is a plain dict of
columns; `dataset.select(range(100))` is a dataset.

```text error
vars() argument must have __dict__ attribute
```

```text error
'dict' object has no attribute 'map'
```

## Example

```python
from transformers import AutoModelForSequenceClassification, AutoTokenizer
from transformers import Trainer, TrainingArguments

tokenizer = AutoTokenizer.from_pretrained("distilbert-base-uncased")
model = AutoModelForSequenceClassification.from_pretrained("distilbert-base-uncased")
encoded = tokenizer(["a fine day", "rain again", "sun", "fog"], padding=True)
encoded["labels"] = [1, 0, 1, 0]

args = TrainingArguments("out", max_steps=1, save_strategy="no", report_to="none")
trainer = Trainer(model, args, train_dataset=encoded)  # <-
trainer.train()
```

```text error
The batch received was empty
```

```diff
+from datasets import Dataset
-trainer = Trainer(model, args, train_dataset=encoded)
+trainer = Trainer(model, args, train_dataset=Dataset.from_dict(encoded))
```
"""

from collections.abc import Iterator

from hflint.flow.events import Misused
from hflint.flow.mappings import Dict
from hflint.flow.scalars import Text, widened
from hflint.flow.sequences import Seq
from hflint.flow.values import Value
from hflint.libraries.arrays import Tensor
from hflint.libraries.batching.events import Collated
from hflint.libraries.datasets.splits import DatasetDict
from hflint.libraries.transformers.tokenizers.state import Encoding
from hflint.libraries.transformers.trainer.events import DatasetTaken
from hflint.rule import Report, Rule, Site
from hflint_rules._wording import quoted, sentence
from hflint_rules.trainer import _not_a_dataset_fixes as fixes
from hflint_rules.trainer._phases import phase_name

rule = Rule("not-a-dataset", __doc__, order=10)


@rule.on(DatasetTaken)
def check_container(event: DatasetTaken, site: Site) -> Iterator[Report]:
    value, node = event.dataset.value, event.dataset.node
    if what := _described_container(value, has_own_collator=event.has_own_collator is not False):
        yield Report(
            f"{sentence(quoted(node, 'this'))} is {what}, not a dataset of rows, so "
            f"{phase_name(event.step)} fails.",
            [node],
            value.trace,
            lambda names: fixes.convert(event),
        )


@rule.on(Collated)
def check_rows(event: Collated, site: Site) -> Iterator[Report]:
    feed, step, row = event.feed, event.step, widened(event.row)
    if step is None or feed is None or not event.is_direct or event.collator.kind == "torch":
        return
    what = _described_row(row)
    # The language-modelling collator takes bare rows of ids.
    if what and (isinstance(row, Text) or event.collator.kind != "language-modeling"):
        yield Report(
            f"Each row of {quoted(feed.dataset_node, 'the dataset')} is "
            f"{what}, but {event.collator.name} needs a dict of "
            f"the model's inputs, so {phase_name(step)} fails.",
            [feed.dataset_node],
            row.trace,
            lambda names: fixes.make_rows(feed, step, row),
        )


@rule.on(Misused)
def check_slice_as_dataset(event: Misused, site: Site) -> Iterator[Report]:
    value, node = event.value, fixes.slice_of(event.value)
    if event.operation != "attribute" or node is None:
        return
    if site.facts.exists(f"datasets.Dataset.{event.detail}"):
        yield Report(
            f"{sentence(quoted(node, 'a slice of a dataset'))} is a plain dict of columns, "
            f"not a dataset, so `.{event.detail}` fails.",
            [node],
            value.trace,
            lambda names: fixes.select(value),
        )


def _described_row(row: Value) -> str | None:
    if isinstance(row, Seq):
        return f"a {row.kind}" if row.kind in ("tuple", "list") else None
    if isinstance(row, Tensor):
        return "a tensor" if row.framework == "pt" else None
    return "a string" if isinstance(row, Text) else None


def _described_container(value: Value, *, has_own_collator: bool) -> str | None:
    if isinstance(value, Encoding):
        # Its rows are `tokenizers.Encoding`s, which the user's collator may well read.
        return None if has_own_collator else "a tokenizer's result"
    if isinstance(value, DatasetDict):
        return "a DatasetDict of splits"
    if isinstance(value, Dict):
        return "a dict of columns" if value.fields.names or fixes.slice_of(value) else None
    if value.is_instance("pandas.DataFrame"):
        return "a DataFrame"
    return "a DataLoader" if value.is_instance("torch.utils.data.DataLoader") else None
