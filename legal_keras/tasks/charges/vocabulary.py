"""The tokens that a charge model reads, and the vectors that its embedding starts from."""

import logging
from collections.abc import Mapping, Sequence
from functools import cached_property

import keras
import numpy as np
from numpy.typing import ArrayLike, NDArray

from legal_keras.data.cases import Case
from legal_keras.data.names import PersonNames
from legal_keras.errors import InputError
from legal_keras.tasks.charges.encoder import Encoder, Ids, Vocabulary
from legal_keras.text import vocabularies
from legal_keras.text.feature_ids import FIRST_WORD

logger = logging.getLogger(__name__)

_PIECES, _WORDS = 16_000, 100_000
_VECTOR_RMS = 0.3


class LearnedVocabulary:
    """A vocabulary with its vectors, learned from some cases. Several models can share one.

    Attributes:
        vocabulary: The pieces or the words, as an `Encoder` takes them.
        size: The number of token ids, with padding and the unknown.
        table: A vector for each id, or zeros. Unless it is given, word2vec makes it on first use.
    """

    def __init__(
        self, cases: Sequence[Case], vocabulary: Vocabulary, table: NDArray[np.float32] | None
    ) -> None:
        self._cases, self.vocabulary, self.table = cases, vocabulary, table
        self.encoder = Encoder(vocabulary)
        self.size = FIRST_WORD + sum(map(len, vocabulary.values()))

    @classmethod
    def learn(
        cls,
        cases: Sequence[Case],
        *,
        segmented: bool = False,
        vectors: Mapping[str, ArrayLike] | None = None,
        vocabulary_size: int | None = None,
    ) -> "LearnedVocabulary":
        """Learns SentencePiece's pieces, or the words if `segmented`, without defendants' names."""
        logger.info("Learning the vocabulary")
        texts, names = [case.fact for case in cases], PersonNames(cases)
        if not segmented:
            pieces = vocabularies.learn_pieces(texts, vocabulary_size or _PIECES)
            return cls(cases, {"pieces": [x for x in pieces if not names.found_in(x[0])]}, None)
        words = vocabularies.frequent_words_between_spaces(texts, vocabulary_size or _WORDS)
        words = [word for word in words if not names.found_in(word)]
        return cls(cases, {"words": words}, _vector_table(vectors, words) if vectors else None)

    @cached_property
    def rows(self) -> list[Ids]:
        """The token ids of each case."""
        return [row["tokens"] for row in self.encoder.encode([x.fact for x in self._cases])]

    def vectors(self, word_dim: int) -> NDArray[np.float32]:
        """Returns the table of vectors, after training word2vec of this size if there is none."""
        if self.table is None:
            self.table = vocabularies.word2vec(self.rows, (self.size, word_dim))
        return self.table

    def initialize(self, embedding: keras.layers.Embedding) -> None:
        """Adds the vectors, at a fixed scale, to an embedding's random weights."""
        [weights], table = embedding.get_weights(), self.vectors(embedding.output_dim)
        known = table.any(axis=1)
        if known.any():
            weights[known] += table[known] * _VECTOR_RMS / np.sqrt(np.mean(table[known] ** 2))
        embedding.set_weights([weights])


def _vector_table(vectors: Mapping[str, ArrayLike], words: Sequence[str]) -> NDArray[np.float32]:
    known: dict[str, ArrayLike] = {}
    folded = vocabularies.folded_texts(list(vectors), keep_spaces=True)
    for word, vector in zip(folded, vectors.values(), strict=True):
        known.setdefault(word, vector)
    if known.keys().isdisjoint(words):
        raise InputError("the vectors have none of the words of the cases")
    zeros = np.zeros_like(next(iter(known.values())))
    return np.array([zeros] * FIRST_WORD + [known.get(word, zeros) for word in words], np.float32)
