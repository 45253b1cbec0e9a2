"""Learns an `Encoder`'s vocabulary (subwords or words) and word2vec vectors from texts."""

import io
import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import sentencepiece
import tensorflow as tf
from numpy.typing import NDArray

from legal_keras.data.batching import batch_by_size
from legal_keras.text.folding import fold

_MAX_CLAUSES = 1_000_000
_TEXTS_PER_BATCH = 1000
_WORD2VEC_TOKEN_BUDGET = 5_000_000  # the target number of tokens, summed over all epochs
# Up to 200 characters and the punctuation after them: "a, b." gives "a," and " b.".
_CLAUSE = re.compile(r"[^,.;]{1,200}.?|.")


def string_batches(texts: Sequence[str]) -> Iterator[tf.Tensor]:
    """Yields the texts as string tensors of a moderate size."""
    for batch in batch_by_size(texts, len, max_items=_TEXTS_PER_BATCH):
        yield tf.constant([text.encode(errors="replace") for text in batch])


def folded_texts(texts: Sequence[str], *, keep_spaces: bool = False) -> list[str]:
    """Returns the texts as `folding.fold` normalises them."""
    batches = (fold(batch, keep_spaces=keep_spaces).strings() for batch in string_batches(texts))
    return [text.decode() for batch in batches for text in batch.numpy()]


def learn_pieces(texts: Sequence[str], size: int) -> list[list[Any]]:
    """Trains a SentencePiece unigram model, and returns its `[piece, log probability]` pairs.

    There are at most `size` pieces, unless the texts have more distinct characters than that.
    """
    # Each distinct clause counts once, so that stock phrases do not dominate.
    clauses = sorted({clause for text in folded_texts(texts) for clause in _CLAUSE.findall(text)})
    clauses = random.Random(0).sample(clauses, min(len(clauses), _MAX_CLAUSES))
    characters = len({character for clause in clauses for character in clause})
    model = io.BytesIO()
    sentencepiece.set_min_log_level(2)
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(clauses),
        model_writer=model,
        vocab_size=max(size, characters + 3),
        hard_vocab_limit=False,
        character_coverage=0.9999,
        max_sentencepiece_length=12,
        normalization_rule_name="identity",
        add_dummy_prefix=False,
        split_by_unicode_script=False,  # a date is then a few tokens, and a text much shorter
    )
    learned = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return [
        [learned.id_to_piece(i), round(learned.get_score(i), 3)]
        for i in range(len(learned))
        if not learned.is_control(i) and not learned.is_unknown(i)
    ]


def frequent_words_between_spaces(texts: Sequence[str], size: int) -> list[str]:
    """Returns up to `size` most frequent words of space-separated texts, if they occur twice."""
    counts = Counter(w for text in folded_texts(texts, keep_spaces=True) for w in text.split())
    return [word for word, count in counts.most_common(size) if count > 1]


def word2vec(
    rows: Sequence[NDArray[np.int32]], shape: tuple[int, int], *, threads: int = 3
) -> NDArray[np.float32]:
    """Trains skip-gram vectors on rows of ids, and returns an embedding table of `shape`.

    The vectors are centred on their mean. An id that does not occur gets zeros. Only with one
    thread do the same rows always give the same vectors.
    """
    from gensim.models import Word2Vec  # slow to import, and needed for training alone

    ids = list(range(shape[0]))  # sharing these int objects saves memory on a long corpus
    sentences = [
        [ids[i] for i in row[start : start + 10_000].tolist()]  # gensim truncates longer ones
        for row in rows
        for start in range(0, len(row), 10_000)
    ]
    # A small corpus needs more than five passes. After only five, its vectors lie on one line, in
    # order of frequency.
    passes = int(np.clip(_WORD2VEC_TOKEN_BUDGET // max(sum(map(len, rows)), 1), 5, 50))
    vectors = Word2Vec(
        sentences,
        vector_size=shape[1],
        sg=1,
        min_count=1,
        sample=1e-4,
        epochs=passes,
        workers=threads,
    ).wv
    table = np.zeros(shape, np.float32)
    table[vectors.index_to_key] = vectors.vectors - vectors.vectors.mean(axis=0)
    return table
