"""Routing by agreement (Sabour, Frosst and Hinton, 2017), and self-attention in blocks."""

from keras import ops

from legal_keras.ops.packing import Tensor, keep


def squash(vectors: Tensor) -> Tensor:
    """|s|^2 / (1 + |s|^2) * s / |s| along the last axis. Zero gives zero, with a zero gradient."""
    vectors = ops.convert_to_tensor(vectors)
    wide = widened(vectors)  # the square of a long vector overflows half precision
    square = ops.sum(ops.square(wide), axis=-1, keepdims=True)
    length = keep(square > 0, ops.sqrt(ops.where(square > 0, square, 1.0)))
    return ops.cast(wide * (length / (1 + square)), vectors.dtype)


def route(votes: Tensor, mask: Tensor, iterations: int) -> tuple[Tensor, Tensor]:
    """Output capsules `(batch, capsules, dim)`, and the couplings `(batch, time, capsules)`.

    Args:
        votes: `(batch, time, capsules, dim)`, what each step predicts for each output capsule.
        mask: `(batch, time)`. Masked steps have couplings of zero; the others' sum to one.
        iterations: At least 1.
    """
    # With the capsules before the steps, both sums are matrix products.
    dtype, votes = votes.dtype, ops.swapaxes(widened(votes), 1, 2)
    logits = ops.zeros_like(votes[..., 0])
    for remaining in reversed(range(iterations)):
        couplings = keep(mask[:, None], ops.softmax(logits, axis=1))
        capsules = squash(ops.matmul(couplings[:, :, None], votes)[:, :, 0])
        if remaining:
            logits += ops.matmul(votes, capsules[..., None])[..., 0]
    return ops.cast(capsules, dtype), ops.cast(ops.swapaxes(couplings, 1, 2), dtype)


class BlockAttention:
    """Scaled dot-product attention, in which a step sees the steps of its own block.

    Args:
        queries, keys: `(batch, time, d)`, right-padded, with at least one step.
        real: `(batch, time)`.
        window: The steps in a block, or None for one block.
    """

    def __init__(self, queries: Tensor, keys: Tensor, real: Tensor, window: int | None) -> None:
        self._batch, self._time = ops.shape(real)
        self._size = self._time
        if window is not None:
            is_static = isinstance(self._time, int)
            self._size = min(self._time, window) if is_static else ops.minimum(self._time, window)
        self._blocks = (self._time + self._size - 1) // self._size

        queries = widened(queries) * queries.shape[-1] ** -0.5
        scores = ops.matmul(self._cut(queries), ops.swapaxes(self._cut(widened(keys)), 1, 2))
        hidden = 1 - self._cut(ops.cast(real, scores.dtype)[..., None])
        self._weights = ops.softmax(scores - 1e30 * ops.swapaxes(hidden, 1, 2))

    def mix(self, values: Tensor) -> Tensor:
        """For each step, the mean of `values`, `(batch, time, d)`, under its attention."""
        return self._apply(self._weights, values)

    def trace_back(self, amounts: Tensor) -> Tensor:
        """Shares each step's `amounts` out among the steps that it attends to."""
        return self._apply(ops.swapaxes(self._weights, 1, 2), amounts)

    def _apply(self, weights: Tensor, values: Tensor) -> Tensor:
        mixed = ops.matmul(ops.cast(weights, values.dtype), self._cut(values))
        shape = (self._batch, self._blocks * self._size, values.shape[-1])
        return ops.reshape(mixed, shape)[:, : self._time]

    def _cut(self, values: Tensor) -> Tensor:
        depth = values.shape[-1]
        padded = ops.pad(values, [[0, 0], [0, self._blocks * self._size - self._time], [0, 0]])
        return ops.reshape(padded, (self._batch * self._blocks, self._size, depth))


def widened(values: Tensor) -> Tensor:
    """Half precision as float32, and anything wider as it is."""
    return values if values.dtype == "float64" else ops.cast(values, "float32")
