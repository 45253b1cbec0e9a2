"""A replacement for `tfa.layers.crf`."""

from typing import Any

import keras
from keras import initializers, ops

from legal_keras.ops.linear_chain import LinearChain
from legal_keras.ops.packing import Tensor, full_mask, zero_masked

Shape = tuple[int | None, ...]

_LENGTHS_DTYPE = "int32" if keras.backend.backend() == "jax" else "int64"


@keras.saving.register_keras_serializable(package="legal_keras", name="addons.CRF")
class CRF(keras.layers.Layer):
    """A CRF layer with the same arguments, outputs and order of weights as `tfa.layers.CRF`.

    For a new model, prefer `legal_keras.layers.CRF`, which also has constraints and marginals.

    Args:
        units: The number of tags.
        chain_initializer: The initializer of the transition scores.
        use_boundary: Whether to learn scores for the first and the last tag of a sequence.
        boundary_initializer: The initializer of those boundary scores.
        use_kernel: If false, there is no projection, and the input is used as the potentials.

    Call arguments:
        inputs: `(batch, time, d)`.
        mask: `(batch, time)`, false at padding. Defaults to the implicit Keras mask.

    Returns:
        A list of the decoded tags, `(batch, time)`; the potentials with the boundary scores added,
        `(batch, time, units)`; the lengths, `(batch,)`; and the transition scores,
        `(units, units)`.
    """

    def __init__(
        self,
        units: int,
        chain_initializer: Any = "orthogonal",
        use_boundary: bool = True,
        boundary_initializer: Any = "zeros",
        use_kernel: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.units, self.use_boundary, self.use_kernel = units, use_boundary, use_kernel
        self.chain_initializer = initializers.get(chain_initializer)
        self.boundary_initializer = initializers.get(boundary_initializer)
        self.supports_masking = True
        self.input_spec = keras.InputSpec(ndim=3, axes={} if use_kernel else {-1: units})

        def weight(name: str, shape: Shape, initializer: Any) -> Any:
            return self.add_weight(shape=shape, initializer=initializer, name=name, autocast=False)

        self.chain_kernel = weight("chain_kernel", (units, units), self.chain_initializer)
        if use_boundary:
            self.left_boundary = weight("left_boundary", (units,), self.boundary_initializer)
            self.right_boundary = weight("right_boundary", (units,), self.boundary_initializer)
        if use_kernel:
            self.dense = keras.layers.Dense(units, dtype=self.dtype_policy, name="dense")

    def build(self, input_shape: Shape) -> None:
        if self.use_kernel:
            self.dense.build(input_shape)

    def call(self, inputs: Tensor, mask: Tensor | None = None) -> list[Tensor]:
        mask = full_mask(inputs, mask)
        potentials = self.dense(inputs) if self.use_kernel else inputs
        potentials = ops.cast(potentials, self.variable_dtype)
        ranks = ops.cumsum(ops.cast(mask, "int32"), axis=1)
        lengths = ops.sum(ops.cast(mask, "int32"), axis=1)
        if self.use_boundary:
            for boundary, rank in (
                (self.left_boundary, 1),
                (self.right_boundary, lengths[:, None]),
            ):
                potentials += zero_masked(
                    mask & ops.equal(ranks, rank), ops.zeros_like(potentials) + boundary
                )
        transitions = self.chain_kernel * 1  # return a tensor, not the variable itself
        tags = LinearChain(potentials, transitions, mask).decode()
        return [tags, potentials, ops.cast(lengths, _LENGTHS_DTYPE), transitions]

    def compute_mask(self, inputs: Tensor, previous_mask: Tensor = None) -> list[Tensor]:
        return [previous_mask, previous_mask, None, None]

    def compute_output_spec(self, inputs: Tensor, mask: Tensor = None) -> list[Tensor]:
        batch, time, _ = inputs.shape
        return [
            keras.KerasTensor((batch, time), "int32"),
            keras.KerasTensor((batch, time, self.units), self.variable_dtype),
            keras.KerasTensor((batch,), _LENGTHS_DTYPE),
            keras.KerasTensor((self.units, self.units), self.variable_dtype),
        ]

    def get_config(self) -> dict[str, Any]:
        config = {name: getattr(self, name) for name in ("units", "use_boundary", "use_kernel")}
        for name in ("chain_initializer", "boundary_initializer"):
            config[name] = initializers.serialize(getattr(self, name))
        return {**super().get_config(), **config}
