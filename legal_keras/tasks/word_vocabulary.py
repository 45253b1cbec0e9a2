"""Learns a vocabulary of words from some texts, and builds a model on it and on word vectors."""

import logging
from collections.abc import Callable, Iterable

import keras

from legal_keras.errors import ModelError
from legal_keras.text.feature_ids import FIRST_WORD
from legal_keras.text.features import frequent_words, normalize
from legal_keras.text.word_vectors import Vectors, embedding_table, scaled_to_rms, with_words

logger = logging.getLogger(__name__)

_MAX_LEARNED_WORDS = 50_000
_VECTOR_RMS = 0.5  # about the size of the other features once they are trained


def build_with_vocabulary(
    build: Callable[..., keras.Model], texts: Iterable[str], vectors: Vectors | None, min_count: int
) -> tuple[keras.Model, list[str]]:
    """Returns a model and its vocabulary: the texts' frequent words, and then those of `vectors`.

    Args:
        build: Takes the number of word ids with a learned embedding and, if there are vectors,
            `vectors_shape`. The model's layer named "vectors" is then filled with them.
        texts: The training texts.
        vectors: Pretrained word vectors, or None.
        min_count: How often a word must occur to get a learned embedding.
    """
    logger.info("Learning the vocabulary")
    learned = frequent_words(texts, limit=_MAX_LEARNED_WORDS, min_count=min_count)
    if not vectors:
        return build(FIRST_WORD + len(learned)), learned

    known = with_words(vectors, (word.decode() for word in normalize(list(vectors)).numpy()))
    vocabulary = list(dict.fromkeys([*learned, *known]))
    table = scaled_to_rms(embedding_table(known, vocabulary), _VECTOR_RMS)

    model = build(FIRST_WORD + len(learned), vectors_shape=table.shape)
    if not any(layer.name == "vectors" for layer in model.layers):
        raise ModelError(
            'expected a layer Embedding(*vectors_shape, name="vectors") for the vectors'
        )
    model.get_layer("vectors").set_weights([table])
    return model, vocabulary
