"""How a role tagger is trained: its optimizer, and how fine-tuning keeps what it knew."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import keras

from legal_keras.data.sentences import RoleDocument, labels_by_overlap
from legal_keras.models import CRFModel
from legal_keras.tasks.crf_models import Flags, is_trained, new_tags, rate_scales
from legal_keras.tasks.roles.batches import EncodedSentences
from legal_keras.tasks.roles.spec import ROLES
from legal_keras.training.checkpoints import History
from legal_keras.training.loop import FitOptions, train_model
from legal_keras.training.optimizers import RateScales, adam_optimizer
from legal_keras.training.rates import default_rate, fine_tuning_lr_scale, plain_fit_lr_scale

_WEIGHT_DECAY = 0.05


class FineTuning(NamedTuple):
    """How a trained model is to learn from some documents.

    Attributes:
        is_new: For each label, whether the starting model has yet to learn it.
        lr_scale: The factor on the learning rate of the starting model's weights.
    """

    is_new: Flags
    lr_scale: float

    @classmethod
    def plan(cls, model: CRFModel, new_size: int, known_size: int) -> Self:
        """Plans the fine-tuning of a model that has learned from `known_size` sentences."""
        return cls(new_tags(model), fine_tuning_lr_scale(new_size, known_size))


def train_role_model(
    model: CRFModel,
    train: EncodedSentences,
    options: FitOptions,
    *,
    dev_score: Callable[[], float],
    fine_tuning: FineTuning | None,
    augment: bool,
    identity: object,
) -> History:
    """Trains a model. `RoleTagger.fit` and `training.loop.train_model` describe the arguments."""
    peak = options.peak_learning_rate(is_trained=bool(fine_tuning), has_backbone=False)
    lr_scale = fine_tuning.lr_scale if fine_tuning else 1.0

    def compile_model(replica: keras.Model, steps_per_epoch: int) -> None:
        steps = options.epochs * steps_per_epoch
        rate = options.schedule(lr_scale * peak, steps, final_fraction=0.01)
        _compile(replica, rate, rate_scales(replica.crf, *fine_tuning) if fine_tuning else ())

    return train_model(
        model,
        options,
        compile_model=compile_model,
        batches_for=lambda epoch: train.batches(
            shuffle=True, augment=augment, seed=options.epoch_seed(epoch)
        ),
        dev_score=dev_score,
        metric=ROLES.metric,
        identity=(identity, augment, lr_scale),
    )


def compile_for_plain_fit(model: CRFModel) -> None:
    """Compiles the model with a constant learning rate, for the user's own `model.fit`."""
    has_training = is_trained(model)
    lr_scale = plain_fit_lr_scale(is_trained=has_training)
    rate = lr_scale * default_rate(is_trained=has_training, has_backbone=False)
    _compile(model, rate, rate_scales(model.crf, new_tags(model), lr_scale) if has_training else ())


def with_predictions(document: RoleDocument, predicted: RoleDocument) -> RoleDocument:
    """Returns a document with its own sentences, and the predicted ones that overlap none."""
    marked = labels_by_overlap([(x.start, x.end) for x in predicted.sentences], document.sentences)
    added = [x for x, label in zip(predicted.sentences, marked, strict=True) if label is None]
    return replace(document, sentences=sorted(document.sentences + added, key=lambda x: x.start))


def count_sentences(documents: Sequence[RoleDocument]) -> int:
    """Returns the number of labelled sentences in the documents."""
    return sum(len(document.sentences) for document in documents)


def _compile(model: CRFModel, learning_rate: object, scales: RateScales) -> None:
    model.compile(
        adam_optimizer(
            learning_rate,
            backbone=None,
            backbone_learning_rate=None,
            scales=scales,
            weight_decay=_WEIGHT_DECAY,
        )
    )
