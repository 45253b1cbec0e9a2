"""Small helper layers for the charge models. They are not part of the public API."""

from typing import Any

import keras
from keras import ops

from legal_keras.ops.packing import Tensor, zero_masked

Shape = tuple[int | None, ...]
registered = keras.saving.register_keras_serializable(package="legal_keras")


@registered
class Runs(keras.layers.Layer):
    """Splits `(batch, time, ...)` into chunks, `(batch, chunks, size, ...)`, padded with zeros."""

    def __init__(self, size: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.size = size

    def call(self, inputs: Tensor) -> Tensor:
        return _split_into_chunks(inputs, self.size)

    def compute_mask(self, inputs: Tensor, previous_mask: Tensor = None) -> None:
        """Drops the implicit mask, because the caller splits the mask into chunks separately."""

    def compute_output_spec(self, inputs: Tensor) -> Tensor:
        shape = (inputs.shape[0], None, self.size, *inputs.shape[2:])
        return keras.KerasTensor(shape, inputs.dtype)


@registered
class Table(keras.layers.Layer):
    """Returns a stored, non-trainable table of token ids, `(rows, length)`, whatever its input."""

    def __init__(self, rows: int, length: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.ids = self.add_weight(
            shape=(rows, length), initializer="zeros", dtype="int", trainable=False, name="ids"
        )

    def call(self, inputs: Tensor) -> Tensor:
        return ops.cast(self.ids, "int32")

    def compute_output_spec(self, inputs: Tensor) -> Tensor:
        return keras.KerasTensor((None, self.ids.shape[1]), "int32")


@registered
class HintLoss(keras.layers.Layer):
    """Adds an auxiliary loss for a case's extra labels ("hints"), and returns the logits unchanged.

    The loss is `weight` times the cross-entropy against a uniform distribution over the hinted ids.

    Args:
        weight: The weight of the auxiliary loss.

    Call arguments:
        inputs: A list of four tensors: the logits; the predicted probabilities of the extra labels,
            `(batch, n)`; the id of each of those labels, `(batch, n)` or `(1, n)`; and the hints,
            which are the ids of the true labels, padded with 0.
    """

    def __init__(self, weight: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.weight = weight

    def call(self, inputs: list[Tensor]) -> Tensor:
        logits, probabilities, ids, hints = inputs
        is_hinted = ops.any(ops.equal(ids[:, :, None], hints[:, None, :]), axis=-1)
        nll = zero_masked(is_hinted, -ops.log(ops.cast(probabilities, "float32") + 1e-7))
        counts = ops.maximum(ops.sum(ops.cast(is_hinted, "float32"), axis=1), 1.0)
        self.add_loss(self.weight * ops.mean(ops.sum(nll, axis=1) / counts))
        return logits

    def compute_output_shape(self, input_shape: list[Shape]) -> Shape:
        return input_shape[0]


@registered
class InWindows(keras.layers.Layer):
    """Runs a backbone on subword ids of any length, by splitting them into windows.

    Args:
        network: The backbone, with the inputs "subwords" and "firsts" and a single output.
        window: The number of subwords in a window.
        marks: The ids of the special tokens that are put at the start and the end of each window.
    """

    def __init__(self, network: keras.Model, window: int, marks: list[int], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.network, self.window, self.marks = network, window, marks

    def call(self, tokens: Tensor, training: bool | None = None) -> Tensor:
        batch, time = ops.shape(tokens)
        size = min(time, self.window) if isinstance(time, int) else ops.minimum(time, self.window)
        windows = ops.reshape(_split_into_chunks(tokens, size), (-1, size))
        positions = ops.arange(size + 2, dtype="int32")
        end_positions = ops.sum(ops.minimum(windows, 1), axis=1, keepdims=True) + 1
        # Put the end token after each window's last id, and the start token before its first.
        subwords = ops.where(
            ops.equal(positions, end_positions), self.marks[1], ops.pad(windows, [[0, 0], [1, 1]])
        )
        subwords = ops.where(ops.equal(positions, 0), self.marks[0], subwords)
        inputs = {"subwords": subwords, "firsts": ops.zeros_like(windows) + positions[1:-1]}
        [states] = self.network(inputs, training=training).values()
        return ops.reshape(states, (batch, -1, self._depth))[:, :time]

    def compute_mask(self, tokens: Tensor, previous_mask: Tensor = None) -> Tensor:
        return ops.not_equal(tokens, 0)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (*input_shape, self._depth)

    def get_config(self) -> dict[str, Any]:
        network = keras.saving.serialize_keras_object(self.network)
        return {
            **super().get_config(),
            "network": network,
            "window": self.window,
            "marks": self.marks,
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "InWindows":
        return cls(**config | {"network": keras.saving.deserialize_keras_object(config["network"])})

    @property
    def _depth(self) -> int:
        return int(keras.tree.flatten(self.network.output)[0].shape[-1])


def _split_into_chunks(values: Tensor, size: Any) -> Tensor:
    """Pads the time axis to a multiple of `size`, and reshapes it to `(chunks, size)`."""
    batch, time = ops.shape(values)[:2]
    padded = ops.pad(values, [[0, 0], [0, -time % size], [0, 0]][: ops.ndim(values)])
    return ops.reshape(padded, (batch, (time + size - 1) // size, size, *values.shape[2:]))
