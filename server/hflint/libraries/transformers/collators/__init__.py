"""The collators of transformers."""
