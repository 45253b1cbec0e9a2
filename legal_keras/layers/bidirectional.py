"""A bidirectional LSTM for small batches of long sequences on a CPU."""

from typing import Any

import keras
from keras import ops

from legal_keras.ops import fused_lstm
from legal_keras.ops.lstm import lstm_states
from legal_keras.ops.packing import Packing, Tensor, full_mask

_CLOSED_GATE = -1e4  # a gate input whose sigmoid is exactly zero


@keras.saving.register_keras_serializable(package="legal_keras")
class Bidirectional(keras.layers.Bidirectional):
    """A drop-in for Keras' `Bidirectional`, with the same arguments, weights and outputs.

    When it wraps an `LSTM(units, return_sequences=True)`, it projects all the inputs in one matrix
    product, runs both directions in one loop, and computes the weights' gradients outside the loop.
    On a CPU this trains faster than Keras' layer with batches of up to about 16 rows, and slower
    with larger ones. A task's `fit` and `predict` run it as one TensorFlow kernel, which is faster
    than either, unless the inputs are very wide.

    It uses no cuDNN op, because TensorFlow Serving could not run one on a CPU. When it wraps any
    other layer, or an LSTM with dropout, state or other activations, it falls back to Keras'
    implementation.

    Args:
        layer: The recurrent layer to run in both directions.
        **kwargs: Any other argument of `keras.layers.Bidirectional`, such as `merge_mode`.

    Call arguments:
        sequences: `(batch, time, d)`.
        initial_state: As for Keras' layer. Giving one selects Keras' implementation.
        mask: `(batch, time)`, false at padding. Defaults to the implicit Keras mask.
        training: Whether the wrapped layer applies its dropout.

    Example:
        >>> layer = Bidirectional(keras.layers.LSTM(8, return_sequences=True))
        >>> tuple(layer(ops.ones((2, 7, 4))).shape)
        (2, 7, 16)
    """

    def call(
        self,
        sequences: Tensor,
        initial_state: Any = None,
        mask: Tensor | None = None,
        training: bool | None = None,
    ) -> Any:
        if initial_state is not None or not self._has_fast_path():
            return super().call(sequences, initial_state, mask, training)
        packing = Packing(full_mask(sequences, mask), time_major=True)
        steps, packed_mask = packing.pack(sequences), packing.mask
        cells = self.forward_layer.cell, self.backward_layer.cell
        if fused_lstm.applies_to(steps):
            return packing.unpack(fused_lstm.bidirectional(steps, packed_mask, *cells))
        forward, backward = (ops.matmul(steps, cell.kernel) + cell.bias for cell in cells)
        # In the backward direction the padding comes first. Closed gates keep the state at zero
        # there, and stop the gradient, which would otherwise grow at each step until it overflowed.
        backward = ops.where(packed_mask[..., None], backward, _CLOSED_GATE)
        projected = ops.stack([forward, ops.flip(backward, 0)], 1)
        recurrent = ops.stack([cell.recurrent_kernel.value for cell in cells])
        forward, backward = ops.unstack(lstm_states(projected, recurrent), 2, axis=1)
        return packing.unpack(ops.concatenate([forward, ops.flip(backward, 0)], axis=-1))

    def _has_fast_path(self) -> bool:
        directions = self.forward_layer, self.backward_layer
        return (
            self.merge_mode == "concat"
            and all(map(_is_plain_lstm, directions))
            and directions[0].units == directions[1].units
            and not directions[0].go_backwards
        )


def _is_plain_lstm(layer: keras.Layer) -> bool:
    """Returns whether `layer` is an LSTM that returns sequences and otherwise has the defaults."""
    return (
        type(layer) is keras.layers.LSTM
        and layer.return_sequences
        and layer.use_bias
        and layer.activation is keras.activations.tanh
        and layer.recurrent_activation is keras.activations.sigmoid
        and not (layer.dropout or layer.recurrent_dropout or layer.activity_regularizer)
        and not (layer.stateful or layer.return_state)
    )


def bilstm(units: int) -> Bidirectional:
    """Returns a bidirectional LSTM that outputs a sequence, with `units` in each direction."""
    return Bidirectional(keras.layers.LSTM(units, return_sequences=True))
