"""The word dropout layer."""

from typing import Any

import keras
from keras import ops

from legal_keras.ops.packing import Tensor


@keras.saving.register_keras_serializable(package="legal_keras")
class WordDropout(keras.layers.Layer):
    """Replaces random word ids by the unknown-word id during training (Iyyer et al., 2015).

    This teaches a model to handle words that it has never seen, such as new names. Id 0 is padding,
    and is never replaced.

    Args:
        rate: The probability that a word is replaced.
        unknown_id: The id of the unknown word.
        seed: A random seed, which makes the choice of words repeatable.

    Call arguments:
        inputs: Integer ids of any shape.
        mask: A mask, which is passed on unchanged.
        training: Whether to replace words. If false, the inputs are returned as they are.

    Returns:
        Ids with the shape and dtype of `inputs`.

    Example:
        >>> ids = ops.convert_to_tensor([[7, 8, 0]])
        >>> ops.convert_to_numpy(WordDropout(1.0)(ids, training=True)).tolist()
        [[1, 1, 0]]
    """

    def __init__(
        self, rate: float, *, unknown_id: int = 1, seed: int | None = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        if not 0 <= rate <= 1:
            raise ValueError(f"Expected a rate between 0 and 1, got {rate}.")
        self.rate = rate
        self.unknown_id = unknown_id
        self.seed = seed
        self.seed_generator = keras.random.SeedGenerator(seed)
        self.supports_masking = True

    def call(self, inputs: Tensor, mask: Tensor | None = None, training: bool = False) -> Tensor:
        if not training:
            return inputs
        draws = keras.random.uniform(ops.shape(inputs), dtype="float32", seed=self.seed_generator)
        dropped = ops.logical_and(draws < self.rate, ops.not_equal(inputs, 0))
        return ops.where(dropped, ops.cast(self.unknown_id, inputs.dtype), inputs)

    def compute_output_spec(self, inputs: Tensor, **kwargs: Any) -> Tensor:
        return keras.KerasTensor(inputs.shape, inputs.dtype)

    def get_config(self) -> dict[str, Any]:
        names = ("rate", "unknown_id", "seed")
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}
