"""Fine-tuning a trained tagger, so that it learns from new documents and keeps what it knew.

Three things protect the starting model. A label that the documents never mark is unknown in them,
so the loss sums over every path that agrees with the marks. A frozen copy of the starting model is
a teacher, whose scores the tuned model is asked to keep. And its weights have a reduced
learning rate, which grows with the amount of text, while those of a new label have a high one.

A new label is also trained on background text, which may have any label but a new one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, Self

import numpy as np
from keras import ops

from legal_keras.data.records import Document, labels_of
from legal_keras.layers import CRF
from legal_keras.models import CRFModel
from legal_keras.ops.forward_backward import IMPOSSIBLE
from legal_keras.ops.packing import Tensor
from legal_keras.tasks.crf_models import Flags, copy_model, distillation_loss, new_tags
from legal_keras.tasks.entities.batches import ANY_OLD_TAG
from legal_keras.training.rates import fine_tuning_lr_scale


def count_characters(documents: Sequence[Document]) -> int:
    """Returns the number of characters in the documents."""
    return sum(len(document.text) for document in documents)


def with_predictions(
    documents: Sequence[Document], predicted: Sequence[Document]
) -> list[Document]:
    """Returns each document with its own entities, and the predicted ones that overlap none."""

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
        lr_scale: The factor on the learning rate of the starting model's weights.
    """

    teacher: CRFModel
    is_new: Flags
    is_unmarked: Flags
    lr_scale: float

    @classmethod
    def plan(
        cls, model: CRFModel, labels: Sequence[str], documents: Sequence[Document], known_size: int
    ) -> Self:
        """Plans the fine-tuning of a model that has learned from `known_size` characters."""
        is_unmarked = np.r_[True, np.repeat(~np.isin(labels, labels_of(documents)), 2)]
        lr_scale = fine_tuning_lr_scale(count_characters(documents), known_size)
        return cls(copy_model(model), new_tags(model), is_unmarked, lr_scale)

    def new_labels(self, labels: Sequence[str]) -> set[str]:
        """Returns those of the model's labels that it has yet to learn."""
        return set(compress(labels, self.is_new[1::2]))  # the B- tag of each

    def row_losses(self, crf: CRF, inputs: Any, tags: Tensor, outputs: Any) -> Tensor:
        """Returns the loss of each row, `(batch,)`, given the tuned model's CRF and outputs."""
        potentials, mask = outputs["potentials"], outputs["mask"]
        is_outside, is_background = ops.equal(tags, 0), ops.equal(tags, ANY_OLD_TAG)
        is_gold = ops.equal(tags[..., None], ops.arange(crf.num_tags, dtype=tags.dtype))
        agrees = ops.where(is_outside[..., None], self.is_unmarked, is_gold)
        agrees = ops.where(is_background[..., None], ~self.is_new, agrees)
        every_path = crf.chain(potentials, mask).log_partition()
        agreeing_paths = crf.chain(ops.where(agrees, potentials, IMPOSSIBLE), mask).log_partition()

        teacher = self.teacher(inputs, training=False)
        teacher_scores = ops.stop_gradient(teacher["potentials"])
        # The marks say nothing of the unmarked labels outside them, so there the teacher always
        # counts in full. On the other labels it counts for less the more marks there are, and not
        # at all at a token where they correct it.
        on_unmarked = distillation_loss(teacher_scores, potentials, self.is_unmarked & ~self.is_new)
        on_all_old = distillation_loss(teacher_scores, potentials, ~self.is_new)
        is_old = ~ops.any(is_gold & self.is_new, axis=-1) & ~is_background
        is_right = ops.take_along_axis(agrees, teacher["tags"][..., None], axis=-1)[..., 0]
        divergence = ops.where(mask & is_outside, self.lr_scale * on_unmarked, 0.0)
        divergence += ops.where(mask & is_old & is_right, (1 - self.lr_scale) * on_all_old, 0.0)
        divergence += ops.where(mask & is_background, on_unmarked, 0.0)
        return every_path - agreeing_paths + ops.sum(divergence, axis=1)
