"""Small edits that keep the formatting around them. Knows nothing of Hugging Face."""
