"""Small layers that hold the charge models together. They are not for use on their own."""

from typing import Any

import keras
from keras import ops

from legal_keras.ops.packing import Tensor, keep

Shape = tuple[int | None, ...]
registered = keras.saving.register_keras_serializable(package="legal_keras")


@registered
class Runs(keras.layers.Layer):
    """Cuts `(batch, time, ...)` into `(batch, runs, size, ...)`, with zeros after the end."""

    def __init__(self, size: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.size = size

    def call(self, inputs: Tensor) -> Tensor:
        return _runs(inputs, self.size)

    def compute_mask(self, inputs: Tensor, previous_mask: Tensor = None) -> None:
        """There is none: the caller cuts the mask into runs as well."""

    def compute_output_spec(self, inputs: Tensor) -> Tensor:
        shape = (inputs.shape[0], None, self.size, *inputs.shape[2:])
        return keras.KerasTensor(shape, inputs.dtype)


@registered
class Table(keras.layers.Layer):
    """Gives fixed token ids, `(rows, length)`, whatever its input."""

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
    """Passes the logits on, and adds a loss for what else is known of each case.

    Its inputs are the logits; some probabilities, `(batch, n)`; the id of each of those, or a
    single row of them; and the hints, the ids that are true, with 0 for padding. The loss is
    `weight` times the cross-entropy with equal shares for the ids that are hinted.
    """

    def __init__(self, weight: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.weight = weight

    def call(self, inputs: list[Tensor]) -> Tensor:
        logits, probabilities, ids, hints = inputs
        is_hinted = ops.any(ops.equal(ids[:, :, None], hints[:, None, :]), axis=-1)
        surprises = keep(is_hinted, -ops.log(ops.cast(probabilities, "float32") + 1e-7))
        counts = ops.maximum(ops.sum(ops.cast(is_hinted, "float32"), axis=1), 1.0)
        self.add_loss(self.weight * ops.mean(ops.sum(surprises, axis=1) / counts))
        return logits

    def compute_output_shape(self, input_shape: list[Shape]) -> Shape:
        return input_shape[0]


@registered
class InWindows(keras.layers.Layer):
    """Runs a backbone on ids of any length, a window at a time, each between its two marks."""

    def __init__(self, network: keras.Model, window: int, marks: list[int], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.network, self.window, self.marks = network, window, marks

    def call(self, tokens: Tensor, training: bool | None = None) -> Tensor:
        batch, time = ops.shape(tokens)
        size = min(time, self.window) if isinstance(time, int) else ops.minimum(time, self.window)
        rows = ops.reshape(_runs(tokens, size), (-1, size))
        places = ops.arange(size + 2, dtype="int32")
        ends = ops.sum(ops.minimum(rows, 1), axis=1, keepdims=True) + 1
        subwords = ops.where(
            ops.equal(places, ends), self.marks[1], ops.pad(rows, [[0, 0], [1, 1]])
        )
        subwords = ops.where(ops.equal(places, 0), self.marks[0], subwords)
        given = {"subwords": subwords, "firsts": ops.zeros_like(rows) + places[1:-1]}
        [states] = self.network(given, training=training).values()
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


def _runs(values: Tensor, size: Any) -> Tensor:
    batch, time = ops.shape(values)[:2]
    padded = ops.pad(values, [[0, 0], [0, -time % size], [0, 0]][: ops.ndim(values)])
    return ops.reshape(padded, (batch, (time + size - 1) // size, size, *values.shape[2:]))
