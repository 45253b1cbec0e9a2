"""Fine-tuning a trained tagger, so that it learns from new documents and keeps what it knew.

Three things protect the starting model. A label that the documents never mark is unknown in them,
so the loss sums over every path that agrees with the marks. A frozen copy of the starting model is
a teacher, whose scores the tuned model is asked to keep. And its weights move at a share of the
learning rate that grows with the amount of text, while the weights of a new label move quickly.

A new label is also trained on background text, which may have any label but a new one.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from keras import ops
from numpy.typing import NDArray

from legal_keras._optimizers import Scales
from legal_keras.data.records import Document, labels_of
from legal_keras.layers import CRF
from legal_keras.models import CRFModel
from legal_keras.ops.forward_backward import IMPOSSIBLE
from legal_keras.ops.packing import Tensor
from legal_keras.tasks.entity_examples import ANY_OLD_TAG
from legal_keras.tasks.fine_tuning import NEW_LABEL_SPEED, rate_share

_TEMPERATURE = 2.0

Flags = NDArray[np.bool_]


def size_of(documents: Sequence[Document]) -> int:
    return sum(len(document.text) for document in documents)


def is_trained(model: CRFModel) -> bool:
    """Transition scores start at zero, and the first step of training moves them."""
    return bool(model.crf.transitions.numpy().any())


def new_tags(model: CRFModel) -> Flags:
    """The tags that `with_labels` added, as copies of `O`, and that have had no training since."""
    transitions = model.crf.transitions.numpy()
    is_copy: Flags = (transitions == transitions[0]).all(axis=1)
    is_copy[0] = False
    return is_copy


def rate_scales(crf: CRF, is_new: Flags, rate_share: float) -> Scales:
    """Speeds up the CRF's weights for new tags, at `rate_share` of the learning rate."""
    by_tag = np.where(is_new, NEW_LABEL_SPEED / rate_share, 1.0)
    by_pair = np.maximum.outer(by_tag, by_tag)
    scales = [(weight, by_pair if weight is crf.transitions else by_tag) for weight in crf.weights]
    return scales if is_new.any() else []


def completed(documents: Sequence[Document], predicted: Sequence[Document]) -> list[Document]:
    """Each document with its own entities, and the predicted ones that overlap none of them."""

    def complete(document: Document, found: Document) -> Document:
        is_marked = np.zeros(len(document.text), bool)
        for entity in document.entities:
            is_marked[entity.start : entity.end] = True
        added = [x for x in found.entities if not is_marked[x.start : x.end].any()]
        return replace(document, entities=sorted(document.entities + added, key=lambda x: x.start))

    return [complete(*pair) for pair in zip(documents, predicted, strict=True)]


@dataclass(frozen=True)
class FineTuning:
    """How a trained model is to learn from some documents.

    Attributes:
        teacher: A copy of the starting model.
        is_new: For each tag, whether the starting model has yet to learn it.
        is_unmarked: For each tag, whether the documents never mark its label. `O` counts as such.
        rate_share: The share of the learning rate at which the starting model's weights move.
    """

    teacher: CRFModel
    is_new: Flags
    is_unmarked: Flags
    rate_share: float

    @classmethod
    def of(
        cls, model: CRFModel, labels: Sequence[str], documents: Sequence[Document], known_size: int
    ) -> Self:
        """`known_size` is the number of characters that the model has learned from."""
        teacher = type(model).from_config(model.get_config())
        teacher.set_weights(model.get_weights())
        is_unmarked = np.r_[True, np.repeat(~np.isin(labels, labels_of(documents)), 2)]
        share = rate_share(size_of(documents), known_size)
        return cls(teacher, new_tags(model), is_unmarked, share)

    def row_losses(self, crf: CRF, inputs: Any, tags: Tensor, outputs: Any) -> Tensor:
        """The loss of each row, `(batch,)`, given the tuned model's CRF and outputs."""
        potentials, mask = outputs["potentials"], outputs["mask"]
        is_outside, is_background = ops.equal(tags, 0), ops.equal(tags, ANY_OLD_TAG)
        is_gold = ops.equal(tags[..., None], ops.arange(crf.num_tags, dtype=tags.dtype))
        agrees = ops.where(is_outside[..., None], self.is_unmarked, is_gold)
        agrees = ops.where(is_background[..., None], ~self.is_new, agrees)
        every_path = crf.chain(potentials, mask).log_partition()
        agreeing_paths = crf.chain(ops.where(agrees, potentials, IMPOSSIBLE), mask).log_partition()

        teacher = self.teacher(inputs, training=False)
        taught = ops.stop_gradient(teacher["potentials"])
        # The marks say nothing of the unmarked labels outside them, so there the teacher always
        # counts in full. On the other labels it counts for less the more marks there are, and not
        # at all at a token where they correct it.
        on_unmarked = _divergence(taught, potentials, self.is_unmarked & ~self.is_new)
        on_all_old = _divergence(taught, potentials, ~self.is_new)
        is_old = ~ops.any(is_gold & self.is_new, axis=-1) & ~is_background
        is_right = ops.take_along_axis(agrees, teacher["tags"][..., None], axis=-1)[..., 0]
        divergence = ops.where(mask & is_outside, self.rate_share * on_unmarked, 0.0)
        divergence += ops.where(mask & is_old & is_right, (1 - self.rate_share) * on_all_old, 0.0)
        divergence += ops.where(mask & is_background, on_unmarked, 0.0)
        return every_path - agreeing_paths + ops.sum(divergence, axis=1)


class Student(CRFModel):
    """A model that shares its layers with the one to be tuned, and has a loss of its own."""

    _row_losses: Callable[..., Tensor]

    def learn_by(self, fine_tuning: FineTuning) -> None:
        self._row_losses = fine_tuning.row_losses  # a method, so Keras does not track the teacher

    def row_losses(self, x: Any, y: Tensor, y_pred: Any) -> Tensor:
        return self._row_losses(self.crf, x, y, y_pred)


def _divergence(taught: Tensor, potentials: Tensor, among: Flags) -> Tensor:
    """Each token's distillation loss over some of the tags (Hinton, Vinyals and Dean, 2015)."""
    target, own = (
        ops.log_softmax(ops.take(scores, np.flatnonzero(among), axis=-1) / _TEMPERATURE)
        for scores in (taught, potentials)
    )
    return _TEMPERATURE**2 * ops.sum(ops.exp(target) * (target - own), axis=-1)
