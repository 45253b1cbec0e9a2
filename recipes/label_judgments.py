"""Labels whole judgments with each tag's probability, for `indian_ner` to learn from.

A quick tagger reads every sentence. Where it is not sure, and in every preamble, the large tagger
reads the sentence too, and their probabilities are averaged.
"""

import itertools
import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tensorflow as tf

import legal_keras as lk
from legal_keras.data.batching import batch_by_size
from legal_keras.data.files import atomic_write
from legal_keras.text.sentences import sentence_starts
from legal_keras.text.tokens import Tokens
from recipes.judgments import read_judgments, with_sources
from recipes.tag_probabilities import Probabilities, TagProbabilities, tokens_of

logger = logging.getLogger("legal_keras.recipes")

LONGEST = 12_000  # words
WORDS_PER_FILE = 100_000
SHORTEST_SENTENCE = 10  # tokens
SURE = 0.9  # the probability of the best tag, at each token of a sentence
LARGE_SHARE = 0.5
# The body starts at its title, after its author's name, or at the latest with a run of prose.
BODY = re.compile(
    r"(?m)(?<=[\s\S]{150})^\W*(J ?U ?D ?G ?E? ?M ?E ?N ?T|O ?R ?D ?E ?R)\W*$"
    r"|Judgment was delivered by.*|(?=(\b[a-z]+,? +){12})"
)


class Labelled(NamedTuple):
    judgments: list[lk.Document]
    sentences: np.ndarray  # the first token of each, and then the number of tokens
    scores: np.ndarray  # the log probability of each tag at each token


def chosen(data: Path, words: int) -> Iterator[lk.Document]:
    """Takes as many words from each source as from any other, while it lasts.

    Short judgments come first, since they have more preambles and names for the same cost.
    """
    by_source = defaultdict(list)
    for judgment, source in with_sources(data, held_out=False):
        if (size := len(judgment.text.split())) <= LONGEST:
            by_source[source].append((size, judgment))
    for judgments in by_source.values():
        judgments.sort(key=lambda x: -x[0])
    taken: Counter[str] = Counter()
    while taken.total() < words and any(by_source.values()):
        source = min(filter(by_source.get, by_source), key=taken.__getitem__)
        size, judgment = by_source[source].pop()
        taken[source] += size
        yield judgment


def in_sentences(judgments: list[lk.Document], tokens: Tokens) -> Tokens:
    """Makes a row of each preamble and of each sentence, as they are in the labelled corpus."""
    opens, offsets, splits = sentence_starts(tokens).numpy(), tokens.starts.numpy(), [0]
    bounds = itertools.pairwise(tokens.row_splits.numpy())
    for judgment, (first, stop) in zip(judgments, bounds, strict=True):
        body = BODY.search(judgment.text)
        for token in first + np.flatnonzero(opens[first:stop]):
            is_in_body = body and offsets[token] >= body.end()
            if is_in_body and min(token - splits[-1], stop - token) >= SHORTEST_SENTENCE:
                splits.append(token)
        splits.append(stop)
    return tokens._replace(row_splits=tf.constant(splits, tf.int32))


def probabilities(
    sentences: Tokens, is_preamble: np.ndarray, quick: TagProbabilities, large: TagProbabilities
) -> Probabilities:
    splits, found = sentences.row_splits.numpy(), quick(sentences)
    is_doubtful = is_preamble | (np.minimum.reduceat(found.max(axis=1), splits[:-1]) < SURE)
    share = LARGE_SHARE * np.repeat(is_doubtful, np.diff(splits))[:, None]
    logger.info("The large tagger reads %.0f%% of the tokens", 100 * np.mean(share > 0))
    return (1 - share) * found + share * large(sentences, is_doubtful)


def read_labels(data: Path, folder: Path) -> Iterator[Labelled]:
    """Yields the contents of each file that `label` wrote."""
    by_id = {judgment.id: judgment for judgment in read_judgments(data, held_out=False)}
    for path in sorted(folder.glob("[0-9]*.npz")):
        with np.load(path) as file:
            yield Labelled([by_id[x] for x in file["ids"]], file["sentences"], file["scores"])


def label(data: Path, folder: Path, *, words: int, quick: str, large: str) -> None:
    """Labels about `words` words, a file at a time. It skips the files that `folder` has."""
    teacher = cache(lambda name: TagProbabilities(lk.load(name)))
    folder.mkdir(parents=True, exist_ok=True)
    parts = batch_by_size(
        chosen(data, words), lambda x: len(x.text.split()), max_size=WORDS_PER_FILE
    )
    for number, judgments in enumerate(parts):
        if (path := folder / f"{number:03}.npz").exists():
            continue
        tokens = tokens_of(judgments)
        sentences = in_sentences(judgments, tokens)
        is_preamble = np.isin(sentences.row_splits[:-1], tokens.row_splits)
        found = probabilities(sentences, is_preamble, teacher(quick), teacher(large))
        scores = np.log(found + 1e-9).astype(np.float16)
        with atomic_write(path) as draft, draft.open("wb") as file:
            ids = [judgment.id for judgment in judgments]
            np.savez(file, ids=ids, sentences=sentences.row_splits, scores=scores)
