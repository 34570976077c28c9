"""Rules on `generate`."""
