"""Mistakes with the columns, the splits and the methods of a dataset."""
