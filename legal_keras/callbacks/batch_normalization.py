"""A callback that measures the statistics of batch normalisation after each epoch."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

import keras
import numpy as np
from keras import ops

from legal_keras.ops.packing import Tensor


class RefreshBatchNormalization(keras.callbacks.Callback):
    """Replaces the moving averages of batch normalisation by measured ones, after each epoch.

    Keras' moving averages lag behind the weights. That matters when the normalised values vary
    little between examples, as capsules do: a model with a low training loss can then predict at
    chance. This is the "precise" batch normalisation of Wu and Johnson (2021).

    The callback updates each trainable `BatchNormalization` of a functional or sequential model,
    and of any such model nested in it, but not one inside a layer of your own. It ignores masked
    steps, and runs before validation. List it before any callback that saves the model.

    Args:
        dataset: Training batches, each a tuple of inputs and targets.
        num_batches: How many batches from the start of `dataset` to measure on.

    Example:
        >>> model = keras.Sequential([keras.Input((1,)), keras.layers.BatchNormalization()])
        >>> model.compile(optimizer="sgd", loss="mse")
        >>> x = np.array([[4.0], [6.0]])
        >>> _ = model.fit(x, x, callbacks=[RefreshBatchNormalization([(x, x)])], verbose=0)
        >>> model.layers[0].moving_mean.numpy().tolist()
        [5.0]
    """

    def __init__(self, dataset: Iterable[Any], num_batches: int = 24) -> None:
        super().__init__()
        self._inputs = [
            keras.tree.map_structure(np.asarray, keras.utils.unpack_x_y_sample_weight(batch)[0])
            for batch in islice(dataset, num_batches)
        ]
        if not self._inputs:
            raise ValueError("Expected at least one batch to measure the statistics on.")
        self._probes: list[tuple[keras.Layer, keras.Model]] = []
        self._is_stale = False

    def set_model(self, model: keras.Model) -> None:
        if not getattr(model, "inputs", None):
            raise ValueError("RefreshBatchNormalization needs a functional or sequential model.")
        super().set_model(model)
        self._probes = [(layer, _probe(model, layer)) for layer in trainable_normalizations(model)]

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._is_stale = True

    def on_test_begin(self, logs: Any = None) -> None:
        if self._is_stale:
            self.refresh()

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self.on_test_begin()

    def refresh(self) -> None:
        """Measures the statistics now, one layer at a time, since each affects the later ones."""
        for layer, probe in self._probes:
            batches = [probe.predict_on_batch(inputs)[0] for inputs in self._inputs]
            counts, means, variances = (np.array(x, float) for x in zip(*batches, strict=True))
            mean = np.average(means, axis=0, weights=counts)
            layer.moving_mean.assign(mean)
            total_variances = variances + (means - mean) ** 2
            layer.moving_variance.assign(np.average(total_variances, axis=0, weights=counts))
        self._is_stale = False


def trainable_normalizations(layer: keras.Layer) -> list[keras.layers.BatchNormalization]:
    """Returns the batch normalisation layers whose statistics change, in nested models too."""
    if isinstance(layer, keras.Model) and getattr(layer, "inputs", None):
        return [x for sublayer in layer.layers for x in trainable_normalizations(sublayer)]
    return [layer] if isinstance(layer, keras.layers.BatchNormalization) and layer.trainable else []


def _probe(model: keras.Model, layer: keras.layers.BatchNormalization) -> keras.Model:
    """Returns a model whose first output is the count, mean and variance of `layer`'s input."""
    if isinstance(model, keras.Sequential):
        model = keras.Model(model.inputs[0], model.outputs[0])
    moments = []

    def call_and_measure(sublayer: keras.Layer, *args: Any, **kwargs: Any) -> Any:
        if sublayer is layer:
            moments.append(_Moments(layer.axis, dtype="float32")(args[0], mask=kwargs.get("mask")))
        elif layer in trainable_normalizations(sublayer):
            moments.append(_probe(sublayer, layer)(*args, **kwargs)[0])
        return sublayer(*args, **kwargs)

    # The clone shares the model's layers, and only calls them again.
    clone = keras.models.clone_model(
        model, clone_function=lambda sublayer: sublayer, call_function=call_and_measure
    )
    return keras.Model(clone.input, [moments[0], clone.outputs])  # Keras refuses an unused input


class _Moments(keras.layers.Layer):
    """Computes the count, mean and variance of each channel, ignoring masked steps."""

    def __init__(self, axis: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.axis = axis

    def call(self, inputs: Tensor, mask: Tensor | None = None) -> list[Tensor]:
        weights = ops.ones_like(inputs)
        if mask is not None:
            weights *= ops.cast(ops.expand_dims(mask, self.axis), weights.dtype)
        axes = [axis for axis in range(ops.ndim(inputs)) if axis != self.axis % ops.ndim(inputs)]
        count = ops.sum(weights, axes, keepdims=True)
        mean = ops.divide_no_nan(ops.sum(weights * inputs, axes, keepdims=True), count)
        squares = ops.sum(weights * ops.square(inputs - mean), axes, keepdims=True)
        return [ops.ravel(x) for x in (count, mean, ops.divide_no_nan(squares, count))]

    def compute_mask(self, inputs: Tensor, previous_mask: Tensor = None) -> None:
        return None

    def compute_output_spec(self, inputs: Tensor, mask: Tensor | None = None) -> list[Tensor]:
        return [keras.KerasTensor((inputs.shape[self.axis],), "float32") for _ in range(3)]
