"""A replacement for the focal loss of `tfa.losses`."""

from legal_keras.addons.losses import focal_loss
from legal_keras.addons.losses.focal_loss import (
    SigmoidFocalCrossEntropy,
    sigmoid_focal_crossentropy,
)

__all__ = ["SigmoidFocalCrossEntropy", "focal_loss", "sigmoid_focal_crossentropy"]
