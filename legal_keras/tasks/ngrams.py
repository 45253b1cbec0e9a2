"""The n-gram path: linear SVMs on TF-IDF, pruned into a layer and weighed against a network."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice, product
from os import cpu_count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import f1_score
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from legal_keras.data.cases import Case
from legal_keras.data.names import Names
from legal_keras.errors import InputError
from legal_keras.layers import TfidfLinear
from legal_keras.tasks.charge_examples import encoded
from legal_keras.text.encoder import Encoder, ngram_keys, ngram_of
from legal_keras.text.vocabularies import in_batches

_WEIGHTS = (8, 12, 6, 16, 4, 24, 2, 1)  # of the SVMs beside the network; a tie goes to the first
_NEW_WEIGHT = 8  # for a label that comes later, since a model does not record its blend
_PRIOR_POWERS = (0.5, 0.25, 0.75, 0.0, 1.0)
_MAX_THREADS = 4  # each holds a copy of the matrix
# An SVM learns little from a handful of cases. So its weights also gain these multiples of two unit
# vectors: the label's description, and the mean of its cases.
_DESCRIPTION, _CENTROID = 4.0, 2.0

Array = NDArray[Any]


class Blend(NamedTuple):
    """logits = log p(network) + weight * SVM - prior_power * log prior."""

    weight: float
    prior_power: float


def fit_svms(
    cases: Sequence[Case],
    labels: Sequence[str],
    encoder: Encoder,
    *,
    descriptions: Mapping[str, str],
    max_ngrams: int,
    ngrams_per_label: int,
) -> tuple[list[str], TfidfLinear]:
    """The n-grams that occur in the most cases, and a layer of one SVM for each label."""
    keys, counts = _counted([*(c.fact for c in cases), *descriptions.values()], encoder)
    spread = counts[: len(cases)].getnnz(axis=0)
    names, commonest = Names(cases), np.argsort(-spread, kind="stable")[: (spread > 1).sum()]
    nameless = (i for i in commonest if not names.occur_in(ngram_of(int(keys[i]))))
    if not (kept := sorted(islice(nameless, max_ngrams))):
        raise InputError("no n-gram occurs in two of the training cases")

    counts = counts[:, kept]
    tfidf = TfidfTransformer(sublinear_tf=True).fit(counts[: len(cases)])
    vectors = tfidf.transform(counts)
    matrix = vectors[: len(cases)]
    described = dict(zip(descriptions, vectors[len(cases) :], strict=True))
    size = min(ngrams_per_label, len(kept))

    def fit_one(label: str) -> tuple[Array, float, Array]:
        truth = np.array([label in case.charges for case in cases])
        return _svm(matrix, truth, len(labels), size, described.get(label))

    with ThreadPoolExecutor(min(cpu_count() or 1, _MAX_THREADS)) as pool:
        kernel, bias, terms = map(np.array, zip(*pool.map(fit_one, labels), strict=True))
    layer = TfidfLinear(len(kept) + 1, len(labels), size, name="linear")
    layer.build((None, None))
    layer.set_weights([kernel, bias, np.r_[0, tfidf.idf_], terms])
    return [ngram_of(key) for key in keys[kept].tolist()], layer


def fit_new_labels(
    linear: TfidfLinear, cases: Sequence[Case], labels: Sequence[str], first: int, encoder: Encoder
) -> None:
    """Gives `labels[first:]` their SVMs, on the n-grams that `linear` has.

    Without them, a network would have to outweigh what the n-grams say for the older labels.
    """
    rows = [row["ngrams"] for row in encoded([case.fact for case in cases], encoder)]
    places = np.repeat(range(len(rows)), [*map(len, rows)]), np.concatenate(rows)
    counts = sparse.csr_matrix((np.ones(len(places[0])), places), (len(rows), linear.num_terms))
    kernel, bias, idf, terms = linear.get_weights()
    counts.data = (1 + np.log(counts.data)) * idf[counts.indices]
    matrix = normalize(counts[:, 1:])
    for row in range(first, len(labels)):
        truth = np.array([labels[row] in case.charges for case in cases])
        weights, offset, terms[row] = _svm(matrix, truth, len(labels), linear.terms_per_unit)
        kernel[row], bias[row] = _NEW_WEIGHT * weights, _NEW_WEIGHT * offset
    linear.set_weights([kernel, bias, idf, terms])


def _svm(
    matrix: sparse.csr_matrix,
    truth: Array,
    num_labels: int,
    size: int,
    description: sparse.csr_matrix | None = None,
) -> tuple[Array, float, Array]:
    """One label's `size` largest weights, its bias, and the ids of the weights' terms."""
    if not truth.any():
        return np.zeros(size), -1.0, np.zeros(size, int)
    weights, bias = _CENTROID * normalize([_mean(matrix[truth])])[0], 0.0
    if not truth.all():
        balance = max(len(truth) / num_labels / truth.sum(), 1.0)
        svm = LinearSVC(class_weight={True: balance}, dual=True, tol=0.01, random_state=0)
        weights, bias = svm.fit(matrix, truth).coef_[0] + weights, svm.intercept_[0]
    if description is not None:
        weights += _DESCRIPTION * _mean(description)
    largest = np.sort(np.argpartition(-np.abs(weights), size - 1)[:size])
    kept = weights[largest]
    weights[largest] = 0
    # The bias takes over what the pruned weights add to the mean case.
    return kept, bias + (matrix @ weights).mean(), largest + 1


def _counted(texts: Sequence[str], encoder: Encoder) -> tuple[Array, sparse.csr_matrix]:
    """The key of every n-gram, and how often each text has each."""
    rows = [
        np.unique(keys[keys > 0], return_counts=True)
        for batch in in_batches(texts)
        for keys in ngram_keys(encoder.fold(batch)).numpy()
    ]
    keys, columns = np.unique(np.concatenate([keys for keys, _ in rows]), return_inverse=True)
    starts = np.cumsum([0, *(len(keys) for keys, _ in rows)])
    counts = np.concatenate([counts for _, counts in rows])
    return keys, sparse.csr_matrix((counts, columns, starts), (len(rows), len(keys)), np.float64)


def _mean(rows: sparse.csr_matrix) -> Array:
    return np.asarray(np.asarray(rows.mean(axis=0))[0])


def best_blend(network: Array, svms: Array, log_prior: Array, truth: Array) -> Blend:
    """The blend with the highest sum of accuracy and macro F1. `network` holds logits."""

    def merit(blend: Blend) -> float:
        logits = network + blend.weight * svms - blend.prior_power * log_prior
        return sum(accuracy_and_f1(logits, truth))

    return max(map(Blend._make, product(_WEIGHTS, _PRIOR_POWERS)), key=merit)


def accuracy_and_f1(logits: Array, truth: Array) -> tuple[float, float]:
    """For the highest logit, on the rows of `truth` that have one label, or else on all."""
    alone = truth.sum(axis=1) == 1
    rows = alone if alone.any() else slice(None)
    found = logits[rows].argmax(axis=1)
    true = np.where(truth[rows][np.arange(len(found)), found], found, truth[rows].argmax(axis=1))
    return float(np.mean(true == found)), float(f1_score(true, found, average="macro"))
