import keras
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.feature_extraction.text import TfidfTransformer

from legal_keras.layers import TfidfLinear
from legal_keras.ops import inverted_index

from .support import array


def test_it_is_a_linear_model_on_the_tfidf_of_scikit_learn():
    rng = np.random.default_rng(0)
    ids = rng.integers(9, size=(6, 12)) * (np.arange(6) > 0)[:, None]  # the first row is empty
    counts = np.array([np.bincount(row, minlength=9)[1:] for row in ids])
    tfidf = TfidfTransformer(sublinear_tf=True).fit(counts)
    kernel, bias, terms = (
        rng.normal(size=(2, 3)),
        rng.normal(size=2),
        np.array([[1, 4, 8], [2, 4, 5]]),
    )
    full = np.zeros((2, 8))
    np.put_along_axis(full, terms - 1, kernel, axis=1)

    layer = TfidfLinear(9, 2, 3)
    layer.build((None, None))
    layer.set_weights([kernel, bias, np.r_[0, tfidf.idf_], terms])
    assert_allclose(array(layer(ids)), tfidf.transform(counts) @ full.T + bias, atol=1e-5)


@pytest.mark.skipif(keras.backend.backend() != "tensorflow", reason="the index is in its ops")
def test_a_graph_with_an_index_gives_the_same_scores_and_sees_later_weights(monkeypatch):
    import tensorflow as tf

    rng = np.random.default_rng(0)
    ids = rng.integers(30, size=(6, 12)) * (np.arange(6) != 2)[:, None]  # with an empty row
    mask = rng.random(ids.shape) < 0.8
    layer = TfidfLinear(30, 4, 7)
    layer.build((None, None))

    def assign_at_random(*weights):
        for weight in weights:  # a unit may have a term twice, or the padding
            weight.assign(rng.integers(30, size=weight.shape))

    def trace():
        specs = [tf.TensorSpec([None, None], dtype) for dtype in (tf.int64, tf.bool)]
        with inverted_index.enabled():
            return tf.function(lambda x, m: layer(x, mask=m)).get_concrete_function(*specs)

    def assert_same_as_the_layer(graph):
        for x, m in [(ids, mask), (ids[2:3], mask[2:3])]:
            assert_allclose(graph(tf.constant(x), tf.constant(m)), layer(x, mask=m), rtol=1e-5)

    assign_at_random(*layer.weights)
    first = trace()
    assign_at_random(layer.terms)
    assert_same_as_the_layer(first)

    with monkeypatch.context() as patch:  # so that only the index can give the right scores
        patch.setattr(TfidfLinear, "tfidf", lambda self, x, m: tf.zeros([tf.shape(x)[0], 30]))
        second = trace()
    assign_at_random(layer.kernel, layer.bias, layer.idf)
    assert_same_as_the_layer(second)
