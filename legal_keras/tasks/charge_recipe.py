"""How a charge model is trained: its loss and its optimizer."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import keras

from legal_keras._optimizers import ScaledAdam, Scales, with_another_for
from legal_keras.callbacks import AdamToSGD
from legal_keras.losses import SparseFocalLoss

_LEARNING_RATE = 3e-3
_HEAD_RATE = 1e-3  # on a backbone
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
        self,
        model: keras.Model,
        rate: Any = None,
        backbone_rate: Any = BACKBONE_RATE,
        *,
        scales: Scales = (),
    ) -> None:
        optimizer = _adam(fresh_rate(model) if rate is None else rate, scales)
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


def fresh_rate(model: keras.Model) -> float:
    """The default peak rate for a model that has had no training."""
    return _HEAD_RATE if has_backbone(model) else _LEARNING_RATE


def _adam(rate: Any, scales: Scales = ()) -> keras.optimizers.Optimizer:
    kind: Any = partial(ScaledAdam, scales=scales) if scales else keras.optimizers.Adam
    return kind(rate, beta_2=0.99, global_clipnorm=1.0)
