"""From a user's pretrained word vectors to the table of an embedding."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from legal_keras.text.feature_ids import FIRST_WORD

Vectors = Mapping[str, ArrayLike]
Table = NDArray[np.float32]


def with_words(vectors: Vectors, words: Iterable[str]) -> dict[str, ArrayLike]:
    """Replaces each key by its normalised form in `words`. The first vector of a form wins."""
    renamed: dict[str, ArrayLike] = {}
    for word, vector in zip(words, vectors.values(), strict=True):
        if word:
            renamed.setdefault(word, vector)
    return renamed


def embedding_table(vectors: Vectors, vocabulary: Sequence[str]) -> Table:
    """Returns a row for each word id. It is zero for padding, and for a word with no vector."""
    zeros = np.zeros_like(next(iter(vectors.values())))
    rows = [zeros] * FIRST_WORD + [vectors.get(word, zeros) for word in vocabulary]
    return np.array(rows, np.float32)


def scaled_to_rms(table: Table, rms: float) -> Table:
    """Scales a table so that its non-zero rows have this root mean square."""
    vectors = table[table.any(axis=1)]
    return table * rms / np.sqrt(np.mean(vectors**2)) if len(vectors) else table
