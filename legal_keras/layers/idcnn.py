"""The iterated dilated convolution layer."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from keras import ops

from legal_keras.ops.packing import Packing, Tensor, full_mask, zero_masked


@keras.saving.register_keras_serializable(package="legal_keras")
class IDCNN(keras.layers.Layer):
    """Iterated dilated convolutions (Strubell, Verga, Belanger and McCallum, 2017).

    A first convolution projects the input to `filters` channels. Then a block, which has one
    convolution and ReLU for each dilation, is applied `iterations` times with the same weights:

        b_0 = relu(conv(x)),    b_k = block(b_k-1)

    As in the paper, the block is initialised near the identity, so that depth does not slow
    learning. Masked steps are skipped, wherever they are.

    Args:
        filters: The number of output channels.
        kernel_size: The width of every convolution. It must be odd.
        dilations: The dilation rate of each convolution in the block.
        iterations: How many times the block is applied.
        pool_size: If given, the block ends in max-pooling of this odd width, as in Legal_try (Zhao
            et al., 2023). The stride is 1, so the length does not change.
        dropout: The dropout rate after each block.

    Call arguments:
        inputs: `(batch, time, d)`.
        mask: `(batch, time)`, false at padding. Defaults to the implicit Keras mask.
        training: Whether to apply dropout.

    Returns:
        The features, `(batch, time, filters)` and zero at masked steps.

    Example:
        >>> tuple(IDCNN(16, pool_size=3)(np.ones((2, 7, 4), "float32")).shape)
        (2, 7, 16)
    """

    def __init__(
        self,
        filters: int,
        *,
        kernel_size: int = 3,
        dilations: Sequence[int] = (1, 2, 1),
        iterations: int = 4,
        pool_size: int | None = None,
        dropout: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        for name, width in (("kernel_size", kernel_size), ("pool_size", pool_size)):
            if width is not None and (width < 1 or width % 2 == 0):
                raise ValueError(f"Expected a positive odd {name}, got {width}.")
        if min(filters, iterations, min(dilations, default=0)) < 1:
            raise ValueError(
                "Expected positive filters, iterations and dilations, "
                f"got {filters}, {iterations} and {dilations}."
            )
        self.filters = filters
        self.kernel_size = kernel_size
        self.dilations = tuple(dilations)
        self.iterations = iterations
        self.pool_size = pool_size
        self.dropout = dropout
        self.supports_masking = True
        self.input_spec = keras.InputSpec(ndim=3)

        options = {"padding": "same", "activation": "relu", "dtype": self.dtype_policy}
        self.stem = keras.layers.Conv1D(filters, kernel_size, name="stem", **options)
        self.block = [
            keras.layers.Conv1D(
                filters,
                kernel_size,
                dilation_rate=rate,
                kernel_initializer=_near_identity,
                name=f"dilated_{number}",
                **options,
            )
            for number, rate in enumerate(self.dilations)
        ]
        self.block_dropout = keras.layers.Dropout(dropout, dtype=self.dtype_policy)

    def build(self, input_shape: tuple[int | None, ...]) -> None:
        self.stem.build(input_shape)
        for convolution in self.block:
            convolution.build(self.compute_output_shape(input_shape))

    def call(self, inputs: Tensor, mask: Tensor | None = None, training: bool = False) -> Tensor:
        packing = Packing(full_mask(inputs, mask))
        x = zero_masked(packing.mask, self.stem(packing.pack(inputs)))
        for _ in range(self.iterations):
            for convolution in self.block:
                x = zero_masked(packing.mask, convolution(x))
            if self.pool_size:
                # Padding is zero and ReLU outputs are not negative, so padding changes no maximum.
                x = zero_masked(
                    packing.mask, ops.max_pool(x, self.pool_size, strides=1, padding="same")
                )
            x = self.block_dropout(x, training=training)
        return packing.unpack(x)

    def compute_output_shape(self, input_shape: tuple[int | None, ...]) -> tuple[int | None, ...]:
        return (*input_shape[:2], self.filters)

    def get_config(self) -> dict[str, Any]:
        names = ("filters", "kernel_size", "dilations", "iterations", "pool_size", "dropout")
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}


def _near_identity(shape: tuple[int, int, int], dtype: str | None = None) -> Tensor:
    """Initialises a convolution kernel to the identity plus a little noise."""
    width, channels, _ = shape
    identity = np.zeros(shape)
    identity[width // 2] = np.eye(channels)
    noise = keras.initializers.VarianceScaling(0.1)(shape, dtype)
    return noise + ops.cast(identity, noise.dtype)
