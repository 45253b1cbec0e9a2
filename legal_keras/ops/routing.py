"""Routing by agreement (Sabour, Frosst and Hinton, 2017), and self-attention in blocks."""

import keras
from keras import ops

from legal_keras.ops.packing import Tensor, zero_masked


def squash(vectors: Tensor) -> Tensor:
    """Returns `|s|^2 / (1 + |s|^2) * s / |s|` for each vector s on the last axis.

    A zero vector gives zero, and has a zero gradient.
    """
    vectors = ops.convert_to_tensor(vectors)
    wide = at_least_float32(vectors)  # the square of a long vector overflows half precision
    square = ops.sum(ops.square(wide), axis=-1, keepdims=True)
    length = zero_masked(square > 0, ops.sqrt(ops.where(square > 0, square, 1.0)))
    return ops.cast(wide * (length / (1 + square)), vectors.dtype)


def route(
    steps: Tensor,
    kernel: Tensor,
    mask: Tensor,
    iterations: int,
    attention: "BlockAttention | None" = None,
) -> tuple[Tensor, Tensor]:
    """Runs dynamic routing from the steps of a sequence to the output capsules.

    The votes are linear in the steps, so they are never computed. Each iteration pools the steps
    for each capsule first, and applies the capsule's matrix to that one vector.

    Args:
        steps: `(batch, time, d)`, zero at padding.
        kernel: The matrix that turns a step into its vote for each capsule, `(d, capsules, dim)`.
        mask: Boolean `(batch, time)`, false at padding.
        iterations: The number of routing iterations, at least 1.
        attention: If given, a step's vote is the mean of the votes that it attends to.

    Returns:
        The output capsules, `(batch, capsules, dim)`, and the coupling coefficients,
        `(batch, time, capsules)`. The coefficients of a step sum to one, or are zero if it is
        masked.
    """
    dtype, steps, kernel = steps.dtype, at_least_float32(steps), at_least_float32(kernel)
    logits = ops.zeros((*ops.shape(mask), kernel.shape[1]), steps.dtype)
    for remaining in reversed(range(iterations)):
        couplings = zero_masked(mask, ops.softmax(logits))
        shares = attention.distribute(couplings) if attention else couplings
        pooled = ops.matmul(ops.swapaxes(shares, 1, 2), steps)  # (batch, capsules, d)
        capsules = squash(ops.einsum("bcd,dce->bce", pooled, kernel))
        if remaining:
            agreements = ops.matmul(steps, ops.einsum("bce,dce->bdc", capsules, kernel))
            logits += attention.attend(agreements) if attention else agreements
    return ops.cast(capsules, dtype), ops.cast(couplings, dtype)


class BlockAttention:
    """Scaled dot-product attention in which each step attends only within its own block.

    Args:
        queries: `(batch, time, d)`, right-padded, with at least one step.
        keys: The same shape as `queries`.
        mask: `(batch, time)`, false at padding.
        window: The number of steps in a block, or None for a single block.
    """

    def __init__(self, queries: Tensor, keys: Tensor, mask: Tensor, window: int | None) -> None:
        self._batch, self._time = ops.shape(mask)
        self._block_size = self._time
        if window is not None:
            is_static = isinstance(self._time, int)
            self._block_size = (
                min(self._time, window) if is_static else ops.minimum(self._time, window)
            )
        self._num_blocks = (self._time + self._block_size - 1) // self._block_size

        queries = at_least_float32(queries) * queries.shape[-1] ** -0.5
        scores = ops.matmul(
            self._split_into_blocks(queries),
            ops.swapaxes(self._split_into_blocks(at_least_float32(keys)), 1, 2),
        )
        is_padding = 1 - self._split_into_blocks(ops.cast(mask, scores.dtype)[..., None])
        self._weights = ops.softmax(scores - 1e30 * ops.swapaxes(is_padding, 1, 2))

    def attend(self, values: Tensor) -> Tensor:
        """Returns the attention-weighted mean of `values`, `(batch, time, d)`, for each step."""
        return self._apply(self._weights, values)

    def distribute(self, amounts: Tensor) -> Tensor:
        """Divides each step's `amounts` among the steps that it attends to, by their weights."""
        return self._apply(ops.swapaxes(self._weights, 1, 2), amounts)

    def _apply(self, weights: Tensor, values: Tensor) -> Tensor:
        weighted = ops.matmul(ops.cast(weights, values.dtype), self._split_into_blocks(values))
        shape = (self._batch, self._num_blocks * self._block_size, values.shape[-1])
        return ops.reshape(weighted, shape)[:, : self._time]

    def _split_into_blocks(self, values: Tensor) -> Tensor:
        """Pads and reshapes `(batch, time, d)` to `(batch * blocks, block_size, d)`."""
        depth = values.shape[-1]
        padded = ops.pad(
            values, [[0, 0], [0, self._num_blocks * self._block_size - self._time], [0, 0]]
        )
        return ops.reshape(padded, (self._batch * self._num_blocks, self._block_size, depth))


def at_least_float32(values: Tensor) -> Tensor:
    """Casts `values` to float32, unless they are float64."""
    is_double = keras.backend.standardize_dtype(values.dtype) == "float64"
    return values if is_double else ops.cast(values, "float32")
