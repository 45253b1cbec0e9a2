"""A layer that pools the tokens of each segment, such as a sentence, into one vector."""

from collections.abc import Sequence

import keras
from keras import ops

from legal_keras.ops.packing import Tensor, zero_masked

Shape = tuple[int | None, ...]


@keras.saving.register_keras_serializable(package="legal_keras")
class SegmentPooling(keras.layers.Layer):
    """Gives the mean and the maximum of each segment's steps, concatenated.

    It turns a document's token vectors into sentence vectors, as in a hierarchical network (Jin and
    Szolovits, 2018). The tokens stay in one row, so no sentence is padded to the longest one:

        out_k = [mean_i x_i, max_i x_i],    over the steps i with segment_ids[i] = k + 1

    Call arguments:
        inputs: A list of three tensors. `x` is `(batch, time, d)`. `segment_ids` is `(batch,
            time)`; it counts a row's segments from 1, and is 0 at padding. `segment_mask` is
            `(batch, segments)`, and is false at the segments that a row lacks.

    Returns:
        The pooled vectors, `(batch, segments, 2 * d)`, and zero for an empty or masked segment.
        Their implicit Keras mask is `segment_mask`.

    Example:
        >>> x, ids = ops.array([[[1.0], [3.0], [5.0], [9.0]]]), ops.array([[1, 1, 2, 0]])
        >>> pooled = SegmentPooling()([x, ids, ops.array([[True, True]])])
        >>> ops.convert_to_numpy(pooled).tolist()
        [[[2.0, 3.0], [5.0, 5.0]]]
    """

    def call(self, inputs: Sequence[Tensor]) -> Tensor:
        x, segment_ids, segment_mask = inputs
        rows, segments, depth = ops.shape(x)[0], ops.shape(segment_mask)[1], x.shape[-1]
        # Each row has a range of bins of its own, whose first bin takes the padding.
        bins = segments + 1
        offsets = bins * ops.arange(rows, dtype="int32")[:, None]
        ids = ops.ravel(ops.cast(segment_ids, "int32") + offsets)
        steps = ops.cast(ops.reshape(x, (-1, depth)), "float32")  # bfloat16 cannot count past 256
        counts = ops.segment_sum(ops.ones_like(ids, "float32"), ids, rows * bins)[:, None]
        means = ops.segment_sum(steps, ids, rows * bins) / ops.maximum(counts, 1.0)
        maxima = ops.where(counts > 0, ops.segment_max(steps, ids, rows * bins), 0.0)
        pooled = ops.reshape(ops.concatenate([means, maxima], -1), (rows, bins, 2 * depth))[:, 1:]
        return ops.cast(zero_masked(ops.cast(segment_mask, "bool"), pooled), self.compute_dtype)

    def compute_mask(self, inputs: Sequence[Tensor], previous_mask: Tensor = None) -> Tensor:
        return ops.cast(inputs[2], "bool")

    def compute_output_shape(self, input_shape: Sequence[Shape]) -> Shape:
        x_shape, _, mask_shape = input_shape
        return (*mask_shape, x_shape[-1] and 2 * x_shape[-1])
