"""A layer that runs a pruned linear classifier, such as a linear SVM, on TF-IDF features."""

from typing import Any

import keras
from keras import ops

from legal_keras.ops import inverted_index
from legal_keras.ops.packing import Tensor, full_mask, zero_masked

Shape = tuple[int | None, ...]


@keras.saving.register_keras_serializable(package="legal_keras")
class TfidfLinear(keras.layers.Layer):
    """A sparse linear model on the TF-IDF features of a bag of terms.

    Each output unit u has weights for only a few terms, instead of a row of a full matrix:

        x = normalize((1 + log(count)) * idf),    score_u = sum_k kernel[u, k] x[terms[u, k]] + b_u

    `x` equals scikit-learn's TF-IDF with `sublinear_tf`. The weights `idf` and `terms` are not
    trainable, so you must assign them. `kernel` and `bias` can be assigned, trained, or both.

    Args:
        num_terms: The number of term ids, including id 0, which is padding.
        units: The number of output scores.
        terms_per_unit: The number of terms for which each unit has a weight.

    Call arguments:
        inputs: Term ids, `(batch, time)`, one for each occurrence of a term, in any order.
        mask: `(batch, time)`, false at padding. Defaults to the implicit Keras mask.

    Returns:
        The scores, `(batch, units)`.

    Example:
        >>> tuple(TfidfLinear(1000, 5, 20)(ops.array([[7, 7, 41, 0]])).shape)
        (1, 5)
    """

    def __init__(self, num_terms: int, units: int, terms_per_unit: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.num_terms = num_terms
        self.units = units
        self.terms_per_unit = terms_per_unit
        self.supports_masking = True
        self.input_spec = keras.InputSpec(ndim=2)

    def build(self, input_shape: Shape) -> None:
        shape, no_autocast = (self.units, self.terms_per_unit), {"autocast": False}
        self.kernel = self.add_weight(
            shape=shape, initializer="zeros", name="kernel", **no_autocast
        )
        self.bias = self.add_weight(
            shape=shape[:1], initializer="zeros", name="bias", **no_autocast
        )
        self.idf = self.add_weight(
            shape=(self.num_terms,), initializer="ones", trainable=False, name="idf", **no_autocast
        )
        self.terms = self.add_weight(
            shape=shape, initializer="zeros", dtype="int", trainable=False, name="terms"
        )

    def call(self, inputs: Tensor, mask: Tensor | None = None) -> Tensor:
        def over_all_weights() -> Tensor:
            features = ops.take(ops.transpose(self.tfidf(inputs, mask)), self.terms, axis=0)
            return ops.transpose(ops.matmul(self.kernel[:, None, :], features)[:, 0])

        if inverted_index.is_enabled():
            sums = inverted_index.weighted_sums(self, _term_ids(inputs, mask), over_all_weights)
        else:
            sums = over_all_weights()
        return ops.cast(sums + self.bias, self.compute_dtype)

    def tfidf(self, inputs: Tensor, mask: Tensor | None = None) -> Tensor:
        """Returns the L2-normalised TF-IDF features `x`, `(batch, num_terms)`."""
        ids = _term_ids(inputs, mask)
        batch = ops.shape(ids)[0]
        flat_indices = ops.ravel(ids + self.num_terms * ops.arange(batch, dtype="int32")[:, None])
        ones = ops.cast(ops.ravel(ids) > 0, self.variable_dtype)
        counts = ops.segment_sum(ones, flat_indices, batch * self.num_terms)
        counts = ops.reshape(counts, (batch, self.num_terms))
        weights = (ops.minimum(counts, 1.0) + ops.log(ops.maximum(counts, 1.0))) * self.idf
        return ops.divide_no_nan(weights, ops.sqrt(ops.sum(weights**2, axis=1, keepdims=True)))

    def compute_mask(self, inputs: Tensor, previous_mask: Tensor = None) -> None:
        return None

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (input_shape[0], self.units)

    def get_config(self) -> dict[str, Any]:
        names = ("num_terms", "units", "terms_per_unit")
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}


def _term_ids(inputs: Tensor, mask: Tensor | None) -> Tensor:
    """Returns the ids as int32, with 0 at padding."""
    return zero_masked(full_mask(inputs, mask), ops.cast(inputs, "int32"))
