"""From the rows of a dataset to a batch: the part that Trainer, loops and Keras share."""
