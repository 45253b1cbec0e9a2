"""Linear SVMs that tell a defendant's charges from the n-grams around the markers of the names.

An n-gram has three weights for a charge: in all the clauses about the defendant, in those that name
them, and in those that name them alone. N-grams are hashed, so the weights hold no text.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from legal_keras.text.chinese.mentions import clauses_that_name
from legal_keras.text.folding import Folded
from legal_keras.text.ngrams import ngram_keys

_BUCKETS = 131_071  # for each view; a prime, so that every character counts in the hash
_VIEWS = 3
_MIN_DEFENDANTS = 8  # A charge that fewer have gets no SVM.
_WEIGHTS_PER_LABEL = 4096
NO_EVIDENCE = -1.0  # the score of a charge that has no SVM, which is an SVM's margin for "no"

Array = NDArray[Any]


class MarkerSVMs(NamedTuple):
    """A sparse matrix of weights in CSR form, with a row for each term and a column for each label.

    Attributes:
        starts: The place of each term's first weight, and then the number of weights.
        labels: The label of each weight.
        weights: The weights.
        biases: The bias of each label. Any later labels have no SVM.
    """

    starts: Array
    labels: Array
    weights: Array
    biases: Array

    @classmethod
    def fit(cls, marked: Sequence[Folded], truth: Array) -> Self:
        """Fits the SVMs to batches of marked texts. `truth` is boolean, `(texts, labels)`."""
        from scipy import sparse
        from sklearn.svm import LinearSVC  # slow to import

        def matrix(texts: Folded) -> Any:
            rows, terms, values = (x.numpy() for x in _features(texts))
            return sparse.csr_matrix(
                (values, (rows, terms)), (texts.codes.nrows(), _VIEWS * _BUCKETS)
            )

        features = sparse.vstack([*map(matrix, marked)]).astype(np.float64)
        means, counts = np.asarray(features.mean(axis=0))[0], truth.sum(axis=0)
        kernel = sparse.lil_matrix((truth.shape[1], features.shape[1]), dtype=np.float32)
        biases = np.full(truth.shape[1], NO_EVIDENCE, np.float32)
        for label in np.flatnonzero((counts >= _MIN_DEFENDANTS) & (counts < len(truth))):
            svm = LinearSVC(C=0.5, dual=True, tol=0.05, random_state=0).fit(
                features, truth[:, label]
            )
            weights = svm.coef_[0]
            largest = np.argpartition(-np.abs(weights), _WEIGHTS_PER_LABEL)[:_WEIGHTS_PER_LABEL]
            kernel[label, largest] = weights[largest]
            weights[largest] = 0
            biases[label] = svm.intercept_[0] + means @ weights  # with what was pruned, on average
        by_term = kernel.T.tocsr()
        return cls(by_term.indptr, by_term.indices, by_term.data.astype(np.float16), biases)

    def scores(self, marked: Folded, num_labels: int) -> tf.Tensor:
        """Returns each text's score for each label."""
        rows, terms, values = _features(marked)
        starts = tf.constant(self.starts, tf.int32)
        places = tf.ragged.range(tf.gather(starts, terms), tf.gather(starts, terms + 1))
        owners, count = places.value_rowids(), marked.codes.nrows()
        weights = tf.cast(tf.gather(self.weights, places.values), tf.float32)
        cells = tf.gather(rows, owners) * num_labels + tf.gather(self.labels, places.values)
        sums = tf.math.unsorted_segment_sum(
            weights * tf.gather(values, owners), cells, count * num_labels
        )
        biases = np.pad(
            self.biases, (0, num_labels - len(self.biases)), constant_values=NO_EVIDENCE
        )
        return tf.reshape(sums, [count, num_labels]) + biases


def _features(marked: Folded) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Returns the row, the term and the value of each feature. Each view has a norm of 1."""
    keys = []
    for view, texts in enumerate([marked, *clauses_that_name(marked)]):
        ngrams = ngram_keys(texts)
        groups = tf.cast(ngrams.value_rowids(), tf.int64) * _VIEWS + view
        keys.append((groups * _BUCKETS + ngrams.values % _BUCKETS)[ngrams.values > 0])
    distinct = tf.unique(tf.concat(keys, 0)).y
    _, groups, sizes = tf.unique_with_counts(distinct // _BUCKETS)
    rows, terms = (f(distinct, _VIEWS * _BUCKETS) for f in (tf.math.floordiv, tf.math.floormod))
    values = tf.gather(tf.math.rsqrt(tf.cast(sizes, tf.float32)), groups)
    return tf.cast(rows, tf.int32), tf.cast(terms, tf.int32), values
