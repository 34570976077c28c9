"""Mistakes in turning the rows of a dataset into a batch."""
