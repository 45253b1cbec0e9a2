"""The maths without weights, in `keras.ops` alone but for `fused_lstm`."""

import keras  # noqa: F401  # first, as `registration.py` explains

__all__: list[str] = []
