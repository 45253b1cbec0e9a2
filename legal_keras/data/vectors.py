"""Reads word vectors in the text format of word2vec, fastText and GloVe."""

import numpy as np
from numpy.typing import NDArray

from legal_keras.data.files import PathLike, numbered_lines, read_text
from legal_keras.errors import InputError


def read_vectors(path: PathLike, *, encoding: str | None = None) -> dict[str, NDArray[np.float32]]:
    """Reads word vectors from a text file in the format of word2vec, fastText or GloVe.

    Args:
        path: The file, which may be gzipped. Each line has a word and then its numbers. A first
            line that has just two counts is skipped.
        encoding: The file's encoding, such as "gb18030". By default it is detected.

    Returns:
        A dictionary from each word to its float32 vector. A repeated word keeps its first vector.

    Raises:
        InputError: If the file has no vectors, or a vector has the wrong size or a value that is
            not a finite number.
    """
    vectors: dict[str, NDArray[np.float32]] = {}
    size = None
    for line, content in numbered_lines(read_text(path, encoding=encoding)):
        word, *numbers = content.rstrip().replace("\t", " ").split(" ")
        if not content.strip() or (line == 1 and len(numbers) == 1 and word.isdigit()):
            continue
        size = size or len(numbers)
        try:
            vector = np.array(numbers, np.float32)
        except ValueError:
            vector = np.empty(0, np.float32)
        if not size or len(vector) != size or not np.isfinite(vector).all():
            raise InputError(f"{path}, line {line}: expected a word and {size or 'its'} numbers")
        vectors.setdefault(word, vector)
    if not vectors:
        raise InputError(f"{path}: no word vectors")
    return vectors
