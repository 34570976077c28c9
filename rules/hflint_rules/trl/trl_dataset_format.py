"""A trl trainer gets a dataset whose columns are in none of its formats.

`SFTTrainer` reads `input_ids`, or what a `formatting_func` returns, or `prompt` with `completion`,
or `messages`, or the column that `dataset_text_field` names, which is `text` by default. A `prompt`
column always calls for `completion`. `DPOTrainer` and `RewardTrainer` read `chosen` and `rejected`.
A `formatting_func` gets one row, not a batch, and returns a string. Anything else fails while
the trainer is built. Programs that import unsloth are not checked, as it has formats of its own.

```text error
KeyError: 'completion'
```

```text error
KeyError: 'chosen'
```

## Example

```python
from datasets import Dataset
from trl import SFTConfig, SFTTrainer

pairs = Dataset.from_dict({"question": ["Sky?", "Grass?"], "answer": [" Blue.", " Green."]})
args = SFTConfig("out", max_steps=1, save_strategy="no", report_to="none", use_cpu=True, bf16=False)
trainer = SFTTrainer(
    "distilgpt2",
    args=args,
    train_dataset=pairs,  # <-
)
trainer.train()
```

```text error
KeyError: 'text'
```

```diff
-    train_dataset=pairs,
+    train_dataset=pairs.rename_columns({"question": "prompt", "answer": "completion"}),
```
"""

from collections.abc import Iterator
from typing import NamedTuple

from hflint.flow.fields import Fields
from hflint.flow.mappings import Dict
from hflint.flow.scalars import Text, widened
from hflint.flow.sequences import Seq
from hflint.flow.trace import assumptions, combine
from hflint.libraries.trl.events import DatasetPrepared
from hflint.rule import Report, Rule, Site
from hflint_rules._wording import listing, quoted, sentence
from hflint_rules.trl import _dataset_format_fixes as fixes

rule = Rule("trl-dataset-format", __doc__)

_PAIR = ("chosen", "rejected")
# With these the trainer tokenizes nothing, or leaves it to a collator.
_READY = ("input_ids", "image", "images", "chosen_input_ids", "chosen_ids", "input_ids_chosen")


class Shortfall(NamedTuple):
    wanted: str
    """Words for what the trainer would accept."""
    missing: tuple[str, ...]
    """The columns that a fix should supply."""


@rule.on(DatasetPrepared)
def check_columns(event: DatasetPrepared, site: Site) -> Iterator[Report]:
    columns, settings = event.columns, event.settings.arguments
    if not _lacks(columns, *_READY) or settings.given("dataset_kwargs") is not False:
        return
    is_supervised = event.trainer == "SFTTrainer"
    found = _supervised_shortfall(event) if is_supervised else _preference_shortfall(event)
    if found is None:
        return
    wanted, missing = found
    yield Report(
        f"{sentence(quoted(event.dataset.node, 'the dataset'))} has {listing(columns.names)}, but "
        f"{event.trainer} needs {wanted}, so building it fails.",
        [event.dataset.node],
        combine(event.dataset.value.trace, event.settings.trace_of("dataset_text_field")),
        lambda names: fixes.reshape(event, missing),
    )


@rule.on(DatasetPrepared)
def check_formatting_func(event: DatasetPrepared, site: Site) -> Iterator[Report]:
    result, node = event.formatted, event.arguments.node_of("formatting_func")
    # With one of these columns the trainer may never look at the formatted text.
    is_read = _lacks(event.columns, "messages", "conversations", "prompt")
    field = event.settings.arguments.constant("dataset_text_field", str, "text")
    if isinstance(result, Seq | Dict) and is_read and field == "text":
        yield Report(
            f"{sentence(quoted(node, 'this function'))} gets one row and must return its text, "
            f"but it returns a {result.kind if isinstance(result, Seq) else 'dict'}, so building "
            "the trainer fails.",
            [node],
            combine(assumptions(result.trace), event.settings.trace_of("dataset_text_field")),
            lambda names: fixes.format_one_row(node, result),
        )


def _supervised_shortfall(event: DatasetPrepared) -> Shortfall | None:
    columns = event.columns
    if columns.has("prompt"):
        is_lacking = _lacks(columns, "completion")
        return Shortfall("`completion` beside `prompt`", ("completion",)) if is_lacking else None
    field = event.settings.arguments.constant("dataset_text_field", str, "text")
    given = event.arguments.given
    if field is None or given("formatting_func") is not False or given("dataset_text_field"):
        return None
    if not _lacks(columns, "prompt", "messages") or _may_be_share_gpt(columns):
        return None
    if _lacks(columns, field):
        return Shortfall(f"`{field}`, `messages`, or `prompt` with `completion`", (field,))
    return None


def _preference_shortfall(event: DatasetPrepared) -> Shortfall | None:
    missing = tuple(name for name in _PAIR if _lacks(event.columns, name))
    return Shortfall(listing(_PAIR), missing) if missing else None


def _may_be_share_gpt(columns: Fields) -> bool:
    """`conversations` is converted to `messages` if its turns have `from` and `value`."""
    if _lacks(columns, "conversations"):
        return False
    cell = widened(columns.value("conversations"))
    turn = cell.member() if isinstance(cell, Seq) else None
    has_other_turns = isinstance(turn, Dict) and _lacks(turn.fields, "from")
    return not isinstance(cell, Text) and not has_other_turns


def _lacks(columns: Fields, *names: str) -> bool:
    return all(columns.has(name) is False for name in names)
