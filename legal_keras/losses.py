"""General-purpose Keras losses."""

from typing import Any

import keras
from keras import ops

from legal_keras.ops.packing import Tensor

__all__ = ["SparseFocalLoss"]


@keras.saving.register_keras_serializable(package="legal_keras")
class SparseFocalLoss(keras.losses.Loss):
    """The multi-class focal loss (Lin et al., 2017; Le et al., 2020, equation 8).

    With p the predicted probability of the true class,

        loss = -alpha * (1 - p) ** gamma * log(p)

    This is `keras.losses.CategoricalFocalCrossentropy` for integer labels, with one difference.
    Keras' loss clips p at 1e-7 even when it is given logits, so the worst mistakes have no
    gradient. This loss does not clip logits.

    Args:
        alpha: A factor that scales the loss.
        gamma: The focusing parameter. The higher it is, the less easy examples count; 0 gives
            cross-entropy.
        from_logits: Whether the predictions are logits rather than probabilities.
        name: The name of the loss.
        **kwargs: Passed to `keras.losses.Loss`, such as `reduction`.

    Example:
        >>> label, probabilities = ops.array([1]), ops.array([[0.5, 0.5]])
        >>> round(float(SparseFocalLoss()(label, probabilities)), 4)
        0.0433
    """

    def __init__(
        self,
        alpha: float = 0.25,
        gamma: float = 2.0,
        from_logits: bool = False,
        name: str = "sparse_focal_loss",
        **kwargs: Any,
    ) -> None:
        super().__init__(name=name, **kwargs)
        self.alpha = alpha
        self.gamma = gamma
        self.from_logits = from_logits

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        nll = keras.losses.sparse_categorical_crossentropy(y_true, y_pred, self.from_logits)
        # This is 1 - p. It is kept above zero, where a power may have no finite gradient.
        error = ops.maximum(-ops.expm1(-nll), 1e-12)
        return self.alpha * error**self.gamma * nll

    def get_config(self) -> dict[str, Any]:
        names = ("alpha", "gamma", "from_logits")
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}
