import keras
import numpy as np
import pytest
from keras import ops
from numpy.testing import assert_allclose

from legal_keras.losses import SparseFocalLoss

from .support import array, gradients

LOGITS = np.random.default_rng(0).normal(size=(6, 4)).astype("float32")
SHARES = np.exp(LOGITS) / np.exp(LOGITS).sum(axis=1, keepdims=True)
LABELS = np.array([0, 3, 1, 1, 2, 0])


@pytest.mark.parametrize("labels", [LABELS, LABELS[:, None]])
@pytest.mark.parametrize("from_logits", [False, True])
def test_it_is_equation_8(from_logits, labels):
    loss, p = SparseFocalLoss(from_logits=from_logits, reduction=None), SHARES[range(6), LABELS]
    got = array(loss(labels, LOGITS if from_logits else SHARES))
    assert_allclose(got, -0.25 * (1 - p) ** 2 * np.log(p), rtol=1e-4)


def test_it_agrees_with_keras_on_one_hot_labels_after_a_round_trip():
    config = keras.saving.serialize_keras_object(SparseFocalLoss(0.5, 1.5))
    ours, weights = keras.saving.deserialize_keras_object(config), np.arange(6.0)
    theirs = keras.losses.CategoricalFocalCrossentropy(0.5, 1.5)
    want = theirs(np.eye(4)[LABELS], SHARES, weights)
    assert_allclose(array(ours(LABELS, SHARES, weights)), array(want), rtol=1e-5)


@pytest.mark.parametrize("gamma", [0.0, 0.5, 2.0])
def test_the_worst_mistake_has_a_gradient_and_a_perfect_answer_has_none(gamma):
    loss = SparseFocalLoss(1.0, gamma, from_logits=True, reduction="sum")
    logits = np.array([[50, -50], [-50, 50]], "float32")
    [gradient] = gradients(lambda x: loss(ops.array([1, 1]), x), logits)
    assert_allclose(array(gradient), [[1, -1], [0, 0]], atol=1e-6)
