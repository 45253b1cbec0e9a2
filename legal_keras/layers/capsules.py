"""Capsule layers over a sequence."""

from typing import Any

import keras
from keras import ops

from legal_keras.ops.packing import Packing, Tensor, full_mask, keep
from legal_keras.ops.routing import BlockAttention, route

Shape = tuple[int | None, ...]


@keras.saving.register_keras_serializable(package="legal_keras")
class CapsuleRouting(keras.layers.Layer):
    """Dynamic routing from a sequence to a few capsules (Sabour, Frosst and Hinton, 2017).

    Step i votes `u_ij = x_i W_j` for capsule j. From `b = 0`, each iteration computes

        w_i = softmax(b_i),    v_j = squash(sum_i w_ij u_ij),    b_ij += u_ij . v_j

    All steps share `W_j`, so that a sequence may have any length. An empty one gives zeros.

    Args:
        num_capsules: The number of output capsules.
        capsule_dim: The size of each.
        iterations: The rounds of routing.
        return_couplings: Whether to return the last `w` too.

    Call arguments:
        inputs: `(batch, time, d)`.
        mask: `(batch, time)`, true at real steps. The default is the implicit Keras mask.

    Returns:
        The capsules, `(batch, num_capsules, capsule_dim)`. With `return_couplings`, a pair of
        them and the couplings, `(batch, time, num_capsules)`, which are zero at masked steps.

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
        capsules, couplings = self._route(ops.matmul(keep(mask, inputs), self.kernel), mask)
        return (capsules, couplings) if self.return_couplings else capsules

    def routed(self, inputs: Tensor, mask: Tensor | None = None) -> Tensor:
        """How much of each step reaches each capsule, `(batch, time, num_capsules)`."""
        mask = full_mask(inputs, mask)
        return self._route(ops.matmul(keep(mask, inputs), self.kernel), mask)[1]

    def compute_mask(self, inputs: Tensor, previous_mask: Tensor = None) -> Any:
        return (None, previous_mask) if self.return_couplings else None

    def compute_output_shape(self, input_shape: Shape) -> Shape | tuple[Shape, Shape]:
        capsules = (input_shape[0], self.num_capsules, self.capsule_dim)
        couplings = (*input_shape[:2], self.num_capsules)
        return (capsules, couplings) if self.return_couplings else capsules

    def get_config(self) -> dict[str, Any]:
        names = ("num_capsules", "capsule_dim", "iterations", "return_couplings")
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}

    def _route(self, votes: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        shape = (*ops.shape(mask), self.num_capsules, self.capsule_dim)
        return route(ops.reshape(votes, shape), mask, self.iterations)


@keras.saving.register_keras_serializable(package="legal_keras")
class SelfAttentiveRouting(CapsuleRouting):
    """Self-attentive dynamic routing (Le et al., 2020, Algorithm 1).

    It is `CapsuleRouting` in which a step votes with what it attends to:

        a_ik = softmax_k(x_i W_Q . x_k W_K / sqrt(capsule_dim)),    u_ij = sum_k a_ik x_k W_j

    The paper writes one value matrix. Every capsule would then get the same votes and come out
    the same, so here each capsule j has its own `W_j`. The attention is shared by the capsules,
    and is computed once, since no iteration changes it.

    Args:
        num_capsules, capsule_dim, iterations, return_couplings: As for `CapsuleRouting`.
        window: If given, a step attends within its own run of this many real steps. Time and
            memory then grow with the length, and not with its square.

    Call arguments:
        inputs: `(batch, time, d)`.
        mask: `(batch, time)`, true at real steps. The default is the implicit Keras mask.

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
        """How much of each step k reaches each capsule j: `sum_i w_ij a_ik`."""
        packing, attention, _, couplings = self._attend_and_route(inputs, mask)
        return packing.unpack(attention.trace_back(couplings))

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "window": self.window}

    def _attend_and_route(
        self, inputs: Tensor, mask: Tensor | None
    ) -> tuple[Packing, BlockAttention, Tensor, Tensor]:
        mask = full_mask(inputs, mask)
        packing, inputs = Packing(mask), keep(mask, inputs)
        queries, keys, values = (
            packing.pack(ops.matmul(inputs, kernel))
            for kernel in (self.query_kernel, self.key_kernel, self.kernel)
        )
        attention = BlockAttention(queries, keys, packing.real, self.window)
        return packing, attention, *self._route(attention.mix(values), packing.real)
