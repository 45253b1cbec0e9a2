"""The upper layers of a frozen backbone, with low-rank adapters (Hu et al., 2022).

The layers below them stay in the frozen backbone, so their output can be cached for training.
"""

from collections.abc import Sequence
from typing import Any

import keras
from keras import layers, ops

from legal_keras.backbones.backbone import Backbone, layer_name, subword_layer_name
from legal_keras.layers.lora_dense import LoRADense
from legal_keras.ops.packing import Tensor

_PADDING_SCORE = -1e4  # no attention goes to such a key, and half precision can hold the number


def adapted_layers(
    backbone: Backbone, *, rank: int, num_frozen: int, outputs: Sequence[int]
) -> keras.Model:
    """Returns the backbone's layers above `num_frozen`, in which only adapters and norms learn.

    Args:
        backbone: A frozen backbone.
        rank: The rank of each adapter.
        num_frozen: The number of layers that get no adapters, from the bottom up.
        outputs: The numbers of the layers to return, all above `num_frozen`.

    Returns:
        A model that takes the outputs of `Subwords.pack` and the last frozen layer's state at each
        subword. Like the backbone's network, it returns a dict of states at each token.
    """
    assert backbone.network is not None
    below = subword_layer_name(num_frozen)
    inputs = {x: keras.Input((None,), dtype="int32", name=x) for x in ("subwords", "firsts")}
    x = inputs[below] = keras.Input(backbone.network.output[below].shape[1:], name=below)
    is_padding = ops.expand_dims(ops.equal(inputs["subwords"], 0), (1, 2))  # (batch, 1, 1, keys)
    key_bias = ops.cast(is_padding, x.dtype) * _PADDING_SCORE
    firsts = ops.expand_dims(inputs["firsts"], -1)

    blocks: dict[int, _EncoderBlock] = {}  # ALBERT repeats one layer, so it has one set of adapters
    states = {}
    for number in range(num_frozen + 1, max(outputs) + 1):
        pretrained = backbone.encoders[number - 1]
        if id(pretrained) not in blocks:
            blocks[id(pretrained)] = _EncoderBlock(pretrained, rank, layer_name(number))
        x = blocks[id(pretrained)](x, key_bias)
        if number in outputs:
            states[layer_name(number)] = ops.take_along_axis(x, firsts, axis=1)
    return keras.Model(inputs, states, name="adapters")


def learned_weights(adapted: keras.Model) -> dict[str, keras.Variable]:
    """Returns by name the weights of `adapted_layers` that are not the backbone's own."""
    return {
        f"{layer.name}.{weight.name}": weight
        for layer in adapted.layers
        for weight in layer.weights
        if weight.name not in ("kernel", "bias")
    }


class _EncoderBlock:
    """The layers of one `TransformerEncoder` of keras-nlp, with an adapter on each projection."""

    def __init__(self, pretrained: keras.Layer, rank: int, name: str) -> None:
        # The weights come in pairs: a kernel and a bias, or a scale and an offset.
        weights = pretrained.get_weights()
        query, key, value, mixed, attention_norm, output_norm, hidden, output = zip(
            weights[::2], weights[1::2], strict=True
        )
        width = len(output_norm[0])

        def dense(role: str, kernel: Any, bias: Any) -> LoRADense:
            layer = LoRADense(bias.size, rank, name=f"{name}_{role}")
            layer.build((None, kernel.size // bias.size))
            layer.kernel.assign(kernel.reshape(-1, bias.size))  # attention's have an axis of heads
            layer.bias.assign(bias.ravel())
            return layer

        def norm(role: str, scale: Any, offset: Any) -> keras.Layer:
            epsilon = pretrained.layer_norm_epsilon
            layer = layers.LayerNormalization(epsilon=epsilon, name=f"{name}_{role}")
            layer.build((None, None, width))
            layer.set_weights([scale, offset])
            return layer

        self._projections = [dense("query", *query), dense("key", *key), dense("value", *value)]
        self._mixed = dense("attention_output", *mixed)
        self._attention_norm = norm("attention_norm", *attention_norm)
        self._hidden = dense("hidden", *hidden)
        self._output = dense("output", *output)
        self._output_norm = norm("output_norm", *output_norm)
        # keras-nlp has a function of its own for the approximation, which a saved model would need.
        self._approximates_gelu = pretrained.activation is not keras.activations.gelu
        self._width, self._heads, self._dropout = width, pretrained.num_heads, pretrained.dropout

    def __call__(self, x: Tensor, key_bias: Tensor) -> Tensor:
        by_head = (-1, self._heads, self._width // self._heads)
        query, key, value = (layers.Reshape(by_head)(project(x)) for project in self._projections)
        # `ops.dot_product_attention` uses einsum, which is about a fifth slower on a CPU.
        query = ops.transpose(query * by_head[-1] ** -0.5, (0, 2, 1, 3))
        scores = ops.matmul(query, ops.transpose(key, (0, 2, 3, 1)))  # (batch, heads, time, keys)
        attended = ops.matmul(ops.softmax(scores + key_bias), ops.transpose(value, (0, 2, 1, 3)))
        attended = layers.Reshape((-1, self._width))(ops.transpose(attended, (0, 2, 1, 3)))
        attended = self._mixed(attended)
        x = self._attention_norm(x + layers.Dropout(self._dropout)(attended))
        hidden = ops.gelu(self._hidden(x), approximate=self._approximates_gelu)
        return self._output_norm(x + layers.Dropout(self._dropout)(self._output(hidden)))
