"""Small edits that keep the formatting around them. Knows nothing of Hugging Face.

Rules use `intents` and `spelling`. `render` carries the intents out, through the other modules.
"""
