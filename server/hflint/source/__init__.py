"""Scripts and notebooks as text and syntax. Knows nothing of Hugging Face or LSP."""
