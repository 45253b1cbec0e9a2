"""What the teachers of `indian_roles` know of a sentence: n-grams, vectors, cues and position."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from scipy import sparse

import legal_keras as lk
from legal_keras.saved_model.signature import as_documents, encode_texts, request_batches
from legal_keras.tasks.roles.features import position_features, split_sentences
from legal_keras.text.broken_words import join_broken_words
from legal_keras.text.features import Featurizer
from legal_keras.text.tokens import tokenize

NGRAM_BUCKETS = 2**20
OPENING_WORDS = 8  # these also count as terms of their own

# Words that tell whose voice a passage is in. It often goes on for sentences that have no such
# word, so each sentence also gets its distance from the last and the next match.
VOICE_CUES = [
    re.compile(rf"\b(?:{pattern})")
    for pattern in (
        r"submi[ts]|conten[dt]|argue|urge|pointed out|according to (him|her|the learned)",
        r"counsel|advocate|prosecutor|solicitor|pleader|(a\.p\.p|app|d\.r|a\.r|dr|ar)\b",
        r"(counsel|advocate)\b.{0,40}\b(appellant|petitioner|applicant|accused)",
        r"(counsel|advocate)\b.{0,40}\b(respondent|state)|prosecutor|per contra|on the other hand",
        r"(we|our|my|i am|i have|i find)\b",
        r"heard|perused|considered the (rival )?(submissions|contentions)",
        r"(as under|follows|below|thus|hereunder|reads)\b.{0,12}:",
        r"(v|vs|supra|scc|air|itr)\b",
    )
]
# A paragraph's number, and a quotation's start and end.
MARKS = [re.compile(x) for x in (r"^\d{1,2} ?\.", r'^["“]', r'["”]\.?$')]


class Corpus(NamedTuple):
    """Some texts' sentences, with a row for each. `texts` has the range of each text's rows."""

    texts: list[range]
    spans: np.ndarray
    lengths: np.ndarray
    ngrams: sparse.csr_matrix
    vectors: np.ndarray
    cues: np.ndarray

    def context(self, rows: np.ndarray) -> np.ndarray:
        """Returns the features that depend on the order of `rows`, which are read as one text."""
        cues = self.cues[rows]
        columns = [_positions(self.lengths[rows]).numpy() / 1.5, cues]
        steps = np.arange(len(rows))[:, None]
        for direction in (1, -1):
            is_match = cues[::direction, : len(VOICE_CUES)]
            last = np.maximum.accumulate(np.where(is_match, steps, -np.inf))
            columns += [np.exp((last - steps) / 8)[::direction], 0.7 * (last >= 0)[::direction]]
        return 1.5 * np.hstack(columns, dtype="float32")


def read_corpus(documents: Sequence[lk.RoleDocument], entity_tagger: lk.EntityTagger) -> Corpus:
    """Splits the documents as a role tagger does. The words and vectors are the entity tagger's."""
    featurizer = Featurizer(entity_tagger.vocabulary)
    table = entity_tagger.model.get_layer("vectors").get_weights()[0]
    counts, spans, lengths, ngrams, vectors, cues = ([] for _ in range(6))
    for batch in request_batches(as_documents(documents)):
        tokens = join_broken_words(tokenize(tf.constant(encode_texts(batch))))
        firsts, sizes, splits = (x.numpy() for x in split_sentences(tokens))
        words = featurizer(tokens)["words"].numpy()
        ends = tokens.ends.numpy()[firsts + sizes - 1]
        spans.append(np.column_stack([tokens.starts.numpy()[firsts], ends]))
        counts += np.diff(splits).tolist()
        lengths.append(sizes)
        ngrams.append(_ngrams(words, firsts, sizes))
        vectors.append(np.add.reduceat(table[words], firsts) / np.float32(sizes[:, None]))
        for document, (first, stop) in zip(batch, pairwise(splits), strict=True):
            for start, end in spans[-1][first:stop]:
                sentence = " ".join(document.text[start:end].lower().split())
                cues.append([bool(cue.search(sentence)) for cue in (*VOICE_CUES, *MARKS)])
    texts = [range(*x) for x in pairwise(np.cumsum([0, *counts]))]
    spans, lengths, vectors = map(np.concatenate, (spans, lengths, vectors))
    return Corpus(texts, spans, lengths, sparse.vstack(ngrams), vectors, np.array(cues))


def _ngrams(words: np.ndarray, firsts: np.ndarray, sizes: np.ndarray) -> sparse.csr_matrix:
    """Counts each sentence's hashed words, pairs of words and opening words."""
    rows = np.repeat(np.arange(len(firsts)), sizes)
    offsets = np.arange(len(words)) - firsts[rows]
    words = words.astype(np.int64)
    pairs = (1 + np.where(offsets > 0, np.roll(words, 1), 0)) * 1_000_003 + words
    is_opening = offsets < OPENING_WORDS
    terms = np.concatenate([words, pairs, -words[is_opening]]) % NGRAM_BUCKETS
    rows = np.concatenate([rows, rows, rows[is_opening]])
    ones = np.ones(len(terms), "float32")
    return sparse.csr_matrix((ones, (rows, terms)), (len(firsts), NGRAM_BUCKETS))


@tf.function(input_signature=[tf.TensorSpec([None], tf.int32)], autograph=False)
def _positions(lengths: tf.Tensor) -> tf.Tensor:
    return position_features(lengths, tf.stack([0, tf.size(lengths)]))
