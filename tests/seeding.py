"""Gives every test and every shared fixture the same random numbers, in any order of tests."""

from unittest import mock


def seed_everything():
    """Seeds Python, NumPy and the backend. `fit` shuffles arrays with TensorFlow's generator.

    Seeding TensorFlow also drops its cached kernels, which is slow, so they are kept here. That
    affects only eager calls of `tf.random`, which the tests should replace by NumPy's generator.
    """
    import keras

    with mock.patch("tensorflow.python.pywrap_tfe.TFE_ContextClearCaches"):
        keras.utils.set_random_seed(0)
