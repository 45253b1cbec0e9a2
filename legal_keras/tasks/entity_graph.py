"""The one graph from strings to entities, which local prediction runs and an export holds."""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from legal_keras.data.records import MAX_CHARACTERS
from legal_keras.data.signature import INPUT
from legal_keras.models import CRFModel
from legal_keras.tasks import call_out
from legal_keras.text.features import Featurizer
from legal_keras.text.spans import Tagging, continuations, tags_to_entities
from legal_keras.text.tokens import tokenize
from legal_keras.text.windows import Features, tag_in_windows


def entity_graph(model: CRFModel, featurizer: Featurizer, labels: Sequence[str]) -> Any:
    """A `tf.function` with the entity signature. It follows the model's weights as they change."""
    decoder = _Decoder(model)
    tag_batch = decoder.in_python if call_out.is_needed() else decoder.in_graph

    def tag(text: tf.Tensor) -> dict[str, tf.Tensor]:
        size = tf.reduce_sum(tf.cast(tf.strings.length(text, unit="UTF8_CHAR"), tf.int64))
        problem = f"a request may hold {MAX_CHARACTERS:,} characters at most; split it"
        with tf.control_dependencies([tf.Assert(size <= MAX_CHARACTERS, [problem])]):
            tokens = tokenize(tf.identity(text))
        tagging = tag_in_windows(featurizer(tokens), tokens.row_splits, tag_batch)
        return tags_to_entities(tokens, tagging, labels)

    signature = [tf.TensorSpec([None], tf.string, name=INPUT)]
    return tf.function(tag, input_signature=signature, autograph=False)


class _Decoder(keras.Model):
    """The model's best tags, with the factors of their spans' probabilities."""

    def __init__(self, model: CRFModel) -> None:
        super().__init__()
        self.model = model
        self.built = True

    def call(self, features: Features) -> tuple[Any, Any, Any]:
        outputs, crf = self.model(features, training=False), self.model.crf
        chain = crf.chain(outputs["potentials"], outputs["mask"])
        return outputs["tags"], *chain.span_factors(outputs["tags"], continuations(crf.num_tags))

    def in_graph(self, features: Features) -> Tagging:
        return Tagging(*self.call(features))

    def in_python(self, features: Features) -> Tagging:
        rows, time = tf.unstack(tf.shape(features["words"]), 2)
        outputs = call_out.call_out(self, features, Tagging.dtypes())
        return Tagging(*(output[:rows, :time] for output in outputs))
