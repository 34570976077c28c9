"""An abstract interpreter of Python. It knows nothing of Hugging Face and does no I/O."""
