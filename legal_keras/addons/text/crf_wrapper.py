"""As `tfa.text.crf_wrapper`."""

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
    """`base_model` and then a `CRF`. Compile it with no loss: it fits on tags, and predicts them.

    The other arguments are the layer's. A CRF scores whole sequences, so a sample weight is for a
    whole row. Weights for single tokens, and `class_weight`, are refused.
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
        # The output is the tags alone, so what the loss needs is left here by the call before it.
        self._latest = threading.local()

    def call(
        self,
        inputs: Any,
        training: bool | None = None,
        mask: Tensor = None,
        return_crf_internal: bool = False,
    ) -> Any:
        given = {} if keras.tree.flatten(mask)[0] is None else {"mask": mask}
        features = self.base_model(inputs, training=training, **given)
        tags, potentials, lengths, transitions = self.crf_layer(features)
        self._latest.outputs = potentials, self._mask_reader(features)
        return ((potentials, lengths, transitions), tags) if return_crf_internal else tags

    def compile(self, optimizer: Any = "rmsprop", loss: Any = None, **kwargs: Any) -> None:
        super().compile(optimizer=optimizer, **tag_metrics(kwargs))  # the original ignores `loss`

    def compile_from_config(self, config: dict[str, Any]) -> None:
        self.compile(**keras.saving.deserialize_keras_object(config))
        if self.built:
            self.optimizer.build(self.trainable_variables)

    def fit(self, *args: Any, **kwargs: Any) -> Any:
        _check_weights(inspect.signature(super().fit).bind(*args, **kwargs).arguments)
        return super().fit(*args, **kwargs)

    def train_on_batch(self, *args: Any, **kwargs: Any) -> Any:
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
    """Refuses before the training step is traced, since an error there breaks the next `fit`."""
    refuse_class_weight(arguments)
    if (sample_weight := arguments.get("sample_weight")) is not None:
        row_weights(np.asarray(sample_weight))


class _MaskReader(keras.layers.Layer):
    """Gives the implicit Keras mask of its input, which has no other public way out."""

    def call(self, inputs: Tensor, mask: Tensor = None) -> Tensor:
        return full_mask(inputs, mask)

    def compute_mask(self, inputs: Tensor, previous_mask: Tensor = None) -> None:
        return None
