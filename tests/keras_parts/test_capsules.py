"""Compares the routing layers with the papers' formulas, written as plain loops."""

import numpy as np
import pytest
from keras import ops
from numpy.testing import assert_allclose

from legal_keras.layers import CapsuleRouting, SelfAttentiveRouting
from legal_keras.ops.routing import squash

from .support import ON_JAX, array, gradients

CAPSULES, DIM = 3, 4
MASK = np.array([[1] * 7, [0, 0, 1, 1, 1, 1, 1], [1, 0, 1, 1, 0, 1, 0], [0] * 6 + [1]], bool)


def softmax(values):
    return np.exp(values) / np.exp(values).sum()


def reference_routing(votes, iterations):
    """Procedure 1 of Sabour et al. `votes[i][j]` is step i's prediction for capsule j."""
    b = np.zeros((len(votes), CAPSULES))
    for _ in range(iterations):
        w, v = np.array([softmax(row) for row in b]), []
        for j in range(CAPSULES):
            s = sum(w[i, j] * votes[i][j] for i in range(len(votes)))
            v.append((s @ s) / (1 + s @ s) * s / np.linalg.norm(s))
        for i, j in np.ndindex(b.shape):
            b[i, j] += votes[i][j] @ v[j]
    return np.array(v), w


def reference(layer, x):
    """Returns the capsules, the couplings, and how much of each step is routed to each capsule."""
    kernel, *query_and_key = (weight.astype(np.float64) for weight in layer.get_weights())
    attention, window = np.eye(len(x)), getattr(layer, "window", None) or len(x)
    for i in range(len(x)) if query_and_key else ():
        seen = [k for k in range(len(x)) if k // window == i // window]
        scores = [(x[i] @ query_and_key[0]) @ (x[k] @ query_and_key[1]) / DIM**0.5 for k in seen]
        attention[i, seen] = softmax(scores)
    votes = [
        [
            sum(a * (step @ w_j) for a, step in zip(row, x, strict=True))
            for w_j in np.hsplit(kernel, 3)
        ]
        for row in attention
    ]
    capsules, couplings = reference_routing(votes, layer.iterations)
    return capsules, couplings, attention.T @ couplings


@pytest.mark.parametrize(
    ("cls", "options"),
    [
        (CapsuleRouting, {"iterations": 1}),
        (CapsuleRouting, {}),
        (SelfAttentiveRouting, {}),
        (SelfAttentiveRouting, {"iterations": 5, "window": 3}),
    ],
)
def test_routing_follows_the_formulas(cls, options):
    layer = cls(CAPSULES, DIM, return_couplings=True, **options)
    x, mask = np.random.default_rng(0).normal(size=(4, 7, 5)).astype("float32"), ops.array(MASK)
    capsules, couplings = map(array, layer(x, mask=mask))
    routed = array(layer.routed(ops.array(x), mask))
    for row, kept in enumerate(MASK):
        got = capsules[row], couplings[row, kept], routed[row, kept]
        for one, other in zip(got, reference(layer, x[row, kept]), strict=True):
            assert_allclose(one, other, atol=1e-5)
    assert not couplings[~MASK].any()
    assert not np.allclose(capsules[:, 0], capsules[:, 1], atol=0.01)


@pytest.mark.parametrize("cls", [CapsuleRouting, SelfAttentiveRouting])
def test_an_empty_row_gives_zeros_and_finite_gradients(cls):
    layer, x = cls(CAPSULES, DIM), np.ones((2, 3, 5), "float32")
    mask = ops.array([[False] * 3, [True] * 3])
    assert not array(layer(x, mask=mask))[0].any()
    [gradient] = map(array, gradients(lambda x: ops.sum(layer(x, mask=mask)), x))
    assert np.isfinite(gradient).all()
    assert gradient[1].any()


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_squash_at_zero_and_at_a_length_whose_square_overflows(dtype):
    vectors = np.array([[0, 0], [3, 4], [3000, 4000]], dtype)
    want = [[0, 0], [0.6 * 25 / 26, 0.8 * 25 / 26], [0.6, 0.8]]
    assert_allclose(array(squash(vectors)), want, atol=1e-3)
    assert np.isfinite(array(gradients(lambda x: ops.sum(squash(x)), vectors)[0])).all()


@pytest.mark.skipif(ON_JAX, reason="JAX has no float64 by default")
def test_squash_keeps_double_precision():
    vector = np.array([3.0, 4.0])
    assert_allclose(array(squash(vector)), vector * 5 / 26, rtol=1e-12)


def test_sizes_must_be_positive():
    with pytest.raises(ValueError, match="got 2, 4 and 0"):
        CapsuleRouting(2, 4, 0)
    with pytest.raises(ValueError, match="positive window"):
        SelfAttentiveRouting(2, 4, window=0)
