"""Trainer, its arguments, and the trip of a batch from the dataset to the loss."""
