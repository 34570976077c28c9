"""Rules on tokenizers and what they return."""
