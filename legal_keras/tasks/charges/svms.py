"""Fills a `TfidfLinear` layer with scikit-learn's linear SVMs, one for each unit."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from legal_keras.layers import TfidfLinear

AS_LOGITS = 8  # brings an SVM's scores to the scale of a network's logits

_MAX_THREADS = 4  # each holds a copy of the matrix
# An SVM learns little from a handful of cases. So its weights also gain these multiples of two unit
# vectors: the label's description, and the mean of its cases.
_DESCRIPTION, _CENTROID = 4.0, 2.0

Array = NDArray[Any]


def fit_idf(linear: TfidfLinear, rows: Sequence[Array]) -> None:
    """Sets the layer's inverse document frequencies, given the term ids of each text."""
    linear.idf.assign(np.r_[0, TfidfTransformer().fit(_counts(linear, rows)[:, 1:]).idf_])


def fit_svms(
    linear: TfidfLinear,
    rows: Sequence[Array],
    truth: Array,
    *,
    scale: float = 1.0,
    help_rare: bool = True,
    descriptions: Mapping[int, Array] | None = None,
    shares: Array | float = 1.0,
) -> None:
    """Fits an SVM for each unit that is true of some row, and leaves the other units as they are.

    Args:
        linear: The layer to fill, after `fit_idf`.
        rows: The term ids of each text.
        truth: Boolean `(rows, units)`.
        scale: Multiplies the scores.
        help_rare: Whether rare units get more weight, and each leans to the mean of its rows.
        descriptions: For some units, the term ids of a text that says what they mean.
        shares: For each unit, the new SVM's share in a weighted mean with the one that it had.
    """
    kernel, bias, idf, terms = linear.get_weights()

    def tfidf(rows: Sequence[Array]) -> sparse.csr_matrix:
        counts = _counts(linear, rows)
        counts.data = (1 + np.log(counts.data)) * idf[counts.indices]
        return normalize(counts[:, 1:])

    def fit_one(unit: int) -> None:
        own, weights, offset = truth[:, unit], np.zeros(matrix.shape[1]), 0.0
        if not own.all():
            balance = max(len(own) / linear.units / own.sum(), 1.0) if help_rare else 1.0
            svm = LinearSVC(class_weight={True: balance}, dual=True, tol=0.01, random_state=0)
            weights, offset = svm.fit(matrix, own).coef_[0], svm.intercept_[0]
        if help_rare:
            weights += _CENTROID * normalize([_mean(matrix[own])])[0]
        if descriptions and unit in descriptions:
            weights += _DESCRIPTION * _mean(tfidf([descriptions[unit]]))
        share = np.broadcast_to(shares, linear.units)[unit]
        earlier = np.bincount(terms[unit], kernel[unit], linear.num_terms)[1:] / scale
        weights = share * weights + (1 - share) * earlier
        offset = share * offset + (1 - share) * bias[unit] / scale
        size = linear.terms_per_unit
        largest = np.sort(np.argpartition(-np.abs(weights), size - 1)[:size])
        kernel[unit], terms[unit] = scale * weights[largest], largest + 1
        weights[largest] = 0
        # The bias takes over what the pruned weights add to the mean case.
        bias[unit] = scale * (offset + (matrix @ weights).mean())

    matrix = tfidf(rows)
    with ThreadPoolExecutor(min(cpu_count() or 1, _MAX_THREADS)) as pool:
        list(pool.map(fit_one, np.flatnonzero(truth.any(axis=0))))
    linear.set_weights([kernel, bias, idf, terms])


def _counts(linear: TfidfLinear, rows: Sequence[Array]) -> sparse.csr_matrix:
    found = [np.unique(row[row < linear.num_terms], return_counts=True) for row in rows]
    ids, counts = map(np.concatenate, zip(*found, strict=True))
    starts = np.cumsum([0, *(len(ids) for ids, _ in found)])
    return sparse.csr_matrix((counts, ids, starts), (len(rows), linear.num_terms), np.float64)


def _mean(rows: sparse.csr_matrix) -> Array:
    return np.asarray(np.asarray(rows.mean(axis=0))[0])
