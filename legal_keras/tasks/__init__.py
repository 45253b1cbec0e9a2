"""A task joins a text encoder, a Keras model and labels, and fits, predicts, saves and exports.

Each task has a folder. Its `spec.py` describes it to the catalog, and imports no TensorFlow.
"""
