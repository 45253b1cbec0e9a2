"""Each tag's probability at each token, which a student learns from and `predict` does not give."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

import legal_keras as lk
from legal_keras.backbones.backbone import with_outputs
from legal_keras.data.batching import batch_by_size, pad_rows
from legal_keras.ops import fused_lstm
from legal_keras.tasks.entities.graph import window_plan
from legal_keras.text.broken_words import join_broken_words
from legal_keras.text.tokens import Tokens, tokenize
from legal_keras.text.windows import cut_windows

Probabilities = NDArray[np.float32]  # (tokens, tags)


def tokens_of(documents: list[lk.Document]) -> Tokens:
    return join_broken_words(tokenize(tf.constant([document.text for document in documents])))


class TagProbabilities:
    """Computes the marginals of a tagger's CRF."""

    def __init__(self, tagger: lk.EntityTagger) -> None:
        if keras.backend.backend() != "tensorflow":
            raise RuntimeError("Labelling needs KERAS_BACKEND=tensorflow.")
        self.pipeline = tagger._merged()._pipeline
        if backbone := self.pipeline.backbone:
            self.frozen = with_outputs(backbone.network, self.pipeline.frozen_layers)

    def __call__(self, tokens: Tokens, wanted: NDArray[np.bool_] | None = None) -> Probabilities:
        """Reads each row of `tokens` on its own. The rows that are not `wanted` get zeros."""
        subwords, layout, costs = window_plan(tokens, self.pipeline.backbone)
        features = {k: v.numpy() for k, v in (self.pipeline.featurizer(tokens) | subwords).items()}
        firsts, lengths, sizes, _ = map(np.asarray, cut_windows(tokens.row_splits, layout, costs))
        rows = np.searchsorted(tokens.row_splits, firsts, side="right") - 1
        windows = [n for n in np.argsort(sizes) if wanted is None or wanted[rows[n]]]

        total = np.zeros((len(tokens.gaps), self.pipeline.model.crf.num_tags), np.float32)
        limit = {"max_size": layout.max_batch_cost, "padded": True}
        for batch in batch_by_size(windows, sizes.__getitem__, **limit):
            places = [slice(firsts[n], firsts[n] + lengths[n]) for n in batch]
            shape = lengths[batch].max(), len(batch)
            inputs = {k: pad_rows([v[x] for x in places], *shape) for k, v in features.items()}
            for place, found in zip(places, self._marginals(inputs).numpy(), strict=True):
                # Where windows overlap, each counts by its distance from its own nearer end.
                steps = np.arange(1, place.stop - place.start + 1)
                total[place] += found[: len(steps)] * np.minimum(steps, steps[::-1])[:, None]
        return total / np.maximum(total.sum(axis=1, keepdims=True), 1e-9)

    @tf.function(reduce_retracing=True)
    def _marginals(self, inputs: dict[str, Any]) -> tf.Tensor:
        if backbone := self.pipeline.backbone:
            inputs = inputs | backbone.subwords.pack(inputs["pieces"], inputs["gaps"] > 0)
            inputs |= self.frozen({name: inputs[name] for name in self.frozen.input})
        with fused_lstm.enabled():
            outputs = self.pipeline.model(self.pipeline.select_inputs(inputs), training=False)
        return self.pipeline.model.crf.chain(outputs["potentials"], outputs["mask"]).marginals()
