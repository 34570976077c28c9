"""Programs with a cursor in them, written as `§`."""

import textwrap

from hflint.source.lines import LineIndex

REVIEWS = """\
from datasets import Dataset, load_dataset
from torch.utils.data import DataLoader
from transformers import AutoModelForCausalLM, AutoModelForSequenceClassification, AutoTokenizer
from transformers import DataCollatorWithPadding, Trainer, TrainingArguments

tokenizer = AutoTokenizer.from_pretrained("distilgpt2")
model = AutoModelForSequenceClassification.from_pretrained("distilgpt2", num_labels=3)
reviews = Dataset.from_dict({"text": ["Good", "Not good at all"], "label": [1, 0]})
"""


def with_cursor(source, before=REVIEWS):
    """The text without the cursor, and the cursor's position."""
    text = before + textwrap.dedent(source)
    return text.replace("§", ""), LineIndex(text).position(text.index("§"))
