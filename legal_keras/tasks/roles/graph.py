"""The one graph from strings to labelled sentences, which prediction runs and an export holds."""

from collections.abc import Callable, Sequence
from typing import Any

import keras
import tensorflow as tf
from keras import ops

from legal_keras.models import CRFModel
from legal_keras.tasks.entities.graph import entity_graph
from legal_keras.tasks.host import call_in_graph
from legal_keras.tasks.roles.features import (
    WINDOWS,
    model_inputs,
    position_features,
    split_sentences,
    token_features,
)
from legal_keras.text.features import Featurizer
from legal_keras.text.spans import Spans, Tagging
from legal_keras.text.tokens import Tokens
from legal_keras.text.windows import Features, tag_in_windows


def role_graph(
    model: CRFModel, featurizer: Featurizer, labels: Sequence[str]
) -> Callable[[tf.Tensor], dict[str, tf.Tensor]]:
    """Returns a function from strings to the entity signature, with a span for each sentence."""
    decoder = _Decoder(model)
    specs = [tf.TensorSpec((None, None), dtype) for dtype in (tf.int32, tf.float32)]

    def find_spans(tokens: Tokens) -> Spans:
        firsts, lengths, row_splits = split_sentences(tokens)
        per_token = token_features(tokens, featurizer)

        def tag_batch(batch: Features) -> list[Tagging]:
            inputs = model_inputs(per_token, **batch)
            wanted = {name: inputs[name] for name in model.input}
            roles, scores = call_in_graph(decoder, wanted, specs, tf.shape(batch["lengths"]))
            # Each sentence is a span of its own, so it gets its label's `B-` tag.
            return [Tagging(2 * roles + 1, tf.ones_like(scores), scores)]

        positions = position_features(lengths, row_splits)
        features = {"firsts": firsts, "lengths": lengths, "positions": positions}
        [tagging] = tag_in_windows(features, row_splits, tag_batch, 1, WINDOWS, lengths)
        return Spans(firsts, firsts + lengths - 1, tagging.tags // 2, tagging.end_probs)

    return entity_graph(find_spans, labels)


class _Decoder(keras.Model):
    """Gives each sentence's most probable label, and that label's marginal probability.

    Sentences are scored one by one, so this is right more often than the most probable sequence.
    """

    def __init__(self, model: CRFModel) -> None:
        super().__init__()
        self.model = model
        self.built = True

    def call(self, features: Features) -> tuple[Any, Any]:
        outputs = self.model(features, training=False)
        marginals = self.model.crf.marginals(outputs["potentials"], outputs["mask"])
        return ops.argmax(marginals, axis=-1), ops.minimum(ops.max(marginals, axis=-1), 1.0)
