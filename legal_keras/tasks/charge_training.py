"""The epochs of a charge network: their batches, their rates, and what follows each."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from legal_keras._optimizers import Scales
from legal_keras.tasks import training
from legal_keras.tasks.charge_examples import Examples
from legal_keras.tasks.charge_recipe import BACKBONE_RATE, Recipe
from legal_keras.tasks.fine_tuning import NEW_LABEL_SPEED
from legal_keras.tasks.normalization import Statistics


def train_network(
    model: keras.Model,
    recipe: Recipe,
    examples: Examples,
    dev_accuracy: Callable[[], float],
    *,
    epochs: int,
    learning_rate: float,
    rate_share: float,
    is_new: Sequence[bool],
    max_tokens: int,
    joined: float,
    seed: int,
    **loop: Any,
) -> training.History:
    """Trains the network at `rate_share` of the rates, and the labels that are new at more.

    The other arguments are as for `ChargePredictor.fit`, and `loop` as for `training.train`.
    """
    shuffled = partial(examples.shuffled, max_tokens=max_tokens, joined=joined, batch_size=None)

    def dataset_for(epoch: int) -> tf.data.Dataset:
        return shuffled(seed=seed * epochs + epoch)

    first = dataset_for(0)
    statistics = Statistics(model, first, examples.has_all_labels)

    def score_epoch() -> float:
        statistics.refresh()
        return dev_accuracy()

    steps = recipe.adam_epochs(epochs) * len(first)
    peaks = (rate_share * learning_rate, rate_share * BACKBONE_RATE)
    rates = [training.cosine(peak, steps, end=0.1) for peak in peaks]

    def compile_model(learner: keras.Model) -> None:
        statistics.hold(learner)
        recipe.compile(learner, *rates, scales=rate_scales(learner, is_new, rate_share))

    try:
        return training.train(
            model,
            compile_model,
            dataset_for,
            score_epoch,
            metric="dev_accuracy",
            epochs=epochs,
            callbacks=recipe.callbacks(epochs),
            **loop,
        )
    finally:
        statistics.release(model)


def rate_scales(model: keras.Model, is_new: Sequence[bool], rate_share: float) -> Scales:
    """Speeds up the last layer's weights for new labels, at `rate_share` of the learning rate."""
    by_label = np.where(is_new, NEW_LABEL_SPEED / rate_share, 1.0)
    last = [layer for layer in model.layers if layer.name == "charges" and any(is_new)]
    return [(weight, by_label) for layer in last for weight in layer.weights]
