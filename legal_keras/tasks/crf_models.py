"""What the tasks that end in a CRF share: checking the model, adding tags, and distillation."""

from collections.abc import Sequence

import keras
import numpy as np
from keras import ops
from numpy.typing import NDArray

from legal_keras.errors import ModelError
from legal_keras.layers import CRF
from legal_keras.models import CRFModel
from legal_keras.ops.packing import Tensor
from legal_keras.training.optimizers import RateScales
from legal_keras.training.rates import new_label_multipliers

_NEW_TAG_HANDICAP = 4.0
_TEMPERATURE = 2.0

Flags = NDArray[np.bool_]


def crf_of(model: keras.Model, example: str) -> CRF:
    """Returns a model's CRF, or raises a `ModelError` that shows `example` as the right form."""
    if not isinstance(model, CRFModel):
        raise ModelError(f"expected a CRFModel, as in {example}; got {type(model).__name__}")
    try:
        return model.crf
    except ValueError as error:
        raise ModelError(str(error)) from None


def is_trained(model: CRFModel) -> bool:
    """Tells whether a model has had any training: its transition scores start at zero."""
    return bool(model.crf.transitions.numpy().any())


def copy_model(model: CRFModel) -> CRFModel:
    """Returns a copy with weights of its own, which stays as it is while the model is trained."""
    copy: CRFModel = type(model).from_config(model.get_config())
    copy.set_weights(model.get_weights())
    return copy


def with_tags(
    model: CRFModel, copies: Sequence[int], tag_names: Sequence[str] | None = None
) -> CRFModel:
    """Returns the model with a CRF of more tags, which begin with its own. The rest is shared.

    Each new tag starts as a copy of the old tag that `copies` names for it. In a trained model it
    has a lower bias, so that the answers stay the same.
    """
    old = model.crf
    if not old.use_kernel or old not in model.layers:
        raise ModelError(
            "to gain labels, a model must end in a CRF of its own with use_kernel=True"
        )
    sources = np.array([*range(old.num_tags), *copies])
    new = CRF(len(sources), tag_names=tag_names, name=old.name, dtype=old.dtype_policy)
    wider = keras.models.clone_model(model, clone_function=lambda x: new if x is old else x)
    is_old = np.arange(len(sources)) < old.num_tags
    for source, target in zip(old.weights, new.weights, strict=True):
        values = source.numpy()[..., sources]
        target.assign(values[sources] if target is new.transitions else values)
    if is_trained(model):
        new.bias.assign(new.bias.numpy() - _NEW_TAG_HANDICAP * ~is_old)
    return CRFModel(wider.input, wider.output, name=model.name)


def new_tags(model: CRFModel) -> Flags:
    """Marks the tags that `with_tags` added to a trained model, and that are still untrained."""
    transitions = model.crf.transitions.numpy()
    is_equal = (transitions[:, None] == transitions).all(axis=-1)
    is_copy: Flags = np.tril(is_equal, -1).any(axis=1)
    return is_copy


def rate_scales(crf: CRF, is_new: Flags, lr_scale: float) -> RateScales:
    """Returns learning rate multipliers for new tags, in an optimizer scaled by `lr_scale`."""
    by_tag = new_label_multipliers(is_new, lr_scale)
    by_pair = np.maximum.outer(by_tag, by_tag)
    scales = [(weight, by_pair if weight is crf.transitions else by_tag) for weight in crf.weights]
    return scales if is_new.any() else []


def distillation_loss(teacher_scores: Tensor, potentials: Tensor, among: Flags) -> Tensor:
    """Returns each step's distillation loss over some of the tags (Hinton et al., 2015)."""
    target, own = (
        ops.log_softmax(ops.take(scores, np.flatnonzero(among), axis=-1) / _TEMPERATURE)
        for scores in (teacher_scores, potentials)
    )
    return _TEMPERATURE**2 * ops.sum(ops.exp(target) * (target - own), axis=-1)
