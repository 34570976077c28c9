"""Mistakes with TensorFlow models and Keras."""
