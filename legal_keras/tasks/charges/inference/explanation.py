"""Traces a charge back to the characters of the facts."""

from typing import Any

import keras
import numpy as np
from numpy.typing import NDArray

from legal_keras.data.cases import Explanation
from legal_keras.errors import ModelError
from legal_keras.layers import CapsuleRouting, TfidfLinear
from legal_keras.tasks.charges.encoder import Encoder
from legal_keras.tasks.charges.networks import has_backbone, logits_layer, svm_layer
from legal_keras.text.folding import Folded
from legal_keras.text.ngrams import NGRAM_ORDERS

_LISTED_NGRAMS = 12

Array = NDArray[Any]


def is_explainable(model: keras.Model) -> bool:
    """Tells whether the model routes its tokens to capsules, which its last layer reads."""
    routing = next((layer for layer in model.layers if layer.name == "routing"), None)
    dense = logits_layer(model)
    if not isinstance(routing, CapsuleRouting) or dense is None or has_backbone(model):
        return False
    return bool(dense.input.shape[-1] == routing.num_capsules * routing.capsule_dim)


class Explainer:
    """Reads the routing and the n-gram weights of one model."""

    def __init__(self, model: keras.Model, encoder: Encoder) -> None:
        if not is_explainable(model):
            raise ModelError(
                'explain needs a capsule layer named "routing", whose flattened capsules go to the '
                "last Dense layer, and no backbone"
            )
        self.model, self._encoder = model, encoder
        routing, dense = model.get_layer("routing"), logits_layer(model)
        assert dense is not None
        self._routing, self._dense, self._linear = routing, dense, svm_layer(model)
        token_features = keras.tree.flatten(routing.input)[0]  # the rest is its mask
        self._probe = keras.Model(model.input, [token_features, dense.input])

    def explain(self, text: str, folded: Folded, label: int) -> Explanation:
        """Returns what each character of a text added to a label.

        Args:
            text: The text that the explanation indexes.
            folded: A batch of one: what the model reads of that text.
            label: The index of the label.
        """
        ragged = self._encoder.from_folded(folded)
        features = {name: ids.values.numpy() for name, ids in ragged.items()}
        capsules = self._routing.num_capsules
        routed = np.zeros((capsules, len(text)), np.float32)
        if not len(features["tokens"]):
            return Explanation(text, routed, np.zeros(capsules, np.float32))
        inputs = {name: ids[None] for name, ids in features.items() if name in self.model.input}
        token_features, flat_capsules = self._probe.predict_on_batch(inputs)
        kernel = self._dense.get_weights()[0]
        above_average = kernel[:, label] - kernel.mean(axis=1)
        support = (flat_capsules[0] * above_average).reshape(capsules, -1).sum(axis=1)

        split, origins = self._encoder.split(folded), folded.origins.numpy()
        offsets = np.arange(len(origins))  # of each folded character
        tokens = np.searchsorted(split.starts.values, offsets, side="right") - 1
        inside = offsets < split.ends.values.numpy()[tokens]
        amounts = keras.ops.convert_to_numpy(self._routing.routed(token_features))[0]
        routed[:, origins[inside]] = amounts[tokens[inside]].T
        if self._linear is None:
            return Explanation(text, routed, support)

        ids = features["ngrams"]
        added = _added_by_each_term(self._linear, ids, label)
        each = (added[ids] / np.bincount(ids)[ids]).reshape(-1, NGRAM_ORDERS)
        spread = sum(
            np.convolve(each[:, n], np.full(n + 1, 1 / (n + 1)))[: len(each)]
            for n in range(NGRAM_ORDERS)
        )
        weights = np.bincount(origins, spread, len(text)).astype(np.float32)
        largest = np.argsort(-added, kind="stable")[:_LISTED_NGRAMS]

        def as_written(term: int) -> str:
            """Spells an n-gram as the text does where it first occurs."""
            start, order = divmod(int(np.argmax(ids == term)), NGRAM_ORDERS)
            return "".join(text[i] for i in dict.fromkeys(origins[start : start + order + 1]))

        ngrams = [(as_written(i), float(added[i])) for i in largest if added[i] > 0]
        return Explanation(text, routed, support, weights, ngrams)


def _added_by_each_term(linear: TfidfLinear, ids: Array, label: int) -> Array:
    terms, kernel, tfidf = map(
        keras.ops.convert_to_numpy,
        (linear.terms[label], linear.kernel[label], linear.tfidf(ids[None])[0]),
    )
    return np.asarray(np.bincount(terms, kernel, linear.num_terms) * tfidf)
