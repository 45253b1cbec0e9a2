import numpy as np
from numpy.testing import assert_allclose
from sklearn.feature_extraction.text import TfidfTransformer

from legal_keras.layers import TfidfLinear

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
