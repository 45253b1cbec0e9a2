"""Moves the real steps of each row to its front, so that any mask becomes right padding."""

from typing import Any, TypeAlias

from keras import ops

Tensor: TypeAlias = Any  # a tensor of whichever backend Keras runs on

# `ops.scan` fails on a dynamic length of 1, and convolutions fail on a length of 0.
_SPARE_STEPS = 2


def full_mask(values: Tensor, mask: Tensor | None) -> Tensor:
    """`mask` as booleans, or an all-true mask for `values`, `(batch, time, ...)`."""
    if mask is None:
        shape = ops.shape(values)
        return ops.ones((shape[0], shape[1]), dtype="bool")
    return ops.cast(mask, "bool")


class Packing:
    """The rearrangement for one boolean `(batch, time)` mask.

    Packed tensors are a little longer than `time`, and are zero wherever `real` is false.
    """

    def __init__(self, mask: Tensor) -> None:
        self._mask = mask
        kept = ops.cast(_lengthen(mask), "int32")
        steps = ops.cumsum(ops.ones_like(kept), axis=1) - 1
        rank = ops.cumsum(kept, axis=1)
        lengths = rank[:, -1:]
        destinations = ops.where(kept > 0, rank - 1, lengths + steps - rank)
        self._sources = ops.argsort(destinations, axis=1)
        self._destinations = destinations[:, :-_SPARE_STEPS]
        self.real = steps < lengths
        self.first = ops.logical_and(self.real, ops.equal(steps, 0))
        self.last = ops.equal(steps, lengths - 1)

    def pack(self, values: Tensor) -> Tensor:
        return keep(self.real, _gather_steps(_lengthen(values), self._sources))

    def unpack(self, values: Tensor) -> Tensor:
        """The inverse of `pack`, with zeros at masked steps."""
        return keep(self._mask, _gather_steps(values, self._destinations))


def keep(mask: Tensor, values: Tensor) -> Tensor:
    """Zeroes `values` where `mask`, which lacks their last axis or not, is false; NaN included."""
    if ops.ndim(values) > ops.ndim(mask):
        mask = mask[..., None]
    return ops.where(mask, values, ops.zeros_like(values))


def _lengthen(values: Tensor) -> Tensor:
    return ops.pad(values, [[0, 0], [0, _SPARE_STEPS], [0, 0]][: ops.ndim(values)])


def _gather_steps(values: Tensor, steps: Tensor) -> Tensor:
    shape = ops.shape(values)
    rows = ops.arange(shape[0], dtype="int32")[:, None] * shape[1]
    flat = ops.reshape(values, (shape[0] * shape[1], *values.shape[2:]))
    return ops.take(flat, rows + steps, axis=0)
