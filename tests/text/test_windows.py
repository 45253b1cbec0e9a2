"""Tests how windows are merged, using fake taggers whose correct output is known."""

import numpy as np
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from legal_keras.text.spans import Tagging, is_inside
from legal_keras.text.windows import WindowLayout, cut_windows, tag_in_windows

LAYOUT = WindowLayout(size=24, overlap=9, max_batch_cost=50)


def tagger_blind_at_the_edges(features):
    """Copies the true tags as a CRF would, and misses entities within one token of an edge."""
    tags = features["tags"]
    position = tf.range(tf.shape(tags)[1])
    opens_inside = (position == 0) & is_inside(tags)
    tags = tf.where(opens_inside, tags - 1, tags)
    last = tf.reduce_sum(features["is_real"], axis=1, keepdims=True) - 1
    cut_off = (position == last) & (features["is_last"] == 0)
    tags = tf.where(cut_off, 0, tags)
    return [Tagging(tags, tf.cast(features["index"], tf.float32), tf.ones(tf.shape(tags)))]


@tf.function(input_signature=[tf.TensorSpec([None], tf.int32)] * 4, autograph=False)
def windowed(tags, is_last, row_splits, costs):
    index = tf.range(tf.size(tags))
    features = {"tags": tags, "is_last": is_last, "is_real": index * 0 + 1, "index": index}
    return tag_in_windows(features, row_splits, tagger_blind_at_the_edges, 1, LAYOUT, costs)


runs = st.lists(st.tuples(st.integers(0, 2), st.integers(1, 40)), max_size=6)


@given(st.lists(runs, max_size=4), st.lists(st.integers(1, 2), min_size=1))
def test_no_entity_is_lost_cut_or_doubled(texts, costs):
    rows = [
        [tag for kind, n in text for tag in [max(2 * kind - 1, 0)] + [2 * kind] * (n - 1)]
        for text in texts
    ]
    tags = np.array([tag for row in rows for tag in row], "int32")
    splits = np.cumsum([0, *map(len, rows)], dtype="int32")
    is_last = np.isin(np.arange(len(tags)) + 1, splits).astype("int32")
    costs = np.resize(np.array(costs, "int32"), len(tags))
    windows = cut_windows(tf.constant(splits), LAYOUT, tf.constant(costs))
    for first, length in zip(windows.firsts, windows.lengths, strict=True):
        assert 0 < costs[first : first + length].sum() <= LAYOUT.size
    [tagging] = windowed(tags, is_last, splits, costs)
    assert tagging.tags.numpy().tolist() == tags.tolist()
    assert tagging.link_probs.numpy().tolist() == list(range(len(tags)))


def test_windows_that_disagree_are_joined_outside_both_their_entities():
    def tag_batch(features):
        index = features["index"]
        first = tf.gather([0] * 10 + [1, 2, 2] + [0] * 11, index)
        second = tf.gather([0] * 11 + [3, 4, 4] + [0] * 10, index)
        ones = tf.ones(tf.shape(index))
        return [Tagging(tf.where(index[:, :1] == 0, first, second), ones, ones)]

    features = {"index": tf.range(24)}
    [tagging] = tag_in_windows(features, tf.constant([0, 24]), tag_batch, 1, WindowLayout(16, 8))
    assert [tag for tag in tagging.tags.numpy() if tag] in ([1, 2, 2], [3, 4, 4])
