"""The epochs of a charge network: their batches, their rates, and what follows each."""

from collections.abc import Callable
from functools import partial
from typing import Any

import keras
import tensorflow as tf

from legal_keras.tasks import training
from legal_keras.tasks.charge_examples import Examples
from legal_keras.tasks.charge_recipe import BACKBONE_RATE, Recipe
from legal_keras.tasks.normalization import Statistics


def train_network(
    model: keras.Model,
    recipe: Recipe,
    examples: Examples,
    dev_accuracy: Callable[[], float],
    *,
    epochs: int,
    learning_rate: float,
    max_tokens: int,
    joined: float,
    seed: int,
    **loop: Any,
) -> training.History:
    """The arguments are as for `ChargePredictor.fit`, and `loop` as for `training.train`."""
    shuffled = partial(examples.shuffled, max_tokens=max_tokens, joined=joined, batch_size=None)

    def dataset_for(epoch: int) -> tf.data.Dataset:
        return shuffled(seed=seed * epochs + epoch)

    first = dataset_for(0)
    statistics = Statistics(model, first, examples.has_all_labels)

    def score_epoch() -> float:
        statistics.refresh()
        return dev_accuracy()

    steps = recipe.adam_epochs(epochs) * len(first)
    rates = [training.cosine(rate, steps, end=0.1) for rate in (learning_rate, BACKBONE_RATE)]

    def compile_model(learner: keras.Model) -> None:
        statistics.hold(learner)
        recipe.compile(learner, *rates)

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
