"""The tokens that a charge model reads, and the vectors that its embedding starts from."""

import logging
from collections.abc import Sequence
from functools import cached_property

import keras
import numpy as np
from numpy.typing import NDArray

from legal_keras.data.cases import Case
from legal_keras.data.names import PersonNames
from legal_keras.errors import InputError
from legal_keras.tasks.charges.encoder import Encoder, Ids, Vocabulary
from legal_keras.text import vocabularies
from legal_keras.text.chinese.mentions import OTHER_DEFENDANT, THIS_DEFENDANT
from legal_keras.text.feature_ids import FIRST_WORD
from legal_keras.text.word_vectors import Vectors, embedding_table, scaled_to_rms, with_words

logger = logging.getLogger(__name__)

_PIECES, _WORDS = 16_000, 100_000
_VECTOR_RMS = 0.3
_MARKER_SCORE = -5.0  # a log probability, like that of a common piece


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
        vectors: Vectors | None = None,
        vocabulary_size: int | None = None,
    ) -> "LearnedVocabulary":
        """Learns SentencePiece's pieces, or the words if `segmented`, without defendants' names."""
        logger.info("Learning the vocabulary")
        texts, names = [case.fact for case in cases], PersonNames(cases)
        is_by_defendant = any(case.charges_by_defendant for case in cases)
        markers = [THIS_DEFENDANT, OTHER_DEFENDANT] if is_by_defendant else []
        if not segmented:
            pieces = vocabularies.learn_pieces(texts, vocabulary_size or _PIECES)
            pieces = [x for x in pieces if not names.found_in(x[0]) and x[0] not in markers]
            return cls(cases, {"pieces": pieces + [[x, _MARKER_SCORE] for x in markers]}, None)
        words = vocabularies.frequent_words_between_spaces(texts, vocabulary_size or _WORDS)
        words = [x for x in words if not names.found_in(x) and x not in markers] + markers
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
        embedding.set_weights([weights + scaled_to_rms(table, _VECTOR_RMS)])


def _vector_table(vectors: Vectors, words: Sequence[str]) -> NDArray[np.float32]:
    known = with_words(vectors, vocabularies.folded_texts(list(vectors), keep_spaces=True))
    if known.keys().isdisjoint(words):
        raise InputError("the vectors have none of the words of the cases")
    return embedding_table(known, words)
