"""The loss and the optimizer of a charge model."""

from dataclasses import dataclass
from typing import Any, get_args

import keras

from legal_keras.losses import SparseFocalLoss
from legal_keras.tasks.charges.networks import has_backbone
from legal_keras.tasks.charges.spec import Loss, Optimizer
from legal_keras.training.optimizers import RateScales, adam_optimizer

_SHARE_BEFORE_FINISH = 25 / 30  # of the epochs, as in the paper
_LOSSES = {"focal": SparseFocalLoss, "cross-entropy": keras.losses.SparseCategoricalCrossentropy}


@dataclass(frozen=True)
class Recipe:
    """A loss and an optimizer. A saved folder holds these fields."""

    loss: Loss = "focal"
    optimizer: Optimizer = "adam"

    def __post_init__(self) -> None:
        if self.loss not in get_args(Loss) or self.optimizer not in get_args(Optimizer):
            raise ValueError(
                f"Expected a loss among {get_args(Loss)}, and an optimizer among "
                f"{get_args(Optimizer)}; got {self.loss!r} and {self.optimizer!r}."
            )

    def compile(
        self,
        model: keras.Model,
        learning_rate: Any,
        backbone_learning_rate: Any,
        *,
        scales: RateScales = (),
    ) -> None:
        """Compiles the model with this loss and Adam. A learning rate may be a schedule."""
        optimizer = adam_optimizer(
            learning_rate,
            backbone=model.get_layer("backbone") if has_backbone(model) else None,
            backbone_learning_rate=backbone_learning_rate,
            scales=scales,
        )
        accuracy = keras.metrics.SparseCategoricalAccuracy(name="accuracy")
        loss = _LOSSES[self.loss](from_logits=True)
        model.compile(optimizer=optimizer, loss=loss, metrics=[accuracy])


def epochs_before_finish(epochs: int) -> int:
    """Returns the number of epochs over which Adam's learning rate falls, in either recipe.

    The rest are the finish, in which SGD takes over or Adam keeps its final rate.
    """
    return round(epochs * _SHARE_BEFORE_FINISH)
