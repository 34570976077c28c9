"""Mistakes in what a model is given to learn from.

The rules share these modules, all of which start from a `ModelCalled`:

    _batch              its labels, where they come from, and the head that takes them
    _missing_loss       the call whose loss an event needed and did not get
    _misnamed_columns   the columns that were probably meant as labels
    _heads              fixes that load another head
    _keeping_labels     fixes that bring existing labels as far as the model
    _making_labels      fixes that create labels
"""
