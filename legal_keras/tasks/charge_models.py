"""Builds a charge model to fit some data, and widens one for more labels."""

from collections.abc import Mapping, Sequence
from typing import Any

import keras
import numpy as np
from numpy.typing import ArrayLike, NDArray

from legal_keras.data.cases import Case
from legal_keras.data.names import Names
from legal_keras.errors import InputError
from legal_keras.layers import TfidfLinear
from legal_keras.models import sattcaps
from legal_keras.tasks.charge_examples import encoded
from legal_keras.text import vocabularies
from legal_keras.text.encoder import Encoder, Vocabulary
from legal_keras.text.features import FIRST_WORD

_PIECES, _WORDS = 16_000, 100_000
_VECTOR_RMS = 0.3


def build_sattcaps(
    cases: Sequence[Case],
    labels: Sequence[str],
    *,
    segmented: bool = False,
    vectors: Mapping[str, ArrayLike] | None = None,
    vocabulary_size: int | None = None,
    **options: Any,
) -> tuple[keras.Model, Vocabulary]:
    """A `sattcaps` model whose embedding starts from `vectors`, or from word2vec on the cases."""
    texts, names = [case.fact for case in cases], Names(cases)
    if not any(text.strip() for text in texts):
        raise InputError("the cases have no text")
    vocabulary: Vocabulary
    if segmented:
        words = vocabularies.frequent_segments(texts, vocabulary_size or _WORDS)
        vocabulary = {"words": [word for word in words if not names.occur_in(word)]}
    else:
        pieces = vocabularies.learn_pieces(texts, vocabulary_size or _PIECES)
        vocabulary = {"pieces": [piece for piece in pieces if not names.occur_in(piece[0])]}
    [entries] = vocabulary.values()

    if vectors:
        table = _table_of(vectors, entries)
        options["word_dim"] = table.shape[1]
    model = sattcaps(FIRST_WORD + len(entries), len(labels), **options)
    embedding = model.get_layer("word")
    [start] = embedding.get_weights()
    if not vectors:
        rows = [row["tokens"] for row in encoded(texts, Encoder(vocabulary))]
        table = vocabularies.word2vec(rows, start.shape)
    known = table.any(axis=1)
    if known.any():
        start[known] += table[known] * _VECTOR_RMS / np.sqrt(np.mean(table[known] ** 2))
    embedding.set_weights([start])
    return model, vocabulary


def with_labels(model: keras.Model, count: int) -> keras.Model:
    """A copy of the model with `count` logits, of which the first are its own."""

    def clone(layer: keras.layers.Layer) -> keras.layers.Layer:
        is_last = layer.name == "charges" or isinstance(layer, TfidfLinear)
        return type(layer).from_config(layer.get_config() | ({"units": count} if is_last else {}))

    wider = keras.models.clone_model(model, clone_function=clone)
    for source, target in zip(model.get_weights(), wider.weights, strict=True):
        values = np.full(target.shape, source.mean() if source.ndim == 1 else 0, source.dtype)
        values[tuple(slice(size) for size in source.shape)] = source
        target.assign(values)
    return wider


def _table_of(vectors: Mapping[str, ArrayLike], words: Sequence[str]) -> NDArray[np.float32]:
    known: dict[str, ArrayLike] = {}
    folded = vocabularies.folded_texts(list(vectors), keep_spaces=True)
    for word, vector in zip(folded, vectors.values(), strict=True):
        known.setdefault(word, vector)
    if known.keys().isdisjoint(words):
        raise InputError("the vectors have none of the words of the cases")
    zeros = np.zeros_like(next(iter(known.values())))
    return np.array([zeros] * FIRST_WORD + [known.get(word, zeros) for word in words], np.float32)
