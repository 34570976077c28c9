"""Mistakes in setting up and running a Trainer.

A rule with many fixes keeps them in a `_NAME_fixes` module. The rules share `_phases` for wording,
`_returns` to find a function's `return`, and `_settings` to edit a keyword where it was written.
"""
