"""Tensor functions without weights, on which the layers are built.

They use only `keras.ops`, so they run on every backend. The exception is `fused_lstm`, which calls
a TensorFlow kernel.
"""

import keras  # noqa: F401  # first, as `registration.py` explains

__all__: list[str] = []
