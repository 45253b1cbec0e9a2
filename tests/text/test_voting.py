"""Compares the in-graph vote with a plain Python version of `EntityEnsemble`'s rules."""

import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from legal_keras.text.spans import Spans
from legal_keras.text.voting import vote

THRESHOLD = 0.3


@st.composite
def ballot(draw):
    spans, place = [], 0
    sizes = st.integers(0, 1), st.integers(0, 2), st.integers(0, 1), st.sampled_from([0.25, 0.5, 1])
    for gap, more, label, score in draw(st.lists(st.tuples(*sizes), max_size=6)):
        spans.append((place + gap, place + gap + more, label, score))
        place += gap + more + 1
    return spans


def by_the_rules(ballots, by_majority):
    scores = {}
    for *span, score in (row for ballot in ballots for row in ballot):
        scores.setdefault(tuple(span), []).append(score)
    ranked = sorted(scores, key=lambda x: (-len(scores[x]) * by_majority, -sum(scores[x])))
    taken = []
    for span in ranked:
        mean = sum(scores[span]) / len(ballots)
        stands = len(scores[span]) >= len(ballots) / 2 if by_majority else mean >= THRESHOLD
        if stands and all(span[1] < other[0] or other[1] < span[0] for other in taken):
            taken.append((*span, mean))
    return sorted(taken)


@pytest.mark.parametrize("by_majority", [True, False])
@given(st.lists(ballot(), min_size=1, max_size=4))
def test_the_vote_follows_the_rules(by_majority, ballots):
    def as_spans(rows):
        dtypes = [tf.int32] * 3 + [tf.float32]
        return Spans(*(tf.constant([row[i] for row in rows], x) for i, x in enumerate(dtypes)))

    winners = vote([*map(as_spans, ballots)], by_majority=by_majority, threshold=THRESHOLD)
    got = list(zip(*(column.numpy().tolist() for column in winners), strict=True))
    assert got == [pytest.approx(row) for row in by_the_rules(ballots, by_majority)]
