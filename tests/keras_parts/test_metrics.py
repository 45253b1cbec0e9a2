import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics import f1_score

from legal_keras.metrics import EntityF1

NAMES = ["I-X", "O", "B-Y", "B-X", "I-Y"]  # in no special order


@given(st.integers(0, 2**16))
def test_entity_f1_agrees_with_seqeval(seed):
    rng = np.random.default_rng(seed)
    true = rng.integers(0, 5, (4, 9))
    found = np.where(rng.random(true.shape) < 0.7, true, rng.integers(0, 5, true.shape))
    kept = rng.random(true.shape) < 0.8

    metric = EntityF1(NAMES)
    for rows in (slice(2), slice(2, 4)):
        metric.update_state(np.where(kept, true, -1)[rows], found[rows])
    names = [[[NAMES[t] for t in y[i, kept[i]]] for i in range(4)] for y in (true, found)]
    assert float(metric.result()) == pytest.approx(f1_score(*names), abs=1e-6)


def test_no_entities_score_zero():
    assert float(EntityF1(NAMES)([[1, 1]], [[1, 1]])) == 0
