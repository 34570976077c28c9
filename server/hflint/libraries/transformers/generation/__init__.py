"""`generate`, the settings that it combines, and what it returns."""
