"""Finds the defendants' names in the facts of a Chinese criminal case.

A small network scores each candidate of `name_candidates.py`. It reads the characters in and around
the candidate, and pools that evidence over all the places where the same spelling stands in the
text. So 被告人张三来到 ends after 张三 if 张三 recurs before other words, and a note that someone
is tried separately counts at every mention. `recipes/train_defendant_names.py` trains the network,
which holds a vector for each common character and no names.
"""

from collections.abc import Mapping
from functools import cache
from importlib import resources
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from legal_keras.text.chinese.matching import without_spaces
from legal_keras.text.chinese.name_candidates import Candidates, by_id, find_candidates
from legal_keras.text.folding import Folded
from legal_keras.text.tokens import encode, true_indices

Weights = Mapping[str, Any]
THRESHOLD = 0.5  # for the probability that a name stands at an anchor


class Names(NamedTuple):
    """The first mention of each text's distinct defendants, in the text's order.

    The positions index `Folded.codes.values` and `Folded.origins`, which span the whole batch. The
    name as the user wrote it runs from `origins[start]` to `origins[end - 1]`, inclusive.
    """

    starts: tf.RaggedTensor  # int32[texts, None]
    ends: tf.RaggedTensor  # int32[texts, None]

    def strings(self, folded: Folded) -> tf.RaggedTensor:
        """Returns the folded names as `string[texts, None]`."""
        positions = tf.ragged.range(self.starts.values, self.ends.values)
        codes = tf.gather(folded.codes.values, positions.values)
        return self.starts.with_values(encode(codes, positions.row_splits))


def find_defendants(folded: Folded, weights: Weights | None = None) -> Names:
    """Finds the people and organisations that a batch of texts gives a title such as 被告人.

    `weights` are those of `candidate_logits`, and default to the ones that ship.
    """
    compact = without_spaces(folded)
    candidates = find_candidates(compact)
    mentions, names = candidates.mentions, candidates.names
    logits = candidate_logits(candidates, weights or _shipped_weights())

    # A spelling is a name if it is the best at an anchor that probably has one.
    has_name = 1 - tf.exp(-log_partitions(candidates, logits)) > THRESHOLD
    is_best = logits == tf.gather(by_id(tf.math.unsorted_segment_max, logits, mentions), mentions)
    is_chosen = tf.cast(is_best & tf.gather(has_name & candidates.is_anchor, mentions), tf.int32)
    is_name = tf.gather(by_id(tf.math.unsorted_segment_max, is_chosen, names), names) > 0
    # It first stands where it is first the best, which 张某 is not in 张某甲.
    found = true_indices(is_name & is_best)
    own_names = tf.gather(names, found)
    earliest = by_id(tf.math.unsorted_segment_min, found, own_names)
    firsts = found[found == tf.gather(earliest, own_names)]

    starts = tf.gather(candidates.starts, tf.gather(mentions, firsts))
    lasts = starts + tf.gather(candidates.lengths, firsts) - 1
    splits = tf.searchsorted(starts, compact.codes.row_splits)
    spans = tf.gather(compact.origins, starts), tf.gather(compact.origins, lasts) + 1
    return Names(*(tf.RaggedTensor.from_row_splits(x, splits, validate=False) for x in spans))


def candidate_logits(candidates: Candidates, weights: Weights) -> tf.Tensor:
    """Returns the logit that each candidate is a defendant's name, and the whole of it.

    The candidates of a mention compete with each other, and with "no name here", whose logit is 0.
    `weights["characters"]` lists the code points that have a vector, in rising order.
    """

    def read(codes: tf.Tensor, kernel: str) -> tf.Tensor:
        flat, known = tf.reshape(codes, [-1]), weights["characters"]
        places = tf.searchsorted(known[:-1], flat)
        vectors = tf.gather(
            weights["embeddings"], tf.where(tf.gather(known, places) == flat, places + 1, 0)
        )
        return tf.reshape(vectors, [-1, weights[kernel].shape[0]]) @ weights[kernel]

    own = tf.gather(read(candidates.before, "before_kernel"), candidates.mentions)
    own += read(candidates.characters, "characters_kernel")
    own = tf.nn.relu(own + candidates.features @ weights["features_kernel"] + weights["own_bias"])

    poolings = tf.math.unsorted_segment_mean, tf.math.unsorted_segment_max
    # Ids that no candidate has give the lowest float as their maximum, which `relu` makes 0.
    pooled = tf.nn.relu(
        tf.concat([by_id(each, own, candidates.names) for each in poolings], axis=1)
    )
    hidden = tf.gather(pooled @ weights["pooled_kernel"], candidates.names)
    hidden = tf.nn.relu(hidden + own @ weights["own_kernel"] + weights["hidden_bias"])
    return (hidden @ weights["output_kernel"])[:, 0]


def log_partitions(candidates: Candidates, logits: tf.Tensor) -> tf.Tensor:
    """Returns `log(1 + sum(exp(logits)))` over each mention's candidates."""
    mentions, size = candidates.mentions, tf.size(candidates.starts)
    shift = tf.stop_gradient(tf.nn.relu(tf.math.unsorted_segment_max(logits, mentions, size)))
    total = tf.math.unsorted_segment_sum(
        tf.exp(logits - tf.gather(shift, mentions)), mentions, size
    )
    return shift + tf.math.log(total + tf.exp(-shift))


@cache
def _shipped_weights() -> Weights:
    with resources.files(__package__).joinpath("defendants.npz").open("rb") as file:
        stored = dict(np.load(file, allow_pickle=False))
    return {
        name: array.astype(np.float32) if array.dtype == np.float16 else array
        for name, array in stored.items()
    }
