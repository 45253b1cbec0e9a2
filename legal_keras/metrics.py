"""Keras metrics for sequence tagging."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from legal_keras.keras_internals import mark_higher_as_better
from legal_keras.ops import bio
from legal_keras.ops.packing import Packing, Tensor, zero_masked

__all__ = ["EntityF1"]


@keras.saving.register_keras_serializable(package="legal_keras")
class EntityF1(keras.metrics.Metric):
    """Strict F1 over BIO spans: a span is correct only if its start, end and type all match.

    The metric takes integer tags, `(batch, time)`. It skips steps whose true tag is negative, which
    is how a `CRFModel` marks padding. An `I-X` that does not continue a span starts a new one, as
    in conlleval and seqeval. A sample weight applies to a whole row.

    Args:
        tag_names: The BIO name of each tag, in the order of the tag ids.
        name: The name of the metric.
        **kwargs: Passed to `keras.metrics.Metric`.

    Example:
        >>> metric = EntityF1(["O", "B-COURT", "I-COURT"])
        >>> float(metric([[1, 2, 0, 1]], [[1, 0, 0, 1]]))
        0.5
    """

    def __init__(self, tag_names: Sequence[str], name: str = "entity_f1", **kwargs: Any) -> None:
        super().__init__(name=name, **kwargs)
        self.tag_names = list(tag_names)
        tags = bio.parse_tags(self.tag_names)
        types = ["", *sorted({entity_type for _, entity_type in tags} - {""})]
        self._types = [types.index(entity_type) for _, entity_type in tags]
        self._begins = [prefix == "B" for prefix, _ in tags]
        mark_higher_as_better(self)
        self.matches = self.add_variable((), "zeros", name="matches")
        self.spans = self.add_variable((), "zeros", name="spans")

    def update_state(self, y_true: Tensor, y_pred: Tensor, sample_weight: Tensor = None) -> None:
        y_true, y_pred = (ops.cast(ops.convert_to_tensor(y), "int32") for y in (y_true, y_pred))
        packing = Packing(y_true >= 0)
        true_types, true_starts = self._types_and_boundaries(y_true, packing)
        predicted_types, predicted_starts = self._types_and_boundaries(y_pred, packing)

        # A true span is matched if no step of it differs in type, or in a boundary on either side.
        boundary_differs = ops.not_equal(true_starts, predicted_starts)
        differs = (
            ops.not_equal(true_types, predicted_types)
            | boundary_differs
            | ops.roll(boundary_differs, -1, 1)
        )
        span_ids = ops.cumsum(ops.cast(ops.ravel(true_starts), "int32")) - 1
        batch, time = ops.shape(true_types)
        errors = ops.segment_sum(ops.cast(ops.ravel(differs), "int32"), span_ids, batch * time)
        is_matched = ops.reshape(ops.equal(ops.take(errors, span_ids), 0), (batch, time))

        weights = ops.cast(1 if sample_weight is None else sample_weight, self.dtype)

        def count(flags: Tensor) -> Tensor:
            return ops.sum(ops.sum(ops.cast(flags, self.dtype), axis=1) * ops.ravel(weights))

        true_spans = true_starts & (true_types > 0)
        self.matches.assign_add(count(true_spans & is_matched))
        self.spans.assign_add(count(true_spans) + count(predicted_starts & (predicted_types > 0)))

    def result(self) -> Tensor:
        return ops.divide_no_nan(2 * self.matches, self.spans)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "tag_names": self.tag_names}

    def _types_and_boundaries(self, tags: Tensor, packing: Packing) -> tuple[Tensor, Tensor]:
        """Returns each step's entity type (0 for `O`), and whether it starts a span or is `O`."""
        tags = packing.pack(tags)
        types = zero_masked(packing.mask, ops.take(ops.convert_to_tensor(self._types), tags))
        begins = ops.take(ops.convert_to_tensor(self._begins), tags)
        # A packed row ends in padding, so the roll puts the type of `O` before its first step.
        return types, begins | ops.equal(types, 0) | ops.not_equal(types, ops.roll(types, 1, 1))
