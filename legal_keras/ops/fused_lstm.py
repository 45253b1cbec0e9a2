"""TensorFlow's kernel for a whole LSTM, which is quicker than a loop of ops.

XLA and other runtimes lack it, so it is used only in a graph that asks for it. TensorFlow is
imported on use, so that the layers do not need it on another backend.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import keras

from legal_keras.ops.packing import Tensor

_IS_ENABLED = ContextVar("fused_lstm", default=False)


@contextmanager
def enabled() -> Iterator[None]:
    """For a graph that only TensorFlow and its server will run."""
    token = _IS_ENABLED.set(True)
    try:
        yield
    finally:
        _IS_ENABLED.reset(token)


def applies_to(steps: Tensor) -> bool:
    return _IS_ENABLED.get() and steps.dtype == "float32"


def both_ways(
    steps: Tensor, real: Tensor, onward: keras.layers.LSTMCell, back: keras.layers.LSTMCell
) -> Tensor:
    """The two cells' hidden states side by side, for time-major and right-padded `steps`."""
    import tensorflow as tf

    lengths = tf.math.count_nonzero(real, axis=0)

    def turned(values: Tensor) -> Tensor:
        return tf.reverse_sequence(values, lengths, seq_axis=0, batch_axis=1)

    return tf.concat([_hidden(onward, steps), turned(_hidden(back, turned(steps)))], axis=-1)


def _hidden(cell: keras.layers.LSTMCell, steps: Tensor) -> Tensor:
    """Not by BlockLSTMV2: it has Keras' order of gates, but is given this version's gradient."""
    import tensorflow as tf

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


def _reordered(weights: Tensor) -> Tensor:
    admit, retain, candidate, emit = keras.ops.split(weights, 4, axis=-1)
    return keras.ops.concatenate([admit, candidate, retain, emit], axis=-1)
