"""Adapters, and what is left to train."""
