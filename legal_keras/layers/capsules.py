"""Capsule layers that route a sequence to a fixed number of capsules."""

from typing import Any

import keras
from keras import ops

from legal_keras.ops.packing import Packing, Tensor, full_mask, zero_masked
from legal_keras.ops.routing import BlockAttention, route

Shape = tuple[int | None, ...]


@keras.saving.register_keras_serializable(package="legal_keras")
class CapsuleRouting(keras.layers.Layer):
    """Dynamic routing from a sequence to a few capsules (Sabour, Frosst and Hinton, 2017).

    Step i casts the vote `u_ij = x_i W_j` for capsule j. Starting from the logits `b = 0`, each
    iteration computes

        w_i = softmax(b_i),    v_j = squash(sum_i w_ij u_ij),    b_ij += u_ij . v_j

    All steps share `W_j`, so a sequence may have any length. An empty sequence gives zeros.

    Args:
        num_capsules: The number of output capsules.
        capsule_dim: The size of each output capsule.
        iterations: The number of routing iterations.
        return_couplings: Whether to also return the last iteration's coupling coefficients `w`.

    Call arguments:
        inputs: `(batch, time, d)`.
        mask: `(batch, time)`, false at padding. Defaults to the implicit Keras mask.

    Returns:
        The capsules, `(batch, num_capsules, capsule_dim)`. With `return_couplings`, a pair of them
        and the coefficients, `(batch, time, num_capsules)`, which are zero at masked steps.

    Example:
        >>> capsules, couplings = CapsuleRouting(8, 16, return_couplings=True)(ops.ones((2, 7, 4)))
        >>> tuple(capsules.shape), tuple(couplings.shape)
        ((2, 8, 16), (2, 7, 8))
    """

    def __init__(
        self,
        num_capsules: int,
        capsule_dim: int,
        iterations: int = 3,
        *,
        return_couplings: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if min(num_capsules, capsule_dim, iterations) < 1:
            raise ValueError(
                "Expected positive num_capsules, capsule_dim and iterations, "
                f"got {num_capsules}, {capsule_dim} and {iterations}."
            )
        self.num_capsules = num_capsules
        self.capsule_dim = capsule_dim
        self.iterations = iterations
        self.return_couplings = return_couplings
        self.supports_masking = True
        self.input_spec = keras.InputSpec(ndim=3)

    def build(self, input_shape: Shape) -> None:
        shape = (input_shape[-1], self.num_capsules * self.capsule_dim)
        self.kernel = self.add_weight(shape=shape, name="kernel")  # each W_j, side by side

    def call(self, inputs: Tensor, mask: Tensor | None = None) -> Any:
        mask = full_mask(inputs, mask)
        capsules, couplings = self._route(zero_masked(mask, inputs), mask)
        return (capsules, couplings) if self.return_couplings else capsules

    def routed(self, inputs: Tensor, mask: Tensor | None = None) -> Tensor:
        """Returns how much of each step is routed to each capsule, `(batch, time, capsules)`."""
        mask = full_mask(inputs, mask)
        return self._route(zero_masked(mask, inputs), mask)[1]

    def compute_mask(self, inputs: Tensor, previous_mask: Tensor = None) -> Any:
        return (None, previous_mask) if self.return_couplings else None

    def compute_output_shape(self, input_shape: Shape) -> Shape | tuple[Shape, Shape]:
        capsules = (input_shape[0], self.num_capsules, self.capsule_dim)
        couplings = (*input_shape[:2], self.num_capsules)
        return (capsules, couplings) if self.return_couplings else capsules

    def get_config(self) -> dict[str, Any]:
        names = ("num_capsules", "capsule_dim", "iterations", "return_couplings")
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}

    def _route(
        self, steps: Tensor, mask: Tensor, attention: BlockAttention | None = None
    ) -> tuple[Tensor, Tensor]:
        kernel = ops.reshape(self.kernel, (-1, self.num_capsules, self.capsule_dim))
        return route(steps, kernel, mask, self.iterations, attention)


@keras.saving.register_keras_serializable(package="legal_keras")
class SelfAttentiveRouting(CapsuleRouting):
    """Self-attentive dynamic routing (Le et al., 2020, Algorithm 1).

    This is `CapsuleRouting` in which each step's vote is an attention-weighted mean over the steps:

        a_ik = softmax_k(x_i W_Q . x_k W_K / sqrt(capsule_dim)),    u_ij = sum_k a_ik x_k W_j

    The paper has a single value matrix. With it, every capsule would get the same votes and have
    the same output, so here each capsule j has its own `W_j`. The capsules share the attention
    weights, which are computed once, since routing does not change them.

    Args:
        num_capsules: The number of output capsules.
        capsule_dim: The size of each output capsule, and of the queries and keys.
        iterations: The number of routing iterations.
        return_couplings: Whether to also return the last iteration's coupling coefficients.
        window: If given, the unmasked steps are split into blocks of this size, and each step
            attends only within its block. Time and memory then grow linearly with the length
            instead of quadratically.

    Call arguments:
        inputs: `(batch, time, d)`.
        mask: `(batch, time)`, false at padding. Defaults to the implicit Keras mask.

    Returns:
        The capsules, `(batch, num_capsules, capsule_dim)`. With `return_couplings`, a pair of them
        and the coefficients, `(batch, time, num_capsules)`, which are zero at masked steps.

    Example:
        >>> tuple(SelfAttentiveRouting(8, 16)(ops.ones((2, 7, 4))).shape)
        (2, 8, 16)
    """

    def __init__(
        self,
        num_capsules: int,
        capsule_dim: int,
        iterations: int = 3,
        *,
        return_couplings: bool = False,
        window: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(
            num_capsules, capsule_dim, iterations, return_couplings=return_couplings, **kwargs
        )
        if window is not None and window < 1:
            raise ValueError(f"Expected a positive window, got {window}.")
        self.window = window

    def build(self, input_shape: Shape) -> None:
        super().build(input_shape)
        shape = (input_shape[-1], self.capsule_dim)
        self.query_kernel = self.add_weight(shape=shape, name="query_kernel")
        self.key_kernel = self.add_weight(shape=shape, name="key_kernel")

    def call(self, inputs: Tensor, mask: Tensor | None = None) -> Any:
        packing, _, capsules, couplings = self._attend_and_route(inputs, mask)
        return (capsules, packing.unpack(couplings)) if self.return_couplings else capsules

    def routed(self, inputs: Tensor, mask: Tensor | None = None) -> Tensor:
        """Returns how much of each step k is routed to each capsule j: `sum_i w_ij a_ik`."""
        packing, attention, _, couplings = self._attend_and_route(inputs, mask)
        return packing.unpack(attention.distribute(couplings))

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "window": self.window}

    def _attend_and_route(
        self, inputs: Tensor, mask: Tensor | None
    ) -> tuple[Packing, BlockAttention, Tensor, Tensor]:
        """Returns the packing, the attention, the capsules and the packed couplings."""
        packing = Packing(full_mask(inputs, mask))
        steps = packing.pack(inputs)
        queries, keys = (ops.matmul(steps, x) for x in (self.query_kernel, self.key_kernel))
        attention = BlockAttention(queries, keys, packing.mask, self.window)
        return packing, attention, *self._route(steps, packing.mask, attention)
