"""Trains word vectors on the unlabelled judgments and the training texts.

    python -m recipes.word_vectors --data DATA --out vectors.txt

Every tenth line of unlabelled.jsonl.gz is left out, to be kept for evaluation. Training runs on
two threads, so the vectors differ a little from run to run.
"""

import argparse
import logging
import re
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from gensim.models import FastText, KeyedVectors

from legal_keras.data import read_entities
from legal_keras.data.files import atomic_write
from legal_keras.text.features import split_words
from recipes.judgments import read_judgments

WORDS = 38_000
DIMENSIONS = 101  # and three columns of statistics
MIN_TEXTS = 3  # a word of one case alone would be known in training and unknown in use


def statistics(words: list[str], texts: list[str], spread: Counter[str]) -> np.ndarray:
    """How often each word is in lower case and in capitals, and how widespread it is.

    This is what tells a name from a common word in a preamble, where everything is capitalised.
    """
    forms = Counter(form for text in texts for form in re.findall(r"[^\W\d_]+", text))
    counts = np.array([[forms[w], forms[w.title()], forms[w.upper()]] for w in words]) + 0.3
    shares = counts / counts.sum(axis=1, keepdims=True)
    return np.column_stack([shares[:, 0], shares[:, 2], np.log([spread[w] for w in words])])


def write_vectors(data: Path, out: Path) -> None:
    train = read_entities(data / "train.jsonl.gz")
    texts = [document.text for document in read_judgments(data, held_out=False) + train]

    spread: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        corpus = Path(folder, "corpus.txt")
        with corpus.open("w", encoding="utf-8") as file:
            for words in split_words(texts):
                spread.update(set(words))
                for start in range(0, len(words), 1000):  # gensim cuts longer lines
                    print(*words[start : start + 1000], file=file)
        model = FastText(
            corpus_file=str(corpus),
            vector_size=DIMENSIONS,
            sg=1,
            window=3,
            min_count=MIN_TEXTS,
            min_n=4,
            max_n=5,
            bucket=300_000,
            sample=3e-4,
            epochs=8,
            workers=2,
        )

    words = [word for word, count in spread.most_common(WORDS) if count >= MIN_TEXTS]
    directions = model.wv[words] / np.linalg.norm(model.wv[words], axis=1, keepdims=True)
    table = np.column_stack([directions, statistics(words, texts, spread)])
    vectors = KeyedVectors(table.shape[1])
    vectors.add_vectors(words, (table - table.mean(axis=0)) / table.std(axis=0))
    with atomic_write(out) as draft:
        vectors.save_word2vec_format(draft)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    args = parser.parse_args()
    logging.basicConfig(level=logging.INFO)
    write_vectors(args.data, args.out)


if __name__ == "__main__":
    main()
