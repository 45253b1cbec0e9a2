"""`SegmentPooling` changes the time axis, so the checks of test_every_layer.py do not fit it."""

import keras
import numpy as np
import pytest
from keras import ops
from numpy.testing import assert_allclose

import legal_keras as lk

from .support import array

IDS = np.array([[1, 1, 2, 3, 3, 3], [0, 2, 1, 2, 0, 0], [0] * 6], "int32")
MASK = np.array([[1, 1, 1, 0], [1, 1, 1, 0], [0] * 4], bool)  # the second row has an empty segment
X = np.random.default_rng(0).normal(size=(3, 6, 2)).astype("float32")


def by_loops(x):
    want = np.zeros((3, 4, 4))
    for row, segment in np.argwhere(MASK):
        if len(steps := x[row, IDS[row] == segment + 1]):
            want[row, segment] = [*steps.mean(0), *steps.max(0)]
    return want


def model(**options):
    inputs = [keras.Input((None, 2)), *(keras.Input((None,), dtype=x) for x in ("int32", "bool"))]
    return keras.Model(inputs, lk.layers.SegmentPooling(**options)(inputs))


@pytest.mark.parametrize("policy", ["float32", "mixed_float16", "mixed_bfloat16"])
def test_it_gives_each_segments_mean_and_maximum_whatever_the_padding_holds(policy):
    x, pooling = np.where(IDS[..., None] > 0, X, np.nan), model(dtype=policy)
    pooled = pooling([x, IDS, MASK])
    assert keras.backend.standardize_dtype(pooled.dtype) == pooling.output.dtype
    tolerance = 1e-6 if policy == "float32" else 0.02
    assert_allclose(array(ops.cast(pooled, "float32")), by_loops(X), atol=tolerance)


def test_it_is_the_same_saved_and_compiled(tmp_path):
    model().save(tmp_path / "model.keras")
    reloaded = keras.saving.load_model(tmp_path / "model.keras")
    assert reloaded.output.shape == (None, None, 4)
    assert_allclose(reloaded.predict_on_batch([X, IDS, MASK]), by_loops(X), atol=1e-6)


def test_the_segment_mask_reaches_the_next_layer():
    pooling = model()
    tagger = keras.Model(pooling.input, lk.layers.CRF(2)(pooling.output))
    assert (array(tagger([X, IDS, MASK])["mask"]) == MASK).all()
