"""Moves the unmasked steps of each row to its front, so that any mask becomes right padding."""

from typing import Any, TypeAlias

import keras
from keras import ops

Tensor: TypeAlias = Any  # a tensor of whichever backend Keras runs on

# Packed tensors get this many extra steps of padding at the end, for two reasons:
# `ops.scan` fails on a dynamic length of 1, and convolutions fail on a length of 0.
_SPARE_STEPS = 2


def full_mask(values: Tensor, mask: Tensor | None) -> Tensor:
    """Returns `mask` as booleans or, if it is None, an all-true `(batch, time)` mask."""
    if mask is None:
        shape = ops.shape(values)
        return ops.ones((shape[0], shape[1]), dtype="bool")
    return ops.cast(mask, "bool")


class Packing:
    """Converts between tensors under an arbitrary mask and right-padded ("packed") tensors.

    A packed tensor has `_SPARE_STEPS` more steps than the original, and is zero at padding.

    Args:
        mask: Boolean `(batch, time)`. It may have holes, left padding and empty rows.
        time_major: Whether packed tensors and the attributes below are `(time, batch, ...)`.

    Attributes:
        mask: The mask of a packed tensor, which is false at padding.
        is_first: True at the first step of each packed row that is not empty.
        is_last: True at the last step of each packed row that is not empty.
    """

    def __init__(self, mask: Tensor, *, time_major: bool = False) -> None:
        self._unpacked_mask = mask
        is_kept = ops.cast(_add_spare_steps(mask), "int32")
        batch, time = ops.shape(is_kept)
        rows, steps = ops.arange(batch, dtype="int32")[:, None], ops.arange(time, dtype="int32")
        kept_so_far = ops.cumsum(is_kept, axis=1)
        lengths = kept_so_far[:, -1:]
        # Unmasked steps go to the front of their row, and masked steps follow them.
        new_steps = ops.where(is_kept > 0, kept_so_far - 1, lengths + steps - kept_so_far)
        # Sources and destinations are indices into the first two axes, flattened.
        destinations = new_steps * batch + rows if time_major else rows * time + new_steps
        sources = _invert_permutation(destinations)
        self._sources = ops.reshape(sources, (time, batch) if time_major else (batch, time))
        self._destinations = destinations[:, :-_SPARE_STEPS]
        if time_major:
            steps, lengths = steps[:, None], ops.transpose(lengths)
        self.mask = steps < lengths
        self.is_first = ops.logical_and(self.mask, ops.equal(steps, 0))
        self.is_last = ops.equal(steps, lengths - 1)

    def pack(self, values: Tensor) -> Tensor:
        """Moves the unmasked steps of `values`, `(batch, time, ...)`, to the front of each row."""
        return zero_masked(self.mask, _gather(_add_spare_steps(values), self._sources))

    def unpack(self, values: Tensor) -> Tensor:
        """Moves packed steps back to their original positions, with zeros at masked steps."""
        return zero_masked(self._unpacked_mask, _gather(values, self._destinations))


def zero_masked(mask: Tensor, values: Tensor) -> Tensor:
    """Returns `values` with zeros where `mask` is false, even if they are NaN there.

    `mask` has the shape of `values`, with or without the last axis.
    """
    if ops.ndim(values) > ops.ndim(mask):
        mask = mask[..., None]
    return ops.where(mask, values, ops.zeros((), values.dtype))


def _add_spare_steps(values: Tensor) -> Tensor:
    return ops.pad(values, [[0, 0], [0, _SPARE_STEPS], [0, 0]][: ops.ndim(values)])


def _invert_permutation(permutation: Tensor) -> Tensor:
    """Returns the flat inverse of a permutation that is given as a `(batch, time)` tensor."""
    if keras.backend.backend() == "torch":  # there, `ops.scatter` loops over elements in Python
        return ops.argsort(ops.ravel(permutation))
    batch, time = ops.shape(permutation)
    positions = ops.arange(batch * time, dtype="int32")
    return ops.scatter(ops.reshape(permutation, (-1, 1)), positions, (batch * time,))


def _gather(values: Tensor, indices: Tensor) -> Tensor:
    """Indexes into the first two axes of `values`, flattened into one."""
    shape = ops.shape(values)
    return ops.take(ops.reshape(values, (shape[0] * shape[1], *values.shape[2:])), indices, axis=0)
