"""The linear-chain CRF layer."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from keras import ops
from numpy.typing import ArrayLike, NDArray

from legal_keras.ops import bio
from legal_keras.ops.forward_backward import IMPOSSIBLE
from legal_keras.ops.linear_chain import LinearChain
from legal_keras.ops.packing import Tensor, full_mask, zero_masked

Shape = tuple[int | None, ...]


@keras.saving.register_keras_serializable(package="legal_keras")
class CRF(keras.layers.Layer):
    """A linear-chain conditional random field (Lafferty, McCallum and Pereira, 2001).

    The layer projects its input to one score for each tag (the potentials), and decodes the tags y
    that maximise

        start[y_1] + sum_t potentials[t, y_t] + sum_t transitions[y_t, y_t+1] + end[y_T]

    Masked steps are skipped, wherever they are. To train the layer, make it the last layer of a
    `legal_keras.models.CRFModel`. Under mixed precision, decoding and the likelihood still run in
    float32.

    Args:
        num_tags: The number of tags.
        tag_names: The BIO name of each tag. If given, `I-X` can follow only `B-X` or `I-X`.
        allowed_transitions: Booleans indexed `[from][to]` that say which tag may follow which, for
            schemes other than BIO.
        allowed_starts: Booleans that say which tags may start a sequence.
        allowed_ends: Booleans that say which tags may end a sequence.
        use_kernel: If false, there is no projection, and the input is used as the potentials.

    Call arguments:
        inputs: `(batch, time, d)`.
        mask: `(batch, time)`, false at padding. Defaults to the implicit Keras mask.

    Returns:
        A dict with the decoded `tags`, int32 `(batch, time)` and zero at masked steps; the
        `potentials`, `(batch, time, num_tags)`; and the boolean `mask`.

    Example:
        >>> crf = CRF(3, tag_names=["O", "B-COURT", "I-COURT"], use_kernel=False)
        >>> outputs = crf(np.array([[[0, 1, 5], [0, 0, 5], [5, 0, 0]]], "float32"))
        >>> np.array(outputs["tags"]).tolist()  # I-COURT cannot come first
        [[1, 2, 0]]
        >>> tuple(crf.marginals(outputs["potentials"], outputs["mask"]).shape)
        (1, 3, 3)
    """

    def __init__(
        self,
        num_tags: int,
        *,
        tag_names: Sequence[str] | None = None,
        allowed_transitions: ArrayLike | None = None,
        allowed_starts: ArrayLike | None = None,
        allowed_ends: ArrayLike | None = None,
        use_kernel: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if num_tags < 1:
            raise ValueError(f"Expected num_tags of at least 1, got {num_tags}.")
        self.num_tags = num_tags
        self.tag_names = None if tag_names is None else list(tag_names)
        self.use_kernel = use_kernel
        self.allowed_transitions = _allowed_array(
            "transitions", allowed_transitions, (num_tags, num_tags)
        )
        self.allowed_starts = _allowed_array("starts", allowed_starts, (num_tags,))
        self.allowed_ends = _allowed_array("ends", allowed_ends, (num_tags,))
        if self.tag_names is not None:
            if len(self.tag_names) != num_tags:
                raise ValueError(f"Expected {num_tags} tag_names, got {len(self.tag_names)}.")
            transitions, starts = bio.allowed_transitions(self.tag_names)
            self.allowed_transitions &= transitions
            self.allowed_starts &= starts
        self._check_that_every_length_has_a_path()
        self.supports_masking = True
        self.input_spec = keras.InputSpec(ndim=3, axes={} if use_kernel else {-1: num_tags})

    def build(self, input_shape: Shape) -> None:
        num_tags = self.num_tags
        if self.use_kernel:
            self.kernel = self.add_weight(shape=(input_shape[-1], num_tags), name="kernel")
            self.bias = self.add_weight(shape=(num_tags,), initializer="zeros", name="bias")
        options = {"initializer": "zeros", "autocast": False}
        self.transitions = self.add_weight(
            shape=(num_tags, num_tags), name="transitions", **options
        )
        self.start_scores = self.add_weight(shape=(num_tags,), name="start_scores", **options)
        self.end_scores = self.add_weight(shape=(num_tags,), name="end_scores", **options)

    def call(self, inputs: Tensor, mask: Tensor | None = None) -> dict[str, Tensor]:
        mask = full_mask(inputs, mask)
        potentials = zero_masked(mask, ops.cast(inputs, self.compute_dtype))
        if self.use_kernel:
            potentials = ops.matmul(potentials, self.kernel) + self.bias
        potentials = ops.cast(potentials, self._chain_dtype)
        return {"tags": self.decode(potentials, mask), "potentials": potentials, "mask": mask}

    def log_likelihood(self, potentials: Tensor, tags: Tensor, mask: Tensor = None) -> Tensor:
        """Returns log P(tags) for each row, `(batch,)`.

        Each step that the constraints forbid lowers the result by 10,000.

        Args:
            potentials: The layer's `potentials` output, `(batch, time, num_tags)`.
            tags: Integer `(batch, time)`. The tag -100 means unknown: the probability is summed
                over every tag at that step.
            mask: `(batch, time)`, false at padding. By default no step is masked.

        Raises:
            ValueError: If any other tag is out of range. A compiled function cannot raise it, so
                there the row gets minus infinity.
        """
        return self.chain(potentials, mask).log_likelihood(tags)

    def decode(self, potentials: Tensor, mask: Tensor = None) -> Tensor:
        """Returns the most likely sequence of tags that the constraints allow.

        Args:
            potentials: The layer's `potentials` output, `(batch, time, num_tags)`.
            mask: `(batch, time)`, false at padding. By default no step is masked.

        Returns:
            The tags, int32 `(batch, time)` and zero at masked steps.
        """
        return self.chain(potentials, mask).decode()

    def marginals(self, potentials: Tensor, mask: Tensor = None) -> Tensor:
        """Returns the probability of each tag at each step, given the whole row.

        Args:
            potentials: The layer's `potentials` output, `(batch, time, num_tags)`.
            mask: `(batch, time)`, false at padding. By default no step is masked.

        Returns:
            The probabilities, `(batch, time, num_tags)` and zero at masked steps.
        """
        return self.chain(potentials, mask).marginals()

    def chain(self, potentials: Tensor, mask: Tensor = None) -> LinearChain:
        """Returns the distribution over tag sequences for `potentials`, with the constraints."""
        if not self.built:
            raise ValueError("This CRF has no weights yet: call it on an input first.")

        def constrained(weight: Tensor, allowed: NDArray[np.bool_]) -> Tensor:
            return ops.where(allowed, ops.cast(weight, self._chain_dtype), IMPOSSIBLE)

        return LinearChain(
            potentials,
            constrained(self.transitions, self.allowed_transitions),
            mask,
            constrained(self.start_scores, self.allowed_starts),
            constrained(self.end_scores, self.allowed_ends),
        )

    def compute_mask(self, inputs: Tensor, previous_mask: Tensor = None) -> dict[str, Tensor]:
        return {"tags": previous_mask, "potentials": previous_mask, "mask": None}

    def compute_output_shape(self, input_shape: Shape) -> dict[str, Shape]:
        steps = tuple(input_shape[:2])
        return {"tags": steps, "potentials": (*steps, self.num_tags), "mask": steps}

    def compute_output_spec(self, inputs: Tensor, mask: Tensor = None) -> dict[str, Tensor]:
        shapes = self.compute_output_shape(inputs.shape)
        dtypes = {"tags": "int32", "potentials": self._chain_dtype, "mask": "bool"}
        return {name: keras.KerasTensor(shapes[name], dtypes[name]) for name in shapes}

    def get_config(self) -> dict[str, Any]:
        config = {name: getattr(self, name) for name in ("num_tags", "tag_names", "use_kernel")}
        for name in ("allowed_transitions", "allowed_starts", "allowed_ends"):
            allowed = getattr(self, name)
            config[name] = None if allowed.all() else allowed.tolist()
        return {**super().get_config(), **config}

    @property
    def _chain_dtype(self) -> str:
        return "float64" if self.variable_dtype == "float64" else "float32"

    def _check_that_every_length_has_a_path(self) -> None:
        reachable, seen = self.allowed_starts, set()
        while reachable.tobytes() not in seen:
            seen.add(reachable.tobytes())
            if not (reachable & self.allowed_ends).any():
                raise ValueError(f"The constraints allow no sequence of length {len(seen)}.")
            reachable = reachable @ self.allowed_transitions


def _allowed_array(
    name: str, values: ArrayLike | None, shape: tuple[int, ...]
) -> NDArray[np.bool_]:
    """Converts a constraint to a boolean array of `shape`. None allows everything."""
    allowed = np.ones(shape, bool) if values is None else np.array(values, bool)
    if allowed.shape != shape:
        raise ValueError(f"Expected allowed_{name} of shape {shape}, got {allowed.shape}.")
    return allowed
