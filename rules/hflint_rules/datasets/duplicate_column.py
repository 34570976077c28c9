"""A column is renamed to, or added under, a name that the dataset already has.

`rename_column` and `add_column` never overwrite. Remove the old column first, or leave the step
out if its work is already done.

## Example

```python
from datasets import Dataset

posts = Dataset.from_dict({"label": ["spam", "ham"], "is_spam": [1, 0]})
posts = posts.rename_column("is_spam", "label")  # <-
```

```text error
ValueError: New column name label already in the dataset.
```

```diff
-posts = posts.rename_column("is_spam", "label")
+posts = posts.remove_columns("label").rename_column("is_spam", "label")
```
"""

import ast
from collections.abc import Iterator

from hflint.edits.intents import Wrap
from hflint.flow.trace import combine
from hflint.libraries.arrays import layout_of
from hflint.libraries.datasets.events import ColumnExists
from hflint.libraries.transformers.tokenizers.state import TokenId
from hflint.rule import Remedy, Report, Rule, Site
from hflint_rules._wording import sentence
from hflint_rules.datasets._places import receiver_of, subject, without_call, written_in

rule = Rule("duplicate-column", __doc__)


@rule.on(ColumnExists)
def name_in_use(event: ColumnExists, site: Site) -> Iterator[Report]:
    yield Report(
        f"{sentence(subject(site.node))} already has a column `{event.name.value}`, so "
        f"`{event.method}` fails.",
        [written_in(event.name, site.node)],
        combine(event.dataset.trace, event.name.trace),
        lambda _: _fixes(event, site.node),
    )


def _fixes(event: ColumnExists, call: ast.AST) -> Iterator[Remedy]:
    name, receiver = event.name.value, receiver_of(call)
    if receiver is None:
        return
    remove = Wrap(receiver, after=f'.remove_columns("{name}")')
    edits = [
        Remedy(f"Remove the old `{name}` first", [remove]),
        Remedy(f"Keep the `{name}` that is there", without_call(call)),
    ]
    # Token ids were made on purpose, by an earlier `map`.
    is_wanted = isinstance(layout_of(event.dataset.columns.value(name)).element, TokenId)
    yield from reversed(edits) if is_wanted else edits
