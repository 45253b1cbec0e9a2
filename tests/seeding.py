"""Gives every test and every shared fixture the same random numbers, in any order of tests."""

from unittest import mock


def seed_everything():
    """Seeds Python, NumPy and the backend. `fit` shuffles arrays with TensorFlow's generator.

    Seeding TensorFlow normally drops its cached kernels, which is slow, so they are kept here. As a
    result, an eager call of `tf.random` is not repeatable. Draw a test's data with NumPy instead.
    """
    import keras

    with mock.patch("tensorflow.python.pywrap_tfe.TFE_ContextClearCaches"):
        keras.utils.set_random_seed(0)
