"""Turns a judgment's sentences into arrays of hashed words and word pairs."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

_WORD = re.compile(r"[^\W_]+")


@dataclass(frozen=True)
class Ngrams:
    """Each occurrence of an n-gram in a judgment's sentences, in order.

    Attributes:
        hashes: For each occurrence, a hash of the n-gram that is the same in every judgment.
        ids: For each occurrence, the n-gram's number among this judgment's distinct n-grams.
        rows: For each occurrence, the index of its sentence.
        lengths: For each sentence, the number of its n-grams.
    """

    hashes: NDArray[np.int64]
    ids: NDArray[np.intp]
    rows: NDArray[np.intp]
    lengths: NDArray[np.intp]

    def sum(self, values: NDArray[Any]) -> NDArray[Any]:
        """Adds up a value of each occurrence, to give one for each sentence."""
        return np.bincount(self.rows, values, len(self.lengths))

    def mean(self, values: NDArray[Any]) -> NDArray[Any]:
        """Averages a value of each occurrence, to give one for each sentence."""
        means: NDArray[Any] = self.sum(values) / np.maximum(self.lengths, 1)
        return means

    def by_sentence(self) -> list[list[int]]:
        """Returns the `ids` of each sentence's n-grams."""
        ids, ends = self.ids.tolist(), np.cumsum(self.lengths).tolist()
        return [ids[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def find_ngrams(sentences: Sequence[str]) -> tuple[Ngrams, Ngrams]:
    """Returns the words and the pairs of adjacent words, ignoring case, punctuation and layout."""
    words = [_WORD.findall(sentence.lower()) for sentence in sentences]
    encoded = map(str.encode, chain.from_iterable(words))
    hashes = np.fromiter(map(zlib.crc32, encoded), np.int64)
    rows = np.repeat(np.arange(len(words)), np.fromiter(map(len, words), np.intp))
    adjacent = rows[1:] == rows[:-1]
    pairs = (hashes[:-1] * 1_000_003 + hashes[1:])[adjacent]
    return _index(hashes, rows, len(words)), _index(pairs, rows[1:][adjacent], len(words))


def _index(hashes: NDArray[np.int64], rows: NDArray[np.intp], num_sentences: int) -> Ngrams:
    ids = np.unique(hashes, return_inverse=True)[1]
    return Ngrams(hashes, ids, rows, np.bincount(rows, minlength=num_sentences))
