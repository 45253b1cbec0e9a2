"""The trained head that scores how much of a headnote each sentence would supply."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from legal_keras.briefs.summary.features import hashed_ngrams, sentence_features
from legal_keras.briefs.summary.ngrams import Ngrams


@dataclass(frozen=True)
class SummaryHead:
    """A linear model on hashed n-grams, whose score feeds a network with one hidden layer.

    Attributes:
        ngram_weights: The linear model's weight for each hash bucket.
        idf: The inverse document frequency of the words in each hash bucket.
        hidden_kernel: The hidden layer's weights, of shape `(features, units)`.
        hidden_bias: The hidden layer's bias.
        output_kernel: The weight of each hidden unit in the score.
    """

    ngram_weights: NDArray[Any]
    idf: NDArray[Any]
    hidden_kernel: NDArray[Any]
    hidden_bias: NDArray[Any]
    output_kernel: NDArray[Any]

    def score(self, words: Ngrams, pairs: Ngrams) -> NDArray[Any]:
        """Scores each sentence of one judgment. The scores' mean is 0, and higher is better."""
        rows, buckets, values = hashed_ngrams(words, pairs, len(self.ngram_weights))
        lexical = np.bincount(rows, values * self.ngram_weights[buckets], len(words.lengths))
        features = sentence_features(words, pairs, lexical, self.idf)
        hidden = features @ self.hidden_kernel + self.hidden_bias
        scores: NDArray[Any] = np.maximum(hidden, 0) @ self.output_kernel
        scores -= scores.mean()
        return scores

    def save(self, path: Path) -> None:
        """Writes the weights as a NumPy archive, which holds no pickle."""
        np.savez_compressed(path, allow_pickle=False, **vars(self))


@cache
def load_head() -> SummaryHead:
    """Returns the head that ships in the package, which `recipes/train_summary_head.py` trains."""
    with (files(__package__) / "head.npz").open("rb") as file, np.load(file) as arrays:
        return SummaryHead(**arrays)
