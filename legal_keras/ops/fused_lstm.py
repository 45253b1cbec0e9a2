"""Runs a whole LSTM as one TensorFlow kernel, which is quicker than a loop of ops.

XLA and other runtimes lack the kernel, so it is used only inside `enabled()`. TensorFlow is
imported on use, so that the layers do not need it on another backend.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import keras

from legal_keras.ops.packing import Tensor

_IS_ENABLED = ContextVar("fused_lstm", default=False)
# The kernel copies all its weights at each step. With wider inputs, such as a backbone's, that
# takes longer than a loop whose inputs are all projected beforehand.
_WIDEST_INPUT = 512


@contextmanager
def enabled() -> Iterator[None]:
    """Lets `Bidirectional` use the fused kernel within this context.

    Use it only around a graph that TensorFlow or TensorFlow Serving will run, without XLA.
    """
    token = _IS_ENABLED.set(True)
    try:
        yield
    finally:
        _IS_ENABLED.reset(token)


def applies_to(steps: Tensor) -> bool:
    """Returns whether the fused kernel is enabled, and suits the dtype and width of `steps`."""
    return _IS_ENABLED.get() and steps.dtype == "float32" and steps.shape[-1] <= _WIDEST_INPUT


def bidirectional(
    steps: Tensor, mask: Tensor, forward: keras.layers.LSTMCell, backward: keras.layers.LSTMCell
) -> Tensor:
    """Runs an LSTM cell in each direction, and returns their hidden states, concatenated.

    `steps`, `(time, batch, d)`, and `mask`, `(time, batch)`, must be right-padded.
    """
    import tensorflow as tf

    lengths = tf.math.count_nonzero(mask, axis=0)

    def reverse(values: Tensor) -> Tensor:
        return tf.reverse_sequence(values, lengths, seq_axis=0, batch_axis=1)

    forward_states = _hidden_states(forward, steps)
    backward_states = reverse(_hidden_states(backward, reverse(steps)))
    return tf.concat([forward_states, backward_states], axis=-1)


def _hidden_states(cell: keras.layers.LSTMCell, steps: Tensor) -> Tensor:
    """Runs `cell` over `steps` from a zero state, and returns the hidden state of each step.

    BlockLSTMV2 would take the gates in Keras' order, but TensorFlow computes its gradient with
    BlockLSTM's order. So this uses BlockLSTM, and reorders the weights.
    """
    import tensorflow as tf

    zero_state, no_peephole = tf.zeros([tf.shape(steps)[1], cell.units]), tf.zeros([cell.units])
    return tf.raw_ops.BlockLSTM(
        seq_len_max=tf.shape(steps, tf.int64)[0],
        x=steps,
        cs_prev=zero_state,
        h_prev=zero_state,
        w=_in_kernel_gate_order(tf.concat([cell.kernel, cell.recurrent_kernel], axis=0)),
        wci=no_peephole,
        wcf=no_peephole,
        wco=no_peephole,
        b=_in_kernel_gate_order(cell.bias.value),
        forget_bias=0.0,
        cell_clip=-1.0,  # a negative value turns clipping off
    ).h


def _in_kernel_gate_order(weights: Tensor) -> Tensor:
    """Reorders the gates on the last axis from Keras' order to BlockLSTM's."""
    input_gate, forget_gate, candidate, output_gate = keras.ops.split(weights, 4, axis=-1)
    return keras.ops.concatenate([input_gate, candidate, forget_gate, output_gate], axis=-1)
