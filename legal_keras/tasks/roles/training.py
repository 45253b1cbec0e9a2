"""How a role tagger is trained: its optimizer, and how fine-tuning keeps what it knew."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Self

import keras
import numpy as np
from keras import ops

from legal_keras.data.sentences import RoleDocument, labels_by_overlap
from legal_keras.layers import CRF
from legal_keras.models import CRFModel
from legal_keras.ops.packing import Tensor
from legal_keras.tasks.crf_models import (
    Flags,
    copy_model,
    distillation_loss,
    is_trained,
    new_tags,
    rate_scales,
)
from legal_keras.tasks.roles.batches import UNKNOWN_TAG, EncodedSentences
from legal_keras.tasks.roles.spec import ROLES
from legal_keras.training.checkpoints import History
from legal_keras.training.loop import FitOptions, train_model
from legal_keras.training.optimizers import RateScales, adam_optimizer
from legal_keras.training.rates import default_rate, fine_tuning_lr_scale, plain_fit_lr_scale

_WEIGHT_DECAY = 0.05
# How much the sentences that a model has learned from count beside new ones. A new role needs new
# sentence features, so the learning rate must not fall as far as it does for entities.
_KNOWN_SHARE = 0.01


class FineTuning(NamedTuple):
    """How a trained model is to learn from some documents.

    Attributes:
        teacher: A copy of the starting model.
        is_new: For each label, whether the starting model has yet to learn it.
        lr_scale: The factor on the learning rate of the starting model's weights.
    """

    teacher: CRFModel
    is_new: Flags
    lr_scale: float

    @classmethod
    def plan(cls, model: CRFModel, new_size: int, known_size: int) -> Self:
        """Plans the fine-tuning of a model that has learned from `known_size` sentences."""
        lr_scale = fine_tuning_lr_scale(new_size, int(_KNOWN_SHARE * known_size))
        return cls(copy_model(model), new_tags(model), lr_scale)

    def row_losses(self, crf: CRF, inputs: Any, tags: Tensor, outputs: Any) -> Tensor:
        """Returns the loss of each row. At an unlabelled sentence, the teacher is the target."""
        potentials, mask = outputs["potentials"], outputs["mask"]
        teacher_scores = ops.stop_gradient(self.teacher(inputs, training=False)["potentials"])
        divergence = distillation_loss(teacher_scores, potentials, np.ones(crf.num_tags, bool))
        divergence = ops.where(mask & ops.equal(tags, UNKNOWN_TAG), divergence, 0.0)
        return ops.sum(divergence, axis=1) - crf.log_likelihood(potentials, tags, mask)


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
        scales: RateScales = ()
        if fine_tuning:
            replica.row_losses = partial(fine_tuning.row_losses, replica.crf)
            scales = rate_scales(replica.crf, fine_tuning.is_new, lr_scale)
        _compile(replica, rate, scales)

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


def nearest_labels(
    documents: Sequence[RoleDocument], predicted: Sequence[RoleDocument], *, default: str
) -> dict[str, str]:
    """Maps each of the documents' labels to the one that is most often predicted in its place."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for document, found in zip(documents, predicted, strict=True):
        answers = labels_by_overlap([(x.start, x.end) for x in document.sentences], found.sentences)
        for sentence, answer in zip(document.sentences, answers, strict=True):
            counts[sentence.label][answer or default] += 1
    return {label: answers.most_common(1)[0][0] for label, answers in counts.items()}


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
