"""TensorFlow's kernel for a whole LSTM, which is quicker than a loop of ops.

XLA and other runtimes lack it, so it is used only in a graph that asks for it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import keras
import tensorflow as tf

_ASKED_FOR = ContextVar("fused_lstm", default=False)


@contextmanager
def asked_for() -> Iterator[None]:
    """For a graph that only TensorFlow and its server will run."""
    token = _ASKED_FOR.set(True)
    try:
        yield
    finally:
        _ASKED_FOR.reset(token)


def applies_to(steps: tf.Tensor) -> bool:
    return _ASKED_FOR.get() and steps.dtype == tf.float32


def both_ways(
    steps: tf.Tensor, real: tf.Tensor, onward: keras.layers.LSTMCell, back: keras.layers.LSTMCell
) -> tf.Tensor:
    """The two cells' hidden states side by side, for time-major and right-padded `steps`."""
    lengths = tf.math.count_nonzero(real, axis=0)

    def turned(values: tf.Tensor) -> tf.Tensor:
        return tf.reverse_sequence(values, lengths, seq_axis=0, batch_axis=1)

    return tf.concat([_hidden(onward, steps), turned(_hidden(back, turned(steps)))], axis=-1)


def _hidden(cell: keras.layers.LSTMCell, steps: tf.Tensor) -> tf.Tensor:
    """Not by BlockLSTMV2: it has Keras' order of gates, but is given this version's gradient."""
    start, no_peephole = tf.zeros([tf.shape(steps)[1], cell.units]), tf.zeros([cell.units])
    return tf.raw_ops.BlockLSTM(
        seq_len_max=tf.shape(steps, tf.int64)[0],
        x=steps,
        cs_prev=start,
        h_prev=start,
        w=_reordered(tf.concat([cell.kernel, cell.recurrent_kernel], axis=0)),
        wci=no_peephole,
        wcf=no_peephole,
        wco=no_peephole,
        b=_reordered(cell.bias.value),
        forget_bias=0.0,
        cell_clip=-1.0,  # none
    ).h


def _reordered(weights: tf.Tensor) -> tf.Tensor:
    admit, retain, candidate, emit = tf.split(weights, 4, axis=-1)
    return tf.concat([admit, candidate, retain, emit], axis=-1)
