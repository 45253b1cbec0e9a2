"""The one graph from strings to charges, which local prediction runs and an export holds."""

from collections.abc import Mapping, Sequence

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from legal_keras.data.cases import MAX_FACT_CHARACTERS
from legal_keras.data.records import MAX_CHARACTERS
from legal_keras.tasks.base import Graph, run_graph, text_function
from legal_keras.tasks.charges.batches import padded_lengths
from legal_keras.tasks.charges.encoder import Encoder
from legal_keras.tasks.charges.inference.calibration import Calibrator
from legal_keras.tasks.charges.inference.named_defendants import named_defendants
from legal_keras.tasks.charges.label_statistics import LabelStatistics
from legal_keras.tasks.host import call_in_graph
from legal_keras.text.batching import fold_over_batches
from legal_keras.text.vocabularies import string_batches

_ROWS_AT_ONCE = 32
_TOKENS_AT_ONCE = 16_384
_MAX_TEXTS = 10_000  # each gets a row of every label
_CHARGES_PER_DEFENDANT = 20


def charge_graph(
    model: keras.Model,
    encoder: Encoder,
    labels: Sequence[str],
    statistics: LabelStatistics,
    calibrator: Calibrator,
    *,
    ignores_padding: bool,
) -> Graph:
    """Returns a function from texts and their defendants to the charge signatures' outputs."""
    articles = [",".join(statistics.articles.get(label, [])) for label in labels]
    cooccurrence = statistics.cooccurrence(labels)

    def predict(text: tf.Tensor, defendants: tf.Tensor) -> dict[str, tf.Tensor]:
        features = encoder(_within_limits(text))
        logits = _logits(model, features, ignores_padding)
        order, scores, count = calibrator.rank(logits, cooccurrence)
        has_text = features["tokens"].row_lengths() > 0
        case = {
            "charges": tf.gather(tf.constant(labels), order),
            "articles": tf.gather(tf.constant(articles), order),
            "scores": tf.where(has_text[:, None], scores, 0.0),
            "count": tf.where(has_text, count, 0),
        }
        reason = tf.where(has_text, tf.where(count > 0, "", "uncertain"), "no_text")
        return {
            **case,
            **_same_for_each(case, named_defendants(defendants, text)),
            "reason": reason,
            "verdict": tf.fill(tf.shape(text), ""),
        }

    return predict


def _same_for_each(case: Mapping[str, tf.Tensor], names: tf.RaggedTensor) -> dict[str, tf.Tensor]:
    """Returns the outputs that give each defendant the decision of the whole case."""
    kept = {
        name: case[name][:, :_CHARGES_PER_DEFENDANT] for name in ("charges", "articles", "scores")
    }
    kept["count"] = tf.minimum(case["count"], _CHARGES_PER_DEFENDANT)
    return {"defendants": names.to_tensor()} | {
        f"defendant_{name}": names.with_values(tf.gather(x, names.value_rowids())).to_tensor()
        for name, x in kept.items()
    }


def predict_logits(
    model: keras.Model, encoder: Encoder, texts: Sequence[str], *, ignores_padding: bool
) -> NDArray[np.float32]:
    """Returns the model's logits for whole texts, as `(texts, labels)`."""
    graph = text_function(lambda batch: {"logits": _logits(model, encoder(batch), ignores_padding)})
    return np.concatenate([run_graph(graph, batch)["logits"] for batch in string_batches(texts)])


def _logits(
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


def _within_limits(text: tf.Tensor) -> tf.Tensor:
    sizes = tf.cast(tf.strings.length(text, unit="UTF8_CHAR"), tf.int64)
    limits = {
        f"a case may hold {MAX_FACT_CHARACTERS:,} characters at most": (
            tf.reduce_all(sizes <= MAX_FACT_CHARACTERS)
        ),
        f"a request may hold {_MAX_TEXTS:,} cases and {MAX_CHARACTERS:,} characters at most": (
            (tf.size(sizes) <= _MAX_TEXTS) & (tf.reduce_sum(sizes) <= MAX_CHARACTERS)
        ),
    }
    with tf.control_dependencies([tf.Assert(holds, [limit]) for limit, holds in limits.items()]):
        return tf.identity(text)
