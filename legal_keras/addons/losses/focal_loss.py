"""A replacement for `tfa.losses.focal_loss`."""

from typing import Any

import keras
from keras import ops

from legal_keras.keras_internals import add_loss_name
from legal_keras.ops.packing import Tensor


@keras.saving.register_keras_serializable(package="Addons")
def sigmoid_focal_crossentropy(
    y_true: Tensor,
    y_pred: Tensor,
    alpha: float | None = 0.25,
    gamma: float | None = 2.0,
    from_logits: bool = False,
) -> Tensor:
    """Returns the binary focal loss (Lin et al., 2017), summed over the last axis.

    A positive label costs `-alpha * (1 - p) ** gamma * log(p)`, and a negative one
    `-(1 - alpha) * p ** gamma * log(1 - p)`. `compile` also takes this function by its registered
    name, "Addons>sigmoid_focal_crossentropy".

    Args:
        y_true: The labels, from 0 to 1.
        y_pred: The predictions, of the same shape.
        alpha: The weight of a positive label. With 0 or None, both labels have a weight of 1.
        gamma: The focusing parameter. The higher it is, the less easy examples count.
        from_logits: Whether the predictions are logits rather than probabilities.
    """
    _check_gamma(gamma)
    y_pred = ops.convert_to_tensor(y_pred)
    y_true = ops.cast(y_true, y_pred.dtype)
    # Keras' own focal loss clips the sigmoid of a logit, so a large error gets no gradient.
    losses = ops.binary_crossentropy(y_true, y_pred, from_logits=from_logits)
    if gamma:
        positive = ops.sigmoid(y_pred) if from_logits else y_pred
        error = y_true * (1 - positive) + (1 - y_true) * positive
        losses *= ops.power(error, ops.cast(gamma, error.dtype))
    if alpha:
        weight = ops.cast(alpha, y_true.dtype)
        losses *= y_true * weight + (1 - y_true) * (1 - weight)
    return ops.sum(losses, axis=-1)


@keras.saving.register_keras_serializable("legal_keras", name="addons.SigmoidFocalCrossEntropy")
class SigmoidFocalCrossEntropy(keras.losses.Loss):
    """The binary focal loss (Lin et al., 2017), summed over the last axis.

    See `sigmoid_focal_crossentropy` for the formula.

    Args:
        from_logits: Whether the predictions are logits rather than probabilities.
        alpha: The weight of a positive label. A negative label has the weight `1 - alpha`. With 0,
            both have the weight 1.
        gamma: The focusing parameter. The higher it is, the less easy examples count.
        reduction: How the losses of a batch are combined. The default is "none", as in
            tensorflow-addons. `fit` on JAX or PyTorch needs a reduction, such as "sum".
        name: The name of the loss.
    """

    def __init__(
        self,
        from_logits: bool = False,
        alpha: float = 0.25,
        gamma: float = 2.0,
        reduction: str | None = "none",
        name: str = "sigmoid_focal_crossentropy",
    ) -> None:
        _check_gamma(gamma)
        super().__init__(name, "sum_over_batch_size" if reduction == "auto" else reduction)
        self.from_logits, self.alpha, self.gamma = from_logits, alpha, gamma

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        if len(y_true.shape) == len(y_pred.shape) - 1 and y_pred.shape[-1] == 1:
            y_true = ops.expand_dims(y_true, -1)  # as Keras 2's `fit` did
        return sigmoid_focal_crossentropy(y_true, y_pred, self.alpha, self.gamma, self.from_logits)

    def get_config(self) -> dict[str, Any]:
        names = ("from_logits", "alpha", "gamma", "reduction", "name")
        return {name: getattr(self, name) for name in names}


def _check_gamma(gamma: float | None) -> None:
    if gamma and gamma < 0:
        raise ValueError(f"Expected a gamma of at least 0, got {gamma}.")


add_loss_name("Addons>sigmoid_focal_crossentropy", sigmoid_focal_crossentropy)
