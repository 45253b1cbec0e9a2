import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics import classification_report
from seqeval.metrics.sequence_labeling import get_entities

from legal_keras import Document, Entity
from legal_keras.errors import InputError
from legal_keras.evaluation import score_entities

NAMES = np.array(["O", "B-X", "I-X", "B-Y", "I-Y"])


def documents(rows):
    return [
        Document("a" * len(row), [Entity(s, e + 1, label) for label, s, e in get_entities(row)])
        for row in rows
    ]


@given(st.integers(0, 2**16))
def test_scores_agree_with_seqeval(seed):
    rng = np.random.default_rng(seed)
    true = rng.choice(NAMES, (5, 8))
    guessed = np.where(rng.random(true.shape) < 0.7, true, rng.choice(NAMES, true.shape))
    true, guessed = true.tolist(), guessed.tolist()
    report = score_entities(documents(true), documents(guessed))
    want = classification_report(true, guessed, output_dict=True, zero_division=0)
    for label, score in (report.labels | {"micro avg": report.overall}).items():
        got = [score.precision, score.recall, score.f1, score.support]
        assert got == pytest.approx(list(want[label].values()))


def test_other_texts_are_refused():
    with pytest.raises(InputError, match="the same texts"):
        score_entities([Document("a")], [Document("b")])
