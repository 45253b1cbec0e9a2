"""An attention layer that pools a sequence into one vector."""

from typing import Any

import keras
from keras import ops

from legal_keras.ops.packing import Tensor, zero_masked

Shape = tuple[int | None, ...]


@keras.saving.register_keras_serializable(package="legal_keras")
class AttentionPooling(keras.layers.Layer):
    """Pools a sequence into an attention-weighted mean of its steps (Yang et al., 2016).

    For head k and step i,

        a_ki = softmax_i(tanh(x_i W) . u_k),    out_k = sum_i a_ki x_i

    The context vector `u_k` is learned. If a `query` is given, a learned projection of it is added
    to `u_k`.

    Args:
        units: The size of the context vectors.
        heads: The number of attention heads. Their outputs are concatenated.
        return_weights: Whether to return the attention weights `a` too.

    Call arguments:
        inputs: `(batch, ..., time, d)`.
        mask: `(batch, ..., time)`, false at padding. Defaults to the implicit Keras mask.
        query: An optional vector for each row, `(batch, q)`.

    Returns:
        The pooled vectors, `(batch, ..., heads * d)`. With `return_weights`, a pair of them and the
        weights, `(batch, ..., time, heads)`.

    Example:
        >>> tuple(AttentionPooling(8, heads=3)(ops.ones((2, 7, 4))).shape)
        (2, 12)
    """

    def __init__(
        self, units: int, heads: int = 1, *, return_weights: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.units, self.heads, self.return_weights = units, heads, return_weights
        self.supports_masking = True

    def build(self, inputs_shape: Shape, query_shape: Shape | None = None) -> None:
        self.kernel = self.add_weight(shape=(inputs_shape[-1], self.units), name="kernel")
        self.contexts = self.add_weight(shape=(self.units, self.heads), name="contexts")
        if query_shape:
            shape = (query_shape[-1], self.units)
            self.query_kernel = self.add_weight(shape=shape, name="query_kernel")

    def call(self, inputs: Tensor, mask: Tensor | None = None, query: Tensor | None = None) -> Any:
        mask = ops.ones_like(inputs[..., 0], "bool") if mask is None else ops.cast(mask, "bool")
        inputs = zero_masked(mask, inputs)
        keys = ops.tanh(ops.matmul(inputs, self.kernel))
        scores = ops.matmul(keys, self.contexts)
        if query is not None:
            shape = (-1, *[1] * (ops.ndim(inputs) - 2), self.units)
            projected_query = ops.reshape(ops.matmul(query, self.query_kernel), shape)
            scores += ops.sum(keys * projected_query, axis=-1, keepdims=True)
        weights = zero_masked(mask, ops.softmax(ops.where(mask[..., None], scores, -1e4), axis=-2))
        means = ops.matmul(ops.swapaxes(weights, -1, -2), inputs)
        pooled = ops.concatenate(ops.unstack(means, self.heads, axis=-2), axis=-1)
        return (pooled, weights) if self.return_weights else pooled

    def compute_mask(self, inputs: Tensor, previous_mask: Tensor = None) -> Any:
        return (None, None) if self.return_weights else None

    def compute_output_shape(self, inputs_shape: Any, query_shape: Shape | None = None) -> Any:
        pooled = (*inputs_shape[:-2], self.heads * inputs_shape[-1])
        return (pooled, (*inputs_shape[:-1], self.heads)) if self.return_weights else pooled

    def get_config(self) -> dict[str, Any]:
        names = ("units", "heads", "return_weights")
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}
