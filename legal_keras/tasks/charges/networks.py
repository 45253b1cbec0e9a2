"""What a predictor expects of its Keras model, the parts that it looks for, and adding labels."""

import keras
import numpy as np

from legal_keras.errors import ModelError
from legal_keras.layers import TfidfLinear
from legal_keras.tasks.charges.batches import padded_lengths
from legal_keras.tasks.charges.encoder import Vocabulary
from legal_keras.tasks.custom_models import run_on_highest_ids
from legal_keras.text.feature_ids import FIRST_WORD

_SQUASHING = (keras.activations.softmax, keras.activations.sigmoid)


def check_output_shape(model: keras.Model, num_labels: int) -> None:
    """Raises a `ModelError` unless the model has one output, with a number for each label."""
    if model.output_shape != (None, num_labels):
        raise ModelError(
            f"expected one output of {num_labels} logits for each text, as from "
            f"Dense({num_labels}); got the shape {model.output_shape}"
        )


def check_custom_model(model: keras.Model, vocabulary: Vocabulary) -> None:
    """Refuses a model that gives probabilities, or that cannot read a text of one token."""
    last = [layer for layer in model.layers if not isinstance(layer, keras.layers.Dropout)][-1]
    if isinstance(last, keras.layers.Softmax) or getattr(last, "activation", None) in _SQUASHING:
        raise ModelError(
            f"expected logits, but the layer {last.name!r} gives probabilities; leave out its "
            "softmax or sigmoid, which the loss and the calibration apply"
        )
    tokens = vocabulary.get("pieces") or vocabulary.get("words") or ()
    ids = np.zeros((1, padded_lengths()[0]), "int32")
    ids[0, 0] = FIRST_WORD + len(tokens) - 1
    run_on_highest_ids(model, {name: ids * (name == "tokens") for name in model.input})


def logits_layer(model: keras.Model) -> keras.layers.Dense | None:
    """Returns the last dense layer with a unit for each label, if there is one."""
    dense = [layer for layer in model.layers if isinstance(layer, keras.layers.Dense)]
    return next((x for x in reversed(dense) if x.units == model.output_shape[-1]), None)


def svm_layer(model: keras.Model) -> TfidfLinear | None:
    """Returns the layer that holds an SVM for each label, which is named "linear", or None."""
    return next(
        (x for x in model.layers if isinstance(x, TfidfLinear) and x.name == "linear"), None
    )


def is_svm_alone(model: keras.Model) -> bool:
    """Tells whether the SVMs are the whole model, so that there is no network to train."""
    return [layer for layer in model.layers if layer.weights] == [svm_layer(model)]


def has_backbone(model: keras.Model) -> bool:
    """Tells whether the model has a pretrained part, which is its layer named "backbone"."""
    return any(layer.name == "backbone" for layer in model.layers)


def with_labels(model: keras.Model, count: int) -> keras.Model:
    """Returns a copy of the model with `count` logits, of which the first are its own."""
    to_widen = [logits_layer(model), svm_layer(model)]
    to_widen += [x for x in model.layers if isinstance(x, TfidfLinear) and x.trainable]

    def clone(layer: keras.layers.Layer) -> keras.layers.Layer:
        units = {"units": count} if any(layer is x for x in to_widen) else {}
        return type(layer).from_config(layer.get_config() | units)

    wider = keras.models.clone_model(model, clone_function=clone)
    if wider.output_shape != (None, count):
        raise ModelError("to gain labels, a model must end in a Dense layer with a unit for each")
    for source, target in zip(model.get_weights(), wider.weights, strict=True):
        values = np.full(target.shape, source.mean() if source.ndim == 1 else 0, source.dtype)
        values[tuple(slice(size) for size in source.shape)] = source
        target.assign(values)
    return wider
