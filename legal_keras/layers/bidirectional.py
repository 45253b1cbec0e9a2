"""A bidirectional LSTM for small batches of long sequences on a CPU."""

from typing import Any

import keras
from keras import ops

from legal_keras.ops import fused_lstm
from legal_keras.ops.lstm import lstm_states
from legal_keras.ops.packing import Packing, Tensor, full_mask

_SHUT = -1e4  # the input of a gate


@keras.saving.register_keras_serializable(package="legal_keras")
class Bidirectional(keras.layers.Bidirectional):
    """Keras' `Bidirectional`, with the same arguments, weights and outputs.

    Around an `LSTM(units, return_sequences=True)`, it projects all the inputs in one product, runs
    both ways in one loop, and takes the weights' gradients outside the loop. On a CPU that trains
    quicker than Keras' own with a batch of up to 16 rows or so, and slower with a larger one. A
    task's `fit` and `predict` run it as one TensorFlow kernel, which is quicker than either.

    It uses no cuDNN op, which TensorFlow Serving could not run on a CPU. With any other layer, or
    with dropout, state or other activations, it runs as Keras' own does.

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
        if initial_state is not None or not self._is_plain():
            return super().call(sequences, initial_state, mask, training)
        packing = Packing(full_mask(sequences, mask), time_major=True)
        steps, real = packing.pack(sequences), packing.real
        cells = self.forward_layer.cell, self.backward_layer.cell
        if fused_lstm.applies_to(steps):
            return packing.unpack(fused_lstm.both_ways(steps, real, *cells))
        onward, back = (ops.matmul(steps, cell.kernel) + cell.bias for cell in cells)
        # Going back, the padding comes first. Shut gates keep the state at zero there, and stop
        # the gradient, which would otherwise grow at each step until it overflowed.
        projected = ops.stack([onward, ops.flip(ops.where(real[..., None], back, _SHUT), 0)], 1)
        recurrent = ops.stack([cell.recurrent_kernel.value for cell in cells])
        onward, back = ops.unstack(lstm_states(projected, recurrent), 2, axis=1)
        return packing.unpack(ops.concatenate([onward, ops.flip(back, 0)], axis=-1))

    def _is_plain(self) -> bool:
        ways = self.forward_layer, self.backward_layer
        return (
            self.merge_mode == "concat"
            and all(map(_is_plain_lstm, ways))
            and ways[0].units == ways[1].units
            and not ways[0].go_backwards
        )


def _is_plain_lstm(layer: keras.Layer) -> bool:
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
    return Bidirectional(keras.layers.LSTM(units, return_sequences=True))
