"""The default learning rates of every task, and how fine-tuning scales them."""

import math

NEW_MODEL_RATE = 3e-3
GENTLE_RATE = 1e-3  # for fine-tuning, and for a new head on a backbone
NEW_LABEL_SPEED = 30.0  # the weights that score a new label move at this multiple of the peak
# A trained model is compiled at this share of the rate, since its own `fit` may get little data.
COMPILED_SHARE = 0.1


def default_rate(*, is_trained: bool, has_backbone: bool) -> float:
    """Returns the default peak learning rate."""
    return GENTLE_RATE if is_trained or has_backbone else NEW_MODEL_RATE


def fine_tuning_share(new_size: int, known_size: int) -> float:
    """Returns the share of the peak rate at which trained weights move.

    It is near 1 if the new data is far larger than what the model has learned from, and near 0 if
    it is far smaller. The root is taken because the noise of a sample falls with its root.
    """
    return math.sqrt(new_size / max(new_size + known_size, 1))
