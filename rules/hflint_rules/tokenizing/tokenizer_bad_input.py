"""A tokenizer is given something other than a string or a list of strings.

It takes a string, or a list or tuple of them. It refuses a pandas Series, a NumPy array, a
generator, a whole dataset or row, and the lazy column that `dataset["text"]` gives from datasets 4
on. Sentences that are already split into words need `is_split_into_words=True`; without it each
inner list is read as a pair of texts.

A list that holds None, or lists of words, is reported as:

```text error
TypeError: TextEncodeInput must be Union[TextInputSequence, Tuple[InputSequence, InputSequence]]
```

## Example

```python
import pandas as pd
from transformers import AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained("distilbert-base-uncased")
notes = pd.DataFrame({"text": ["Rain again.", "The ferry leaves at nine."]})

inputs = tokenizer(notes["text"], padding=True)  # <-
```

```text error
ValueError: text input must be of type `str` (single example), `list[str]` (batch or single
pretokenized example) or `list[list[str]]` (batch of pretokenized examples)
```

```diff
-inputs = tokenizer(notes["text"], padding=True)
+inputs = tokenizer(notes["text"].tolist(), padding=True)
```
"""

from collections.abc import Iterator

from hflint.flow.mappings import Dict
from hflint.flow.scalars import Number, Text, widened
from hflint.flow.sequences import Seq
from hflint.flow.trace import combine
from hflint.flow.values import Value
from hflint.libraries.datasets.cells import TextOrEmpty
from hflint.libraries.python.files import TextFile
from hflint.libraries.transformers.tokenizers.events import InputRefused
from hflint.rule import Report, Rule, Site
from hflint_rules._wording import quoted, sentence
from hflint_rules.tokenizing._tokenizer_bad_input_fixes import fixes

rule = Rule("tokenizer-bad-input", __doc__, order=10)

_KINDS = {
    "pandas.Series": "a pandas Series",
    "pandas.DataFrame": "a DataFrame",
    "numpy.ndarray": "a NumPy array",
    "torch.Tensor": "a tensor",
    "datasets.Column": "a lazy Column",
    "datasets.Dataset": "a Dataset",
}
_TAKES = "A tokenizer takes only a string or a list of strings."
_PROBLEMS = {
    "nothing": f"is None. {_TAKES}",
    "words": "holds lists of words. Without `is_split_into_words=True` the tokenizer reads each "
    "as a pair of texts, and fails.",
    "unsplit": "is a string, but `is_split_into_words=True` needs a list of words, so the "
    "tokenizer fails.",
    "batch": "is a list of texts, but this method encodes one text and fails on a batch.",
    "unpaired": "is one text and its partner is a batch. The tokenizer needs as many of each.",
}


@rule.on(InputRefused)
def _refused(event: InputRefused, site: Site) -> Iterator[Report]:
    arguments = event.arguments
    value, node = arguments.view(event.parameter), arguments.node_of(event.parameter)
    if event.reason == "container":
        problem = f"is {_kind(value)}. {_TAKES}"
    elif event.reason == "member":
        problem = f"holds {_kind(_odd_member(value))}. {_TAKES}"
    else:
        problem = _PROBLEMS[event.reason]
    yield Report(
        f"{sentence(quoted(node, 'the input'))} {problem}",
        at=[node if event.reason != "words" else None],
        trace=combine(value.trace, arguments.assumed("is_split_into_words")),
        fixes=lambda _: fixes(event),
    )


def _kind(value: Value) -> str:
    if value.is_none():
        return "None"
    if isinstance(value, TextOrEmpty):
        return "the file's empty cells, which are None or NaN"
    if isinstance(value, Seq):
        return {"set": "a set", "iterator": "an iterator"}.get(value.kind, "a list of numbers")
    if isinstance(value, TextFile):
        return "an open file"
    if isinstance(widened(value), Number):
        return "a number"
    known = (kind for name, kind in _KINDS.items() if value.is_instance(name))
    return next(known, "a dict" if isinstance(value, Dict) else "something other than text")


def _odd_member(value: Value) -> Value:
    members = [*value.items, value.member()] if isinstance(value, Seq) else [value]
    return next((m for m in members if not isinstance(widened(m), Text)), members[-1])
