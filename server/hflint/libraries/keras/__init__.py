"""Keras and the part of TensorFlow that feeds it."""
