"""How a charge model is trained: its loss and its optimizer."""

from dataclasses import dataclass
from typing import Any

import keras

from legal_keras._optimizers import with_another_for
from legal_keras.callbacks import AdamToSGD
from legal_keras.losses import SparseFocalLoss

LEARNING_RATE = 3e-3
BACKBONE_RATE = 2e-5

_SHARE_OF_ADAM = 25 / 30


@dataclass(frozen=True)
class Recipe:
    """The defaults are those of SAttCaps."""

    loss: str = "focal"
    optimizer: str = "adam-sgd"

    def __post_init__(self) -> None:
        if self.loss not in ("focal", "cross-entropy") or self.optimizer not in (
            "adam",
            "adam-sgd",
        ):
            raise ValueError(
                "Expected the loss 'focal' or 'cross-entropy', and the optimizer 'adam' or "
                f"'adam-sgd'; got {self.loss!r} and {self.optimizer!r}."
            )

    def compile(
        self, model: keras.Model, rate: Any = LEARNING_RATE, backbone_rate: Any = BACKBONE_RATE
    ) -> None:
        optimizer = _adam(rate)
        if has_backbone(model):
            optimizer = with_another_for(
                model.get_layer("backbone"), _adam(backbone_rate), optimizer
            )
        loss = (
            SparseFocalLoss if self.loss == "focal" else keras.losses.SparseCategoricalCrossentropy
        )
        accuracy = keras.metrics.SparseCategoricalAccuracy(name="accuracy")
        model.compile(optimizer=optimizer, loss=loss(from_logits=True), metrics=[accuracy])

    def adam_epochs(self, epochs: int) -> int:
        return epochs if self.optimizer == "adam" else round(epochs * _SHARE_OF_ADAM)

    def callbacks(self, epochs: int) -> list[keras.callbacks.Callback]:
        return [] if self.optimizer == "adam" else [AdamToSGD(self.adam_epochs(epochs))]


def has_backbone(model: keras.Model) -> bool:
    return any(layer.name == "backbone" for layer in model.layers)


def _adam(rate: Any) -> keras.optimizers.Optimizer:
    return keras.optimizers.Adam(rate, beta_2=0.99, global_clipnorm=1.0)
