"""Mistakes in what a model is given to learn from."""
