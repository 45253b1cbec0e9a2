"""The learning rates at which a trained model of any task is fine-tuned."""

import math

RATE = 1e-3  # the default peak
NEW_LABEL_SPEED = 30.0  # the weights that score a new label move at this multiple of the peak
# A trained model is compiled at this share of the rate, since its own `fit` may get little data.
COMPILED_SHARE = 0.1


def rate_share(new_size: int, known_size: int) -> float:
    """The share of the peak rate at which trained weights move.

    It is near 1 if the new data is far larger than what the model has learned from, and near 0 if
    it is far smaller. The root is taken because the noise of a sample falls with its root.
    """
    return math.sqrt(new_size / max(new_size + known_size, 1))
