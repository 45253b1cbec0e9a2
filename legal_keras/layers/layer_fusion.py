"""Dynamic fusion of an encoder's layers."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from legal_keras.ops.packing import Tensor, full_mask, keep

Shape = tuple[int | None, ...]


@keras.saving.register_keras_serializable(package="legal_keras")
class LayerFusion(keras.layers.Layer):
    """Weighs an encoder's layers anew at each token (Zhao et al., 2023, equations 1 and 2).

        a_i = softmax_i(dense_1(R_i) + b_i),    output = dense_units(sum_i a_i R_i)

    The paper writes no normalisation, and its text calls the sum an average. So a softmax over the
    layers makes the weights positive and sum to 1; they start equal. All layers share the dense
    layer of one unit, and each has its own bias. Masked steps give zero.

    Args:
        units: The size of the output.
        normalize: If false, there is no softmax, as in the equations read literally.

    Call arguments:
        inputs: A list of `(batch, time, d)`, one for each layer.
        mask: `(batch, time)`, true at real steps. The default is the first input's implicit mask.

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
        count, depth = len(input_shape), input_shape[0][-1]
        equal = keras.initializers.Constant(0.0 if self.normalize else 1 / count)
        self.kernel = self.add_weight(shape=(depth, 1), initializer="zeros", name="kernel")
        self.bias = self.add_weight(shape=(count,), initializer=equal, name="bias")
        self.projection.build(input_shape[0])

    def call(self, inputs: Sequence[Tensor], mask: Any = None) -> Tensor:
        mask = full_mask(inputs[0], self.compute_mask(inputs, mask))
        states = [keep(mask, state) for state in inputs]
        weights = ops.split(self.layer_weights(states), len(states), axis=-1)
        first, *rest = (weight * state for weight, state in zip(weights, states, strict=True))
        return keep(mask, self.projection(sum(rest, start=first)))

    def layer_weights(self, inputs: Sequence[Tensor]) -> Tensor:
        """`a`, `(batch, time, layers)`."""
        scores = ops.concatenate([ops.matmul(state, self.kernel) for state in inputs], axis=-1)
        return ops.softmax(scores + self.bias) if self.normalize else scores + self.bias

    def compute_mask(self, inputs: Sequence[Tensor], previous_mask: Any = None) -> Tensor:
        return previous_mask[0] if isinstance(previous_mask, list | tuple) else previous_mask

    def compute_output_shape(self, input_shape: Sequence[Shape]) -> Shape:
        return (*input_shape[0][:2], self.units)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "units": self.units, "normalize": self.normalize}
