"""What the analysis knows, shown while the user types: hover, hints and completion. No LSP."""
