"""Programs for the editor's tests. An emoji before a finding makes the column units matter."""

SETUP = """\
from transformers import AutoModelForSequenceClassification, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained("distilbert-base-uncased")
model = AutoModelForSequenceClassification.from_pretrained("distilbert-base-uncased")
"""
ENCODE = 'mood = "😀é"; inputs = tokenizer("A fine day")\n'
CALL = 'mood = "😀😀"; outputs = model(**inputs)\n'
LISTS = SETUP + ENCODE + CALL
TENSORS = LISTS.replace('day")', 'day", return_tensors="pt")')
RULE = "missing-return-tensors"
FLAGGED = 'tokenizer("A fine day")'
