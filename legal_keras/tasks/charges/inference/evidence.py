"""Gathers all that a model finds in a batch of cases, before any of it is calibrated."""

from collections.abc import Sequence
from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf

from legal_keras.data import law
from legal_keras.tasks.charges.encoder import Encoder
from legal_keras.tasks.charges.inference.facts import CaseBatch, Reading, concatenated, read_cases
from legal_keras.tasks.charges.inference.logits import model_logits
from legal_keras.tasks.charges.inference.marker_svms import NO_EVIDENCE, MarkerSVMs
from legal_keras.tasks.charges.inference.superseded import with_offences_superseded


class Evidence(NamedTuple):
    """A model's scores for a batch of cases. The last axis of each is that of the labels.

    Attributes:
        logits: Of each case's whole facts.
        episode_logits: Of each episode. A case that is not split is its own episode.
        episode_rows: The index of each episode's case.
        episode_sizes: The number of characters in each episode.
        defendant_logits: Of the clauses about each defendant in `CaseBatch.marked`.
        defendant_svms: The scores of the marker SVMs for those clauses.
        defendant_rows: The index of each such defendant's case.
    """

    logits: tf.Tensor
    episode_logits: tf.Tensor
    episode_rows: tf.Tensor
    episode_sizes: tf.Tensor
    defendant_logits: tf.Tensor
    defendant_svms: tf.Tensor
    defendant_rows: tf.Tensor


class Scorer(NamedTuple):
    """A model with all that it needs to read cases. The fields are those of a predictor."""

    model: keras.Model
    encoder: Encoder
    labels: Sequence[str]
    ignores_padding: bool
    marker_svms: MarkerSVMs | None

    @property
    def removes_verdicts(self) -> bool:
        """Whether it reads the facts alone. A model of other labels than offences reads all."""
        return law.are_offences(self.labels)

    def read(
        self, text: tf.Tensor, defendants: tf.Tensor, marks_sole_defendants: bool = False
    ) -> CaseBatch:
        """Reads the two inputs of the charge signatures."""
        folding = self.encoder.is_segmented, self.encoder.kept_characters
        reading = Reading(*folding, self.removes_verdicts, marks_sole_defendants)
        return read_cases(text, defendants, reading)

    def evidence(self, batch: CaseBatch, *, reads_episodes: bool) -> Evidence:
        """Runs the model once, on the facts, the episodes and the defendants' clauses together."""
        facts, marked = batch.facts, batch.marked
        parts = [marked, batch.episodes] if reads_episodes else [marked]
        texts = concatenated([facts, *(part.texts for part in parts)])
        cases = tf.range(facts.codes.nrows())
        rows = tf.concat([cases, *(part.rows for part in parts)], 0)
        logits = model_logits(self.model, self.encoder.from_folded(texts), self.ignores_padding)

        first_episode = tf.size(cases) + tf.size(marked.rows)
        svms = tf.fill([tf.size(marked.rows), len(self.labels)], NO_EVIDENCE)
        if self.marker_svms:
            svms = self.marker_svms.scores(marked.texts, len(self.labels))
        logits = with_offences_superseded(logits, rows, batch, self.labels)
        svms = with_offences_superseded(svms, marked.rows, batch, self.labels)

        split = tf.math.unsorted_segment_sum(
            tf.ones_like(rows[first_episode:]), rows[first_episode:], tf.size(cases)
        )
        episodes = tf.concat([cases[split == 0], tf.range(first_episode, tf.size(rows))], 0)
        return Evidence(
            logits[: tf.size(cases)],
            tf.gather(logits, episodes),
            tf.gather(rows, episodes),
            tf.gather(texts.codes.row_lengths(), episodes),
            logits[tf.size(cases) : first_episode],
            svms,
            marked.rows,
        )


def joined(batches: Sequence[Evidence]) -> Evidence:
    """Returns the evidence of several batches as that of one."""
    offsets = np.cumsum([0, *(len(batch.logits) for batch in batches)]).tolist()
    shifted = (
        x._replace(episode_rows=x.episode_rows + n, defendant_rows=x.defendant_rows + n)
        for x, n in zip(batches, offsets, strict=False)
    )
    return Evidence(*(tf.concat(column, 0) for column in zip(*shifted, strict=True)))
