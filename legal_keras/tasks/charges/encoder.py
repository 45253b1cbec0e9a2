"""A classifier's inputs: the ids of a text's pieces or words, and of its character n-grams."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from legal_keras.backbones.subwords import Subwords
from legal_keras.data.segmentation import segment_if_needed
from legal_keras.data.traditional import simplified_forms
from legal_keras.text.feature_ids import PADDING
from legal_keras.text.features import word_table
from legal_keras.text.folding import Folded, fold
from legal_keras.text.ngrams import ngram_key, ngram_keys
from legal_keras.text.tokens import encode, previous, tokenize, true_indices
from legal_keras.text.unigram import Split, UnigramTokenizer
from legal_keras.text.vocabularies import string_batches

_SUBWORDS_PER_TOKEN = 20

# A vocabulary has one of these keys:
#   "pieces": [[piece, log probability], ...]    "words": [word, ...]    "tokenizer": [a backbone's]
# It may also have these:
#   "ngrams": [n-gram, ...]    "hints": [[a charge or an article, its ids], ...]
#   "kept_characters": [a traditional character that is not to be simplified, ...]
Vocabulary = dict[str, list[Any]]
Ids = NDArray[np.int32]


class Encoder(tf.Module):
    """Turns `string[batch]` into ragged ids, named as the model's inputs are."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.is_segmented = "words" in vocabulary
        self.kept_characters = _kept_characters(vocabulary)
        self._has_hints, self._subwords = "hints" in vocabulary, None
        if self.is_segmented:
            self._words = word_table(vocabulary["words"])
        elif "tokenizer" in vocabulary:
            self._subwords = Subwords(vocabulary["tokenizer"][0], _SUBWORDS_PER_TOKEN)
        else:
            self._pieces = UnigramTokenizer(vocabulary["pieces"])
        self.input_names = ["tokens", *(name for name in ("hints", "ngrams") if name in vocabulary)]
        self._ngrams = None
        if ngrams := vocabulary.get("ngrams"):
            keys = tf.constant([ngram_key(ngram) for ngram in ngrams], tf.int64)
            ids = tf.lookup.KeyValueTensorInitializer(keys, tf.range(1, len(ngrams) + 1))
            self._ngrams = tf.lookup.StaticHashTable(ids, default_value=PADDING)

    def __call__(self, texts: tf.Tensor) -> dict[str, tf.RaggedTensor]:
        return self.from_folded(self.fold(texts))

    def from_folded(self, folded: Folded) -> dict[str, tf.RaggedTensor]:
        """Returns the ids of texts that are folded already. It reads only their `codes`."""
        features = {"tokens": self._tokens(folded)}
        if self._has_hints:  # only a labelled case has any
            features["hints"] = features["tokens"][:, :0]
        if self._ngrams is not None:
            keys = ngram_keys(folded)
            features["ngrams"] = keys.with_values(self._ngrams.lookup(keys.values))
        return features

    def encode(self, texts: Sequence[str]) -> list[dict[str, Ids]]:
        """Returns the ids of each text as arrays, outside a graph."""
        rows = []
        for batch in string_batches(texts):
            columns = {
                name: np.split(ids.values.numpy(), ids.row_splits.numpy()[1:-1])
                for name, ids in self(batch).items()
            }
            rows += [
                dict(zip(columns, x, strict=True)) for x in zip(*columns.values(), strict=True)
            ]
        return rows

    def prepare(self, text: str) -> str:
        """Segments the text if the vocabulary is one of words, since the graph cannot do that."""
        return segment_if_needed(text) if self.is_segmented else text

    def fold(self, texts: tf.Tensor) -> Folded:
        """Returns the texts in one spelling, without differences of case, width and script."""
        return fold(texts, keep_spaces=self.is_segmented, keep_characters=self.kept_characters)

    def split(self, folded: Folded) -> Split:
        """Returns the pieces or the words of folded texts."""
        if not self.is_segmented:
            return self._pieces(folded.codes)
        codes, rows = folded.codes.values, folded.codes.value_rowids()
        in_words = true_indices(codes != ord(" "))
        places = in_words + tf.cast(tf.gather(rows, in_words), tf.int32)  # with a gap between texts
        firsts = true_indices(places != previous(places, -2) + 1)
        splits = tf.concat([firsts, tf.shape(in_words)], 0)
        ids = self._words.lookup(encode(tf.gather(codes, in_words), splits))
        starts = tf.gather(in_words, firsts)
        return Split.from_flat(ids, starts, starts + splits[1:] - firsts, folded.codes)

    def _tokens(self, folded: Folded) -> tf.RaggedTensor:
        if self._subwords is None:
            return self.split(folded).ids
        tokens = tokenize(folded.strings())
        pieces = self._subwords(tokens)
        own = tf.ragged.boolean_mask(pieces, pieces > 0)
        return tf.RaggedTensor.from_row_splits(
            own.values, tf.gather(own.row_splits, tokens.row_splits)
        )


def _kept_characters(vocabulary: Vocabulary) -> frozenset[str]:
    """Returns the characters that the model must see as they are written.

    Unless the vocabulary lists them, they are all that it knows. One that was learned from folded
    text knows no traditional character, but a user's own or an older one may.
    """
    if "kept_characters" in vocabulary:
        return frozenset(vocabulary["kept_characters"])
    entries = [piece for piece, _ in vocabulary.get("pieces", ())]
    entries += [*vocabulary.get("words", ()), *vocabulary.get("ngrams", ())]
    if "tokenizer" in vocabulary:  # a backbone can spell any character, if only in bytes
        entries += map(chr, simplified_forms())
    return frozenset("".join(entries))
