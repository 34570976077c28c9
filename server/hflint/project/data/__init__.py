"""The splits and columns of datasets and data files, from a bounded look at them."""
