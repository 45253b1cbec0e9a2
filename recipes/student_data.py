"""What `indian_ner` learns from in each epoch: the corpus, and model-labelled judgments."""

import itertools
from collections.abc import Iterable, Iterator

import numpy as np
import tensorflow as tf

import legal_keras as lk
from legal_keras.data.batching import bucket_by_length, bucket_length, pad_rows
from legal_keras.ops.linear_chain import UNKNOWN_TAG
from legal_keras.tasks.entities.batches import EncodedDocuments, Window
from legal_keras.text.feature_ids import TEXT_START, TOKEN_INPUTS
from legal_keras.text.windows import WindowLayout
from legal_keras.training.datasets import Batches
from recipes.label_judgments import Labelled
from recipes.tag_probabilities import tokens_of

TOKENS_PER_BATCH = 3072
KNOWN = 0.6  # a less probable tag is unknown to the CRF's loss; above a half, the known ones agree
# Each epoch takes these shares of the judgments.
PASSAGES = 0.35  # as they are, with the teachers' probabilities
SENTENCES, PREAMBLES = 0.12, 0.25  # of those with entities, to be augmented with the corpus
WITHOUT_ENTITIES = 0.25  # of the passages that would be taken


class StudentData:
    """A batch's targets have, at each token, its tag and then the teachers' scores or zeros."""

    def __init__(
        self, tagger: lk.EntityTagger, corpus: list[lk.Document], parts: Iterable[Labelled]
    ) -> None:
        self.tagger, self.corpus = tagger, corpus
        self.judgments: list[tuple[Window, np.ndarray]] = []  # each with its sentences' bounds
        self.sentences: list[lk.Document] = []
        self.preambles: list[lk.Document] = []
        for part in parts:
            self._add(part)

    def batches(self, seed: int) -> Batches:
        rng = np.random.default_rng(seed)
        documents = self.corpus + [x for x in self.sentences if rng.random() < SENTENCES]
        documents += [x for x in self.preambles if rng.random() < PREAMBLES]
        documents = lk.data.augment(documents, seed=seed)
        windows = EncodedDocuments(documents, self.tagger._pipeline, self.tagger.labels)._windows
        groups = bucket_by_length(
            [*windows, *self._passages(rng)], _padded_length, max_size=TOKENS_PER_BATCH, rng=rng
        )
        specs = {k: tf.TensorSpec((None, *shape), tf.int32) for k, shape in TOKEN_INPUTS.items()}
        targets = tf.TensorSpec((None, None, 1 + len(self.tagger.tag_names)))
        return Batches(lambda: map(self._batch, groups), (specs, targets), len(groups))

    def _batch(self, windows: list[Window]) -> tuple[Window, np.ndarray]:
        length = _padded_length(windows[0])
        shape = length, TOKENS_PER_BATCH // length
        targets = np.zeros((*shape[::-1], 1 + len(self.tagger.tag_names)), np.float32)
        for row, window in zip(targets, windows, strict=False):
            size = len(window["tags"])
            row[:size, 0], row[:size, 1:] = window["tags"], window.get("scores", 0)
        inputs = {name: pad_rows([x[name] for x in windows], *shape) for name in TOKEN_INPUTS}
        return inputs, targets

    def _passages(self, rng: np.random.Generator) -> Iterator[Window]:
        """Cuts the judgments anew, mostly into single sentences, and yields some of the pieces."""
        for columns, bounds in self.judgments:
            steps = np.where(rng.random(len(bounds)) < 0.8, 1, rng.integers(2, 12, len(bounds)))
            cuts = np.unique(np.minimum(np.r_[0, np.cumsum(steps)], len(bounds) - 1))
            for first, stop in itertools.pairwise(bounds[cuts]):
                place = slice(first, min(stop, first + WindowLayout().size))
                share = PASSAGES * (1 if columns["tags"][place].any() else WITHOUT_ENTITIES)
                if rng.random() < share:
                    passage = {k: v[place] for k, v in columns.items()}
                    yield passage | {"gaps": np.insert(passage["gaps"][1:], 0, TEXT_START)}

    def _add(self, part: Labelled) -> None:
        tokens = tokens_of(part.judgments)
        is_known = part.scores.max(axis=1) > np.log(KNOWN)
        tags = np.where(is_known, part.scores.argmax(axis=1), UNKNOWN_TAG)
        columns = {k: v.numpy() for k, v in self.tagger._featurizer(tokens).items()}
        columns |= {"tags": tags, "scores": part.scores}
        starts, ends, splits = map(np.asarray, (tokens.starts, tokens.ends, tokens.row_splits))
        for judgment, (first, stop) in zip(part.judgments, itertools.pairwise(splits), strict=True):
            bounds = part.sentences[(first <= part.sentences) & (part.sentences <= stop)]
            self.judgments.append((columns, bounds))
            for place in itertools.starmap(slice, itertools.pairwise(bounds)):
                if is_known[place].all() and tags[place].any():
                    document = self._document(judgment, starts[place], ends[place], tags[place])
                    (self.preambles if place.start == first else self.sentences).append(document)

    def _document(
        self, judgment: lk.Document, starts: np.ndarray, ends: np.ndarray, tags: np.ndarray
    ) -> lk.Document:
        """Returns the text of some tokens, with the entities that their tags mark."""
        origin, others = starts[0], np.flatnonzero(np.r_[(tags == 0) | (tags % 2 == 1), True])
        entities = [
            lk.Entity(
                int(starts[first] - origin),
                int(ends[stop - 1] - origin),
                self.tagger.labels[tags[first] // 2],
            )
            for first, stop in itertools.pairwise(others)
            if tags[first]
        ]
        return lk.Document(judgment.text[origin : ends[-1]], entities)


def _padded_length(window: Window) -> int:
    return bucket_length(max(len(window["tags"]), 32), buckets_per_doubling=2, min_step=8)
