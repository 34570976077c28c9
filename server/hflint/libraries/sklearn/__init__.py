"""scikit-learn, where it splits data, encodes labels or is given a model's results."""
