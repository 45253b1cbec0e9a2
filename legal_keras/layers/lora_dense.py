"""A frozen dense layer with a trainable low-rank adapter."""

from collections.abc import Callable
from typing import Any

import keras
from keras import ops

from legal_keras.ops.packing import Tensor


@keras.saving.register_keras_serializable(package="legal_keras")
class LoRADense(keras.layers.Layer):
    """Computes `activation(x @ kernel + bias + x @ lora_a @ lora_b)` (Hu et al., 2022).

    Only `lora_a` and `lora_b` are trained. Assign pretrained values to `kernel` and `bias`. Since
    `lora_b` starts at zero, the layer then starts as the pretrained one.

    Keras' `Dense.enable_lora` adds `lora_a @ lora_b` to the kernel in each call, so a training step
    still computes the gradient of the whole kernel. This layer does not, which leaves two of a
    step's three large matrix products. It also keeps its adapter apart from its kernel when it is
    saved, so that a reloaded model can go on training.

    Args:
        units: The size of the output.
        rank: The rank of the adapter.
        activation: As for `keras.layers.Dense`.

    Call arguments:
        inputs: Floats, `(..., d)`.
        mask: False at padding, which is read as zeros. It is passed on.

    Returns:
        Floats, `(..., units)`.

    Example:
        >>> layer = LoRADense(6, rank=2)
        >>> tuple(layer(ops.ones((1, 4))).shape)
        (1, 6)
        >>> [tuple(weight.shape) for weight in layer.trainable_weights]
        [(4, 2), (2, 6)]
    """

    def __init__(
        self,
        units: int,
        rank: int,
        *,
        activation: str | Callable[[Tensor], Tensor] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if min(units, rank) < 1:
            raise ValueError(f"Expected units and a rank of at least 1, got {units} and {rank}.")
        self.units, self.rank = units, rank
        self.activation = keras.activations.get(activation)
        self.supports_masking = True

    def build(self, input_shape: tuple[int | None, ...]) -> None:
        width = input_shape[-1]
        self.lora_a = self.add_weight((width, self.rank), "lecun_uniform", name="lora_a")
        self.lora_b = self.add_weight((self.rank, self.units), "zeros", name="lora_b")
        self.kernel = self.add_weight((width, self.units), "zeros", trainable=False, name="kernel")
        self.bias = self.add_weight((self.units,), "zeros", trainable=False, name="bias")

    def call(self, inputs: Tensor, mask: Tensor | None = None) -> Tensor:
        if mask is not None:
            inputs = ops.where(ops.expand_dims(mask, -1), inputs, 0)
        update = ops.matmul(ops.matmul(inputs, self.lora_a), self.lora_b)
        return self.activation(ops.matmul(inputs, self.kernel) + self.bias + update)

    def merged(self) -> keras.layers.Dense:
        """Returns a plain dense layer that gives the same outputs, at no cost for the adapter."""
        dense = keras.layers.Dense(
            self.units,
            self.activation,
            kernel_initializer="zeros",
            name=self.name,
            dtype=self.dtype_policy,
        )
        dense.build((None, self.kernel.shape[0]))
        dense.set_weights([self.kernel + ops.matmul(self.lora_a, self.lora_b), self.bias.value])
        return dense

    def compute_output_shape(self, input_shape: tuple[int, ...]) -> tuple[int, ...]:
        return (*input_shape[:-1], self.units)

    def get_config(self) -> dict[str, Any]:
        activation = keras.activations.serialize(self.activation)
        own = {"units": self.units, "rank": self.rank, "activation": activation}
        return {**super().get_config(), **own}
