"""Compares the sentence splitter with labelled sentences, such as those of the BUILD corpus.

    python benchmarks/sentence_boundaries.py roles/train.jsonl.gz

The ceiling is the accuracy of a role model that gave each of our sentences the reference label that
overlaps it most.
"""

import argparse

import numpy as np
import tensorflow as tf

from legal_keras.data import RoleDocument, Sentence, read_roles
from legal_keras.data.sentences import labels_by_overlap
from legal_keras.evaluation import Score, score_roles
from legal_keras.text.broken_words import join_broken_words
from legal_keras.text.sentences import sentence_starts
from legal_keras.text.tokens import tokenize


@tf.function(input_signature=[tf.TensorSpec([], tf.string)], autograph=False)
def sentence_offsets(text: tf.Tensor) -> tf.Tensor:
    """Returns a row for each sentence, with its start and its end."""
    tokens = join_broken_words(tokenize(text[None]))
    is_first = sentence_starts(tokens)
    return tf.stack([tokens.starts[is_first], tokens.ends[tf.roll(is_first, -1, 0)]], axis=1)


def with_best_labels(document: RoleDocument) -> RoleDocument:
    """Returns the document with our sentences, labelled from its own."""
    spans = np.asarray(sentence_offsets(document.text)).tolist()
    labels = labels_by_overlap(spans, document.sentences)
    sentences = [
        Sentence(a, b, label or "NONE") for (a, b), label in zip(spans, labels, strict=True)
    ]
    return RoleDocument(document.text, sentences)


def starts(documents: list[RoleDocument]) -> set[tuple[int, int]]:
    """Returns each sentence's document and first offset."""
    return {(index, x.start) for index, each in enumerate(documents) for x in each.sentences}


def main() -> None:
    """Prints the precision and the recall of the starts, and the ceiling."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="labelled sentences, as `read_roles` reads them")
    gold = read_roles(parser.parse_args().file)
    ours = [with_best_labels(document) for document in gold]
    true, found = starts(gold), starts(ours)
    score = Score(len(true & found), len(found), len(true))
    print(
        f"{score.support:,} reference sentences: precision {100 * score.precision:.1f}, "
        f"recall {100 * score.recall:.1f}, ceiling {100 * score_roles(gold, ours).accuracy:.1f}"
    )


if __name__ == "__main__":
    main()
