"""Brings the statistics of a capsule model's batch normalisation up to date with its weights."""

import keras
import numpy as np
import tensorflow as tf

_MODELS = ("sattcaps", "secaps", "cnn_capsule")  # a user's own is left to Keras
_BATCHES = 24


class Statistics:
    """Capsules differ little from case to case, and one step of training can move them further.

    Keras' moving averages then trail so far that a model with a low loss predicts at chance.
    These are measured on the first batches of `dataset`.
    """

    def __init__(self, model: keras.Model, dataset: tf.data.Dataset) -> None:
        self._layers = [
            layer
            for layer in model.layers
            if isinstance(layer, keras.layers.BatchNormalization) and layer.trainable
        ]
        self._probe = None
        if self._layers and model.name.removesuffix("_ngrams") in _MODELS:
            capsules = {layer.name: layer.input for layer in self._layers}
            self._probe = keras.Model({"tokens": model.input["tokens"]}, capsules)
            self._batches = [x["tokens"] for x, _ in dataset.take(_BATCHES).as_numpy_iterator()]

    def refresh(self) -> None:
        if self._probe is None:
            return
        seen = [self._probe.predict_on_batch({"tokens": tokens}) for tokens in self._batches]
        for layer in self._layers:
            values = np.concatenate([batch[layer.name] for batch in seen], dtype=np.float32)
            layer.moving_mean.assign(values.mean(axis=0))
            layer.moving_variance.assign(values.var(axis=0))
