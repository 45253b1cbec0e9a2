"""Rules of the Criminal Law by which one offence takes the place of another.

The two offences of such a pair are told in the same words, so a model of words confuses them.
"""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from legal_keras.data import law
from legal_keras.tasks.charges.inference.facts import CaseBatch
from legal_keras.text.chinese.dates import UNDATED


def with_offences_superseded(
    scores: tf.Tensor, rows: tf.Tensor, batch: CaseBatch, labels: Sequence[str]
) -> tf.Tensor:
    """Gives the score of an offence that does not apply to the one that applies in its place.

    Args:
        scores: `(texts, labels)`.
        rows: The index in `batch` of each text's case.
        batch: The cases.
        labels: The model's labels. A rule holds only if both of its offences are among them.
    """
    rules = {
        ("袭警", "妨害公务"): _predates(batch, "袭警"),
        ("危险驾驶", "交通肇事"): _is_more_than_dangerous_driving(batch),
    }
    for (superseded, successor), holds in rules.items():
        if superseded in labels and successor in labels:
            loses, gains = (np.array(labels) == name for name in (superseded, successor))
            best = tf.reduce_max(tf.where(loses | gains, scores, -np.inf), axis=1, keepdims=True)
            lowest = tf.reduce_min(scores, axis=1, keepdims=True)
            moved = tf.where(gains, best, tf.where(loses, lowest, scores))
            scores = tf.where(tf.gather(holds, rows)[:, None], moved, scores)
    return scores


def _predates(batch: CaseBatch, offence: str) -> tf.Tensor:
    """By article 12, an act from before a heavier offence existed is tried as the older one."""
    since = law.offences()[offence].in_force_since
    assert since is not None
    return (batch.months != UNDATED) & (batch.months < 12 * since.year + since.month)


def _is_more_than_dangerous_driving(batch: CaseBatch) -> tf.Tensor:
    """By article 133之一, dangerous driving that is also a heavier offence is tried as that one.

    A case with several defendants is left to the model, since each of two drivers may have one.
    """
    rows, cases = batch.marked.rows, tf.size(batch.months)
    defendants = tf.math.unsorted_segment_sum(tf.ones_like(rows), rows, cases)
    return batch.has_grave_crash & (defendants < 2)
