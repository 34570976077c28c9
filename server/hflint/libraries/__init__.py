"""What each library does to values. It emits events; it neither diagnoses nor reads files."""
