import numpy as np
import pytest
from numpy.testing import assert_allclose

from legal_keras.layers import IDCNN

from .support import array


def convolve(x, kernel, bias, dilation):
    """Equation 4 of Strubell et al., with zeros beyond the ends, and a ReLU."""
    out = np.tile(bias, (len(x), 1))
    for t in range(len(x)):
        for k, weights in enumerate(kernel):
            source = t + (k - len(kernel) // 2) * dilation
            if 0 <= source < len(x):
                out[t] += x[source] @ weights
    return np.maximum(out, 0)


@pytest.mark.parametrize("pool_size", [None, 3])
def test_agrees_with_the_formula(pool_size):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(11, 3)).astype("float32")
    layer = IDCNN(4, dilations=(1, 2, 4), iterations=3, pool_size=pool_size)
    layer.build((None, None, 3))
    weights = [rng.normal(0.05, 0.3, weight.shape) for weight in layer.weights]
    layer.set_weights(weights)

    want = convolve(x, *weights[:2], 1)
    for _ in range(3):
        for kernel, bias, dilation in zip(weights[2::2], weights[3::2], (1, 2, 4), strict=True):
            want = convolve(want, kernel, bias, dilation)
        if pool_size:
            want = np.array([want[max(t - 1, 0) : t + 2].max(axis=0) for t in range(len(want))])
    assert want.any()
    assert_allclose(array(layer(x[None]))[0], want, rtol=1e-4, atol=1e-5)


def test_dropout_acts_in_training_alone():
    layer, x = IDCNN(8, dropout=0.5), np.ones((1, 9, 3), "float32")
    assert_allclose(array(layer(x)), array(layer(x)))
    assert not np.allclose(array(layer(x, training=True)), array(layer(x)))


@pytest.mark.parametrize(
    "options", [{"kernel_size": 2}, {"pool_size": 0}, {"dilations": ()}, {"iterations": 0}]
)
def test_bad_arguments_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        IDCNN(4, **options)
