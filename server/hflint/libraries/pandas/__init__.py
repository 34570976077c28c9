"""pandas, as far as data passes through it on its way to a tokenizer or a dataset."""
