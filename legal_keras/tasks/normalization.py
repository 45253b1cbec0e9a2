"""Keeps the statistics of a capsule model's batch normalisation right while it trains."""

import keras
import numpy as np
import tensorflow as tf

_MODELS = ("sattcaps", "secaps", "cnn_capsule")  # a user's own is left to Keras
_BATCHES = 24


class Statistics:
    """Capsules differ little from case to case, and one step of training can move them further.

    Keras' moving averages then trail so far that a model with a low loss predicts at chance. So
    they are measured on the first batches of `dataset`.

    Where that lacks some of a trained model's labels, the model's own are held. The capsules of a
    few charges vary so little that any other charge would get a huge logit.
    """

    def __init__(self, model: keras.Model, dataset: tf.data.Dataset, has_all_labels: bool) -> None:
        layers = [
            layer
            for layer in model.layers
            if isinstance(layer, keras.layers.BatchNormalization)
            and layer.trainable
            and model.name.removesuffix("_ngrams") in _MODELS
        ]
        is_trained = any(layer.moving_mean.numpy().any() for layer in layers)
        self._held = [x.name for x in layers] if is_trained and not has_all_labels else []
        self._measured = [] if self._held else layers
        if self._measured:
            capsules = {layer.name: layer.input for layer in layers}
            self._probe = keras.Model({"tokens": model.input["tokens"]}, capsules)
            self._batches = [x["tokens"] for x, _ in dataset.take(_BATCHES).as_numpy_iterator()]

    def hold(self, model: keras.Model) -> None:
        """Until `release`, the model or its copy trains with the statistics that are to be held."""
        for layer in map(model.get_layer, self._held):
            layer.trainable = False
            layer.gamma.trainable = layer.beta.trainable = True

    def release(self, model: keras.Model) -> None:
        for layer in map(model.get_layer, self._held):
            layer.trainable = True

    def refresh(self) -> None:
        if not self._measured:
            return
        seen = [self._probe.predict_on_batch({"tokens": tokens}) for tokens in self._batches]
        for layer in self._measured:
            values = np.concatenate([batch[layer.name] for batch in seen], dtype=np.float32)
            layer.moving_mean.assign(values.mean(axis=0))
            layer.moving_variance.assign(values.var(axis=0))
