"""Runs a charge model on texts of any length, inside a graph."""

from collections.abc import Mapping, Sequence

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from legal_keras.tasks.base import run_graph, text_function
from legal_keras.tasks.charges.batches import padded_lengths
from legal_keras.tasks.charges.encoder import Encoder
from legal_keras.tasks.host import call_in_graph
from legal_keras.text.batching import fold_over_batches
from legal_keras.text.vocabularies import string_batches

_ROWS_AT_ONCE = 32
_TOKENS_AT_ONCE = 16_384


def predict_logits(
    model: keras.Model, encoder: Encoder, texts: Sequence[str], *, ignores_padding: bool
) -> NDArray[np.float32]:
    """Returns the model's logits for whole texts, as `(texts, labels)`."""
    graph = text_function(
        lambda batch: {"logits": model_logits(model, encoder(batch), ignores_padding)}
    )
    return np.concatenate([run_graph(graph, batch)["logits"] for batch in string_batches(texts)])


def model_logits(
    model: keras.Model, features: Mapping[str, tf.RaggedTensor], ignores_padding: bool
) -> tf.Tensor:
    """Runs the model on batches of texts.

    Unless the model is known to ignore padding, each text is padded to a length that depends on
    that text alone, so that its answer does not depend on the others in its batch.
    """
    spec = tf.TensorSpec(model.output_shape, tf.float32)
    lengths = tf.cast(features["tokens"].row_lengths(), tf.int32)
    # There is always one step at least, which an LSTM needs.
    sizes = lengths + 1 if ignores_padding else _as_in_training(lengths)

    def run_batch(rows: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
        spare = {"tokens": sizes[rows[0]] - tf.reduce_max(tf.gather(lengths, rows))}
        batch = {name: _padded(features[name], rows, spare.get(name, 1)) for name in model.input}
        [found] = call_in_graph(
            model, batch, [spec], tf.shape(rows), keep_length=not ignores_padding
        )
        return tf.tensor_scatter_nd_update(logits, rows[:, None], found)

    zeros = tf.zeros([tf.size(sizes), spec.shape[-1]])
    return fold_over_batches(
        run_batch,
        zeros,
        sizes,
        max_size=_TOKENS_AT_ONCE,
        max_rows=_ROWS_AT_ONCE,
        same_size=not ignores_padding,
    )[0]


def _as_in_training(lengths: tf.Tensor) -> tf.Tensor:
    """Rounds each length up to the one that training would pad it to."""
    choices = tf.constant(padded_lengths())
    least = tf.reduce_min(tf.where(choices >= lengths[:, None], choices, choices[-1]), axis=1)
    return tf.maximum(least, lengths)


def _padded(ids: tf.RaggedTensor, rows: tf.Tensor, spare_steps: tf.Tensor | int) -> tf.Tensor:
    return tf.pad(tf.gather(ids, rows).to_tensor(), [[0, 0], [0, spare_steps]])
