"""A tagger's model with adapters: how it is put together, stored, and merged for an export.

It nests two models. "adapters" is the backbone's upper layers, and "head" is the model that a
frozen backbone would have. A saved folder holds the head and the adapters' own weights.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import keras
import numpy as np

from legal_keras.backbones.adapters import adapted_layers, learned_weights
from legal_keras.backbones.backbone import Backbone, layer_name
from legal_keras.layers import LoRADense
from legal_keras.models import CRFModel


class Parts(NamedTuple):
    """What a saved folder holds of a model with adapters."""

    head: CRFModel
    settings: dict[str, int]  # the keyword arguments of `with_adapters`
    weights: Mapping[str, Any]


def with_adapters(head: CRFModel, backbone: Backbone, *, rank: int, num_frozen: int) -> CRFModel:
    """Returns a model in which `head` reads adapted layers, wherever it reads above the frozen."""
    above = range(num_frozen + 1, len(backbone.encoders) + 1)
    outputs = [number for number in above if layer_name(number) in head.input]
    adapters = adapted_layers(backbone, rank=rank, num_frozen=num_frozen, outputs=outputs)
    return _nested(adapters, head)


def head_of(model: CRFModel) -> CRFModel:
    """Returns the head of a model that `with_adapters` made. Its layers are shared."""
    head = model.get_layer("head")
    return CRFModel(head.input, head.output, name=model.name)


def with_head(model: CRFModel, head: CRFModel) -> CRFModel:
    """Returns a model with the same adapters under another head, which reads the same layers."""
    return _nested(model.get_layer("adapters"), head)


def split(model: CRFModel, backbone: Backbone, *, half_precision: bool) -> Parts:
    """Returns the parts of a model that `with_adapters` made."""
    adapters = model.get_layer("adapters")
    rank = next(layer.rank for layer in adapters.layers if isinstance(layer, LoRADense))
    settings = {"rank": rank, "num_frozen": backbone.find_subword_layer(adapters.input)}
    dtype = np.float16 if half_precision else np.float32
    weights = {name: x.numpy().astype(dtype) for name, x in learned_weights(adapters).items()}
    return Parts(head_of(model), settings, weights)


def join(parts: Parts, backbone: Backbone) -> CRFModel:
    """Returns the model whose parts `split` gave."""
    ranks = {x.shape[-1] for name, x in parts.weights.items() if name.endswith("lora_a")}
    if ranks != {parts.settings["rank"]}:  # checked first, since the rank decides what is allocated
        raise ValueError("The adapters do not have the stated rank.")
    model = with_adapters(parts.head, backbone, **parts.settings)
    variables = learned_weights(model.get_layer("adapters"))
    if set(variables) != set(parts.weights):
        raise ValueError("The adapters are not those of the stated layers.")
    for name, variable in variables.items():
        variable.assign(parts.weights[name].astype(np.float32))
    return model


def merged(model: CRFModel) -> CRFModel:
    """Returns the model with each adapter added into its kernel. Its other layers are shared."""

    def call(layer: keras.Layer, *args: Any, **kwargs: Any) -> Any:
        # The graph records that a `LoRADense` had no mask, and a `Dense` has no such argument.
        return layer(*args) if isinstance(layer, keras.layers.Dense) else layer(*args, **kwargs)

    adapters = keras.models.clone_model(
        model.get_layer("adapters"),
        clone_function=lambda layer: layer.merged() if isinstance(layer, LoRADense) else layer,
        call_function=call,
    )
    return _nested(adapters, head_of(model))


def _nested(adapters: keras.Model, head: CRFModel) -> CRFModel:
    inputs = {
        name: keras.Input(tensor.shape[1:], dtype=tensor.dtype, name=name)
        for name, tensor in (adapters.input | head.input).items()
        if name not in adapters.output
    }
    states = inputs | adapters({name: inputs[name] for name in adapters.input})
    nested = keras.Model(head.input, head.output, name="head")
    return CRFModel(inputs, nested({name: states[name] for name in head.input}), name=head.name)
