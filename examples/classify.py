"""Rates two reviews. The tokenizer returns lists where the model needs tensors."""

from transformers import AutoModelForSequenceClassification, AutoTokenizer

CHECKPOINT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
tokenizer = AutoTokenizer.from_pretrained(CHECKPOINT)
model = AutoModelForSequenceClassification.from_pretrained(CHECKPOINT)

reviews = ["A quiet triumph.", "Two hours that I will never get back."]
batch = tokenizer(reviews)
print(model(**batch).logits.argmax(-1))
