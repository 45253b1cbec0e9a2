"""A layer that combines the hidden states of an encoder's layers."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from legal_keras.ops.packing import Tensor, full_mask, zero_masked

Shape = tuple[int | None, ...]


@keras.saving.register_keras_serializable(package="legal_keras")
class LayerFusion(keras.layers.Layer):
    """Averages an encoder's layers with weights for each token (Zhao et al., 2023, eq. 1 and 2).

    With `R_i` a token's hidden state in layer i,

        a_i = softmax_i(dense_1(R_i) + b_i),    output = dense_units(sum_i a_i R_i)

    The paper's equations have no normalisation, but its text calls the sum an average. So here a
    softmax over the layers makes the weights positive and sum to 1. The weights are equal at the
    start of training. All layers share the one-unit dense layer, and each has its own bias `b_i`.

    Args:
        units: The size of the output.
        normalize: If false, there is no softmax, which follows the equations literally.

    Call arguments:
        inputs: A list of hidden states, one `(batch, time, d)` tensor for each encoder layer.
        mask: `(batch, time)`, false at padding. Defaults to the first input's implicit mask.

    Returns:
        The fused states, `(batch, time, units)` and zero at masked steps.

    Example:
        >>> fusion, states = LayerFusion(16), [ops.ones((2, 7, 4))] * 3
        >>> tuple(fusion(states).shape), tuple(fusion.layer_weights(states).shape)
        ((2, 7, 16), (2, 7, 3))
    """

    def __init__(self, units: int = 512, *, normalize: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = units
        self.normalize = normalize
        self.supports_masking = True
        self.projection = keras.layers.Dense(units, dtype=self.dtype_policy, name="projection")

    def build(self, input_shape: Sequence[Shape]) -> None:
        is_list = all(isinstance(shape, tuple | list) and len(shape) == 3 for shape in input_shape)
        if not is_list or len({shape[-1] for shape in input_shape}) != 1:
            raise ValueError(f"Expected a list of (batch, time, d) with one d, got {input_shape}.")
        num_layers, depth = len(input_shape), input_shape[0][-1]
        equal_weights = keras.initializers.Constant(0.0 if self.normalize else 1 / num_layers)
        self.kernel = self.add_weight(shape=(depth, 1), initializer="zeros", name="kernel")
        self.bias = self.add_weight(shape=(num_layers,), initializer=equal_weights, name="bias")
        self.projection.build(input_shape[0])

    def call(self, inputs: Sequence[Tensor], mask: Any = None) -> Tensor:
        mask = full_mask(inputs[0], self.compute_mask(inputs, mask))
        states = [zero_masked(mask, state) for state in inputs]
        weights = ops.split(self.layer_weights(states), len(states), axis=-1)
        first, *rest = (weight * state for weight, state in zip(weights, states, strict=True))
        return zero_masked(mask, self.projection(sum(rest, start=first)))

    def layer_weights(self, inputs: Sequence[Tensor]) -> Tensor:
        """Returns the weight `a` of each encoder layer at each token, `(batch, time, layers)`."""
        scores = ops.concatenate([ops.matmul(state, self.kernel) for state in inputs], axis=-1)
        return ops.softmax(scores + self.bias) if self.normalize else scores + self.bias

    def compute_mask(self, inputs: Sequence[Tensor], previous_mask: Any = None) -> Tensor:
        return previous_mask[0] if isinstance(previous_mask, list | tuple) else previous_mask

    def compute_output_shape(self, input_shape: Sequence[Shape]) -> Shape:
        return (*input_shape[0][:2], self.units)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "units": self.units, "normalize": self.normalize}
