"""How a charge model is trained: its network by Keras, and its SVMs by scikit-learn."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import keras
import numpy as np

from legal_keras.callbacks import AdamToSGD, RefreshBatchNormalization
from legal_keras.callbacks.batch_normalization import trainable_normalizations
from legal_keras.data.cases import Case
from legal_keras.tasks.charges.batches import EncodedCases, multi_hot
from legal_keras.tasks.charges.encoder import Encoder
from legal_keras.tasks.charges.networks import has_backbone, is_svm_alone, logits_layer, svm_layer
from legal_keras.tasks.charges.recipe import Recipe, epochs_before_finish
from legal_keras.tasks.charges.spec import CHARGES
from legal_keras.training.checkpoints import History
from legal_keras.training.datasets import Batches
from legal_keras.training.loop import FitOptions, train_model
from legal_keras.training.optimizers import RateScales
from legal_keras.training.rates import (
    default_rate,
    fine_tuning_lr_scale,
    new_label_multipliers,
    plain_fit_lr_scale,
)

_BACKBONE_RATE = 2e-5
_SVM_SHARE_IN_TRAINING = 0.85
_JOINED_SHARE = 0.1


class StartingPoint(NamedTuple):
    """What a model knows before a run. An untrained one has the defaults."""

    known_size: int = 0  # the number of cases that it has learned from
    new_labels: frozenset[str] = frozenset()  # those of the run's labels that it has yet to learn


@dataclass(frozen=True)
class TrainingRun:
    """One call of `ChargePredictor.fit`, which describes most of the fields."""

    model: keras.Model
    encoder: Encoder
    labels: Sequence[str]
    recipe: Recipe
    start: StartingPoint
    train: Sequence[Case]
    options: FitOptions
    augment: bool
    max_tokens: int

    def run(
        self, encoded: EncodedCases, dev_accuracy: Callable[[], float], identity: object
    ) -> History:
        """Trains whichever of a network and SVMs the model has, and returns the history."""
        new_labels = self.start.new_labels
        lr_scale = fine_tuning_lr_scale(len(self.train), self.start.known_size)
        if is_svm_alone(self.model):
            is_new = np.isin(self.labels, list(new_labels))
            self._fit_svms(self.labels, shares=np.where(is_new, 1.0, lr_scale**2))
            return [{"epoch": 1, CHARGES.metric: dev_accuracy()}]

        # Without SVMs for the new labels, the network would have to outweigh those of the older
        # ones. But an SVM is too sure of its own training cases, and would leave the network
        # nothing to learn from them, so it has only a share of its weight until training ends.
        needs_svms = new_labels and svm_layer(self.model) is not None
        if needs_svms:
            self._fit_svms(new_labels, shares=_SVM_SHARE_IN_TRAINING)
        if new_labels:  # their loss dwarfs the rest, and would drag the shared weights along
            lr_scale **= 2
        history = self._train_network(encoded, dev_accuracy, lr_scale, identity)
        if needs_svms:
            self._fit_svms(new_labels, shares=1.0)
        return history

    def _train_network(
        self,
        encoded: EncodedCases,
        dev_accuracy: Callable[[], float],
        lr_scale: float,
        identity: object,
    ) -> History:
        model, options = self.model, self.options
        has_several = any(len(case.charges) > 1 for case in self.train)
        joined = _JOINED_SHARE if self.augment and has_several else 0.0

        def batches_for(epoch: int) -> Batches:
            seed = options.epoch_seed(epoch)
            return encoded.shuffled(max_tokens=self.max_tokens, joined=joined, seed=seed)

        # When the data has only some of its labels, a trained model keeps its batch statistics. The
        # capsules of a few charges vary so little that any other charge would get a huge logit.
        normalizations = trainable_normalizations(model)
        has_statistics = any(layer.moving_mean.numpy().any() for layer in normalizations)
        freezes_statistics = has_statistics and not encoded.has_all_labels
        refresher = None
        if normalizations and not freezes_statistics:
            refresher = RefreshBatchNormalization(batches_for(0).generate())
            refresher.set_model(model)  # not on the replica, which may be spread over processes

        def dev_score() -> float:
            if refresher:
                refresher.refresh()
            return dev_accuracy()

        decay_epochs, switch = self._plan_finish()
        peak = options.peak_learning_rate(
            is_trained=self.start.known_size > 0, has_backbone=has_backbone(model)
        )

        def compile_model(replica: keras.Model, steps_per_epoch: int) -> None:
            for layer in trainable_normalizations(replica) if freezes_statistics else ():
                layer.trainable = False
                for weight in (layer.gamma, layer.beta):
                    if weight is not None:
                        weight.trainable = True
            steps = max(decay_epochs, 1) * steps_per_epoch
            peaks = (lr_scale * peak, lr_scale * _BACKBONE_RATE)
            rates = (options.schedule(x, steps, final_fraction=0.1) for x in peaks)
            scales = _rate_scales(replica, self.labels, self.start.new_labels, lr_scale)
            self.recipe.compile(replica, *rates, scales=scales)

        try:
            return train_model(
                model,
                options,
                compile_model=compile_model,
                batches_for=batches_for,
                dev_score=dev_score,
                metric=CHARGES.metric,
                identity=(identity, self.train, self.recipe, lr_scale, joined, self.max_tokens),
                callbacks=switch,
            )
        finally:
            for layer in normalizations if freezes_statistics else ():
                layer.trainable = True

    def _plan_finish(self) -> tuple[int, list[AdamToSGD]]:
        """Returns the epochs before the finish, and the recipe's switch unless the user has one."""
        epochs = self.options.epochs
        for callback in self.options.callbacks:
            if isinstance(callback, AdamToSGD):
                return min(callback.switch_epoch, epochs), []
        start = epochs_before_finish(epochs)
        has_switch = self.recipe.optimizer == "adam-sgd" and start < epochs
        return start, [AdamToSGD(start)] if has_switch else []

    def _fit_svms(self, labels: Collection[str], *, shares: Any) -> None:
        """Fits an SVM for each of `labels`, using the model's existing n-grams or words."""
        from legal_keras.tasks.charges import svms  # scikit-learn is slow to import

        linear = svm_layer(self.model)
        assert linear is not None
        terms = "ngrams" if "ngrams" in self.model.input else "tokens"
        rows = [row[terms] for row in self.encoder.encode([case.fact for case in self.train])]
        truth = multi_hot(self.train, self.labels) & np.isin(self.labels, list(labels))
        svms.fit_svms(
            linear, rows, truth, scale=svms.AS_LOGITS, help_rare=terms == "ngrams", shares=shares
        )


def compile_for_plain_fit(
    model: keras.Model,
    recipe: Recipe,
    labels: Sequence[str],
    new_labels: Collection[str],
    *,
    is_trained: bool,
) -> None:
    """Compiles the model with constant learning rates, for the user's own `model.fit`."""
    rate = default_rate(is_trained=is_trained, has_backbone=has_backbone(model))
    lr_scale = plain_fit_lr_scale(is_trained=is_trained)
    scales = _rate_scales(model, labels, new_labels, lr_scale)
    recipe.compile(model, lr_scale * rate, lr_scale * _BACKBONE_RATE, scales=scales)


def _rate_scales(
    model: keras.Model, labels: Sequence[str], new_labels: Collection[str], lr_scale: float
) -> RateScales:
    """Returns learning rate multipliers for new labels, in an optimizer scaled by `lr_scale`."""
    if not new_labels or (last := logits_layer(model)) is None:
        return []
    by_label = new_label_multipliers(np.isin(labels, list(new_labels)), lr_scale)
    return [(weight, by_label) for weight in last.weights]
