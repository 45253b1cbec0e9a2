"""The options of `legal-keras train` that several tasks share."""

from pathlib import Path

from legal_keras.catalog import Option

UNITS = Option("units", int, "The hidden size.")
VECTORS = Option(
    "vectors",
    Path,
    "Word vectors, in word2vec's text format.",
    metavar="FILE",
    read="legal_keras.data:read_vectors",
)
BACKBONE = Option("backbone", str, "A BERT, RoBERTa or ALBERT of your choice.", metavar="NAME|DIR")
AUGMENT = Option(
    "augment",
    bool,
    "Vary the letter case, line breaks and names of documents, concatenate pairs of cases, or crop "
    "judgments. [default: augment]",
    flag="--augment/--no-augment",
)
