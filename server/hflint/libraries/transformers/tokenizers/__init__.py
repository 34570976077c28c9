"""Tokenizers, processors and what they return."""
