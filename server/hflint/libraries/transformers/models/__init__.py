"""Models, their configs and their outputs."""
