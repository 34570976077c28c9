"""The collators of transformers: `classes` makes them, `default` and `padding` make batches."""
