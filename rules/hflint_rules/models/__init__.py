"""Loading a model, calling it, and reading its output."""
