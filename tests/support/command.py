"""Small programs with one known mistake each, for the tests of the front ends."""

import json

RULE = "missing-return-tensors"
SETUP = """\
from transformers import AutoModel, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained("distilbert-base-uncased")
model = AutoModel.from_pretrained("distilbert-base-uncased")
"""
BROKEN = SETUP + 'inputs = tokenizer("Good morning")\nmodel(**inputs)\n'
MENDED = BROKEN.replace('morning"', 'morning", return_tensors="pt"')
"""After the safe fix."""
UNLABELLED = """\
from transformers import AutoModelForCausalLM, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained("distilgpt2")
model = AutoModelForCausalLM.from_pretrained("distilgpt2")
batch = tokenizer("Good morning", return_tensors="pt")
model(**batch).loss.backward()
"""
"""A `missing-labels`, whose fix is unsafe."""


def notebook(*sources, indent=1, split=True, metadata=None):
    """The JSON of a notebook with a Markdown cell and then these code cells."""
    cells = [{"cell_type": "markdown", "metadata": {}, "source": ["# Café 🤗"]}]
    cells += [
        {
            "cell_type": "code",
            "execution_count": None,
            "metadata": {},
            "outputs": [],
            "source": source.splitlines(keepends=True) if split else source,
        }
        for source in sources
    ]
    content = {"cells": cells, "metadata": metadata or {}, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(content, indent=indent, ensure_ascii=False)
