"""The default learning rates of every task, and how fine-tuning scales them."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

NEW_MODEL_RATE = 3e-3
FINE_TUNING_RATE = 1e-3  # also for a new head on a backbone
_NEW_LABEL_LR_MULTIPLIER = 30.0  # of the peak learning rate, for the weights that score a new label
_PLAIN_FIT_LR_SCALE = 0.1


def default_rate(*, is_trained: bool, has_backbone: bool) -> float:
    """Returns the default peak learning rate."""
    return FINE_TUNING_RATE if is_trained or has_backbone else NEW_MODEL_RATE


def fine_tuning_lr_scale(new_size: int, known_size: int) -> float:
    """Returns the factor on the learning rate of weights that are already trained.

    It is near 1 if the new data is far larger than what the model has learned from, and near 0 if
    it is far smaller. The root is taken because the noise of a sample falls with its root.
    """
    return math.sqrt(new_size / max(new_size + known_size, 1))


def plain_fit_lr_scale(*, is_trained: bool) -> float:
    """Returns that factor for the user's own `model.fit`, which may be given very little data."""
    return _PLAIN_FIT_LR_SCALE if is_trained else 1.0


def new_label_multipliers(is_new: ArrayLike, lr_scale: float) -> NDArray[np.float64]:
    """Returns a learning rate multiplier for each label, for an optimizer scaled by `lr_scale`."""
    return np.where(is_new, _NEW_LABEL_LR_MULTIPLIER / lr_scale, 1.0)
