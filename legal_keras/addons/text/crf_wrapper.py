"""A replacement for `tfa.text.crf_wrapper`."""

import inspect
import threading
from typing import Any, Self

import keras
import numpy as np
from keras import ops

from legal_keras.addons.layers.crf import CRF
from legal_keras.addons.text.crf import crf_log_likelihood
from legal_keras.models.crf_model import refuse_class_weight, row_weights, tag_metrics
from legal_keras.ops.packing import Tensor, full_mask


@keras.saving.register_keras_serializable(package="legal_keras", name="addons.CRFModelWrapper")
class CRFModelWrapper(keras.Model):
    """Adds a `CRF` layer to a model, as `tfa.text.CRFModelWrapper` does.

    Compile it without a loss. It is fitted on integer tags, `(batch, time)`, and predicts tags. A
    CRF scores whole sequences, so a sample weight applies to a whole row. Per-token weights and
    `class_weight` raise a `ValueError`.

    Args:
        base_model: A model that returns features, `(batch, time, d)`. Its Keras mask is used.
        units: The number of tags.
        chain_initializer: The initializer of the transition scores.
        use_boundary: Whether to learn scores for the first and the last tag of a sequence.
        boundary_initializer: The initializer of those boundary scores.
        use_kernel: If false, there is no projection, and the input is used as the potentials.
        **kwargs: Passed to the `CRF` layer.

    Call arguments:
        inputs: The inputs of `base_model`.
        training: Passed to `base_model`.
        mask: Passed to `base_model`.
        return_crf_internal: If true, returns `((potentials, lengths, transitions), tags)` instead
            of only the tags.
    """

    def __init__(
        self,
        base_model: keras.Model,
        units: int,
        chain_initializer: Any = "orthogonal",
        use_boundary: bool = True,
        boundary_initializer: Any = "zeros",
        use_kernel: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__()
        self.crf_layer = CRF(
            units, chain_initializer, use_boundary, boundary_initializer, use_kernel, **kwargs
        )
        self.base_model = base_model
        self._mask_reader = _MaskReader(name="mask_reader")
        self._crf_loss = keras.metrics.Mean(name="crf_loss")
        # `call` returns only the tags, so it stores the potentials and the mask here for the loss.
        self._latest = threading.local()

    def call(
        self,
        inputs: Any,
        training: bool | None = None,
        mask: Tensor = None,
        return_crf_internal: bool = False,
    ) -> Any:
        mask_argument = {} if keras.tree.flatten(mask)[0] is None else {"mask": mask}
        features = self.base_model(inputs, training=training, **mask_argument)
        tags, potentials, lengths, transitions = self.crf_layer(features)
        self._latest.outputs = potentials, self._mask_reader(features)
        return ((potentials, lengths, transitions), tags) if return_crf_internal else tags

    def compile(self, optimizer: Any = "rmsprop", loss: Any = None, **kwargs: Any) -> None:
        """Configures the model for training. `loss` is ignored, as in tensorflow-addons."""
        super().compile(optimizer=optimizer, **tag_metrics(kwargs))

    def compile_from_config(self, config: dict[str, Any]) -> None:
        self.compile(**keras.saving.deserialize_keras_object(config))
        if self.built:
            self.optimizer.build(self.trainable_variables)

    def fit(self, *args: Any, **kwargs: Any) -> Any:
        """Runs `keras.Model.fit`, after checking `sample_weight` and `class_weight`."""
        _check_weights(inspect.signature(super().fit).bind(*args, **kwargs).arguments)
        return super().fit(*args, **kwargs)

    def train_on_batch(self, *args: Any, **kwargs: Any) -> Any:
        """Trains on one batch, after checking `sample_weight` and `class_weight`."""
        _check_weights(inspect.signature(super().train_on_batch).bind(*args, **kwargs).arguments)
        return super().train_on_batch(*args, **kwargs)

    def compute_loss(
        self,
        x: Any = None,
        y: Tensor = None,
        y_pred: Any = None,
        sample_weight: Tensor = None,
        training: bool = True,
    ) -> Tensor:
        """Returns the mean weighted negative log-likelihood, plus any regularisation losses."""
        potentials, mask = self._latest.outputs
        losses = -crf_log_likelihood(potentials, y, mask, self.crf_layer.chain_kernel)[0]
        if sample_weight is not None:
            losses *= ops.cast(row_weights(sample_weight), losses.dtype)
        self._crf_loss.update_state(losses)
        penalties = (ops.sum(ops.cast(penalty, losses.dtype)) for penalty in self.losses)
        return sum(penalties, start=ops.mean(losses))

    def get_config(self) -> dict[str, Any]:
        base_model = keras.saving.serialize_keras_object(self.base_model)
        return {"base_model": base_model, **self.crf_layer.get_config()}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        base_model = keras.saving.deserialize_keras_object(config["base_model"])
        return cls(**{**config, "base_model": base_model})


def _check_weights(arguments: dict[str, Any]) -> None:
    """Rejects unsupported weights before tracing, since an error there breaks the next `fit`."""
    refuse_class_weight(arguments)
    if (sample_weight := arguments.get("sample_weight")) is not None:
        row_weights(np.asarray(sample_weight))


class _MaskReader(keras.layers.Layer):
    """Returns the implicit Keras mask of its input. Keras has no other public way to read it."""

    def call(self, inputs: Tensor, mask: Tensor = None) -> Tensor:
        return full_mask(inputs, mask)

    def compute_mask(self, inputs: Tensor, previous_mask: Tensor = None) -> None:
        return None
