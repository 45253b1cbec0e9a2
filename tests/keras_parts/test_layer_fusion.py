import keras
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

import legal_keras as lk

from .support import array

STATES = list(np.random.default_rng(0).normal(size=(3, 2, 5, 4)).astype("float32"))


@pytest.mark.parametrize("normalize", [True, False])
def test_it_is_equations_1_and_2(normalize):
    fusion = lk.layers.LayerFusion(6, normalize=normalize)
    fusion(STATES)
    assert_allclose(array(fusion.layer_weights(STATES)), 1 / 3, atol=1e-6)
    rng = np.random.default_rng(1)
    fusion.set_weights([rng.normal(size=weight.shape) for weight in fusion.weights])
    kernel, bias, projection, offset = fusion.get_weights()

    got, weights = array(fusion(STATES)), array(fusion.layer_weights(STATES))
    for place in np.ndindex(2, 5):
        alpha = np.array([state[place] @ kernel[:, 0] for state in STATES]) + bias
        alpha = softmax(alpha) if normalize else alpha
        fused = sum(a * state[place] for a, state in zip(alpha, STATES, strict=True))
        assert_allclose(weights[place], alpha, atol=1e-5)
        assert_allclose(got[place], fused @ projection + offset, atol=1e-4)


@pytest.mark.parametrize("inputs", [STATES[0], [STATES[0], STATES[1][..., :2]]])
def test_it_wants_a_list_of_one_width(inputs):
    with pytest.raises(ValueError, match="Expected a list"):
        lk.layers.LayerFusion()(keras.tree.map_structure(keras.ops.array, inputs))
