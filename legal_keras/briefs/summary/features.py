"""The features of each sentence that the summary's head reads. None depends on line breaks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from legal_keras.briefs.summary.ngrams import Ngrams

# The offsets of the neighbouring sentences that a sentence sees, and the radii of its windows.
_NEIGHBOURS = (-2, -1, 1, 2)
_RADII = (4, 12)
_EDGE = 0.12  # the share of a judgment that counts as its opening, and as its close


def hashed_ngrams(
    words: Ngrams, pairs: Ngrams, num_buckets: int
) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """Returns the rows, columns and values of a sparse `(sentences, num_buckets)` matrix.

    The values are scaled by the sentence's length, so that a long one gains little from it.
    """
    rows = np.concatenate([words.rows, pairs.rows])
    buckets = np.concatenate([words.hashes, pairs.hashes]) % num_buckets
    return rows, buckets, words.lengths[rows] ** -0.75


def sentence_features(
    words: Ngrams, pairs: Ngrams, lexical: NDArray[Any], idf: NDArray[Any]
) -> NDArray[Any]:
    """Describes each sentence by its wording, length, centrality, position and neighbours.

    Args:
        words: The judgment's words.
        pairs: Its pairs of adjacent words.
        lexical: Each sentence's score from its hashed words and pairs alone.
        idf: The inverse document frequency of the words in each hash bucket.

    Returns:
        An array of shape `(sentences, features)`.
    """
    before = np.cumsum(words.lengths) - words.lengths
    total = max(len(words.ids), 1)
    position = (before + words.lengths / 2) / total
    own = np.column_stack(
        [lexical, np.log1p(words.lengths), *_centrality(words), *_centrality(pairs)]
    )
    own -= own.mean(axis=0)
    shared = own[:, [0, 1, -1]]
    return np.column_stack(
        [
            own,
            _topicality(words, idf, position, lexical),
            *_echoes(words, position, lexical),
            *_echoes(pairs, position, lexical),
            *(_shift(shared, offset) for offset in _NEIGHBOURS),
            *(_window_mean(shared, radius) for radius in _RADII),
            lexical,
            np.log1p(words.lengths),
            position,
            np.log1p(before),
            np.log1p(total - before),
            np.full(len(position), np.log(total)),
        ]
    )


def _centrality(ngrams: Ngrams) -> list[NDArray[Any]]:
    """Measures how often the judgment repeats each sentence's n-grams."""
    counts = np.bincount(ngrams.ids)[ngrams.ids]
    first = np.zeros(len(ngrams.ids), bool)
    first[np.unique(ngrams.ids, return_index=True)[1]] = True
    values = (counts == 1, counts == 2, counts > 5, first & (counts > 1), np.log(counts))
    return [ngrams.mean(value) for value in values]


def _echoes(ngrams: Ngrams, position: NDArray[Any], lexical: NDArray[Any]) -> list[NDArray[Any]]:
    """Measures where else each sentence's n-grams stand: early, late, or in good sentences."""
    echoes = []
    for weight in (position < _EDGE, position > 1 - _EDGE, lexical > lexical.mean()):
        here = weight[ngrams.rows]
        elsewhere = np.bincount(ngrams.ids, here)[ngrams.ids] - here
        echo = ngrams.mean(elsewhere > 0)
        echoes.append(echo - echo.mean())
    return echoes


def _topicality(
    words: Ngrams, idf: NDArray[Any], position: NDArray[Any], lexical: NDArray[Any]
) -> NDArray[Any]:
    """Measures how much of the judgment's own subject each sentence has, by its rare words."""
    rarity = idf[words.hashes % len(idf)].astype(float)
    counts = np.bincount(words.ids)[words.ids]
    tf_idf = rarity * np.log(counts)
    columns = [
        words.mean(rarity),
        words.mean(rarity < 0.15),  # words that nearly every judgment has
        words.mean((rarity > 2.5) & (counts == 1)),  # names in passing, and citations
        words.mean(tf_idf),
        words.sum(tf_idf * rarity) / np.sqrt(words.sum(rarity**2) + 1),
    ]
    for weight in (np.exp(15 * lexical.clip(-0.2, 0.2)), position < 0.15, position > 0.8):
        here = weight[words.rows] / max(weight.mean(), 0.01)
        elsewhere = np.bincount(words.ids, here)[words.ids] - here
        columns.append(words.mean(rarity * np.log1p(np.maximum(elsewhere, 0))))
    values = np.column_stack(columns)
    standardized: NDArray[Any] = (values - values.mean(axis=0)) / (values.std(axis=0) + 1e-3)
    return standardized


def _shift(values: NDArray[Any], offset: int) -> NDArray[Any]:
    """Gives each row the values of the row `offset` after it, or of the nearest that there is."""
    return values.take(np.arange(len(values)) + offset, axis=0, mode="clip")


def _window_mean(values: NDArray[Any], radius: int) -> NDArray[Any]:
    sums = np.cumsum(values, axis=0)
    means: NDArray[Any] = (_shift(sums, radius) - _shift(sums, -radius - 1)) / (2 * radius + 1)
    return means
