"""Keras and the part of TensorFlow that feeds it.

`feeding` turns a table of `datasets` into the `tf.data.Dataset` of `data`. `training` hands its
batches to the model, under one of the `losses`. `state` holds the values and the events.
"""
