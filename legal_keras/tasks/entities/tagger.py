"""`EntityTagger`, the class that users hold."""

import logging
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import keras
import tensorflow as tf

from legal_keras.backbones.backbone import Backbone
from legal_keras.backbones.feature_cache import FeatureCache
from legal_keras.data.files import PathLike
from legal_keras.data.records import Document, filter_entities, labels_of, validate_documents
from legal_keras.errors import InputError
from legal_keras.models import CRFModel
from legal_keras.saving.folder import SavedFolder, read_folder, write_folder
from legal_keras.tasks.crf_models import is_trained, with_tags
from legal_keras.tasks.custom_models import warn_unless_reloadable
from legal_keras.tasks.entities import lora
from legal_keras.tasks.entities.base import BaseTagger
from legal_keras.tasks.entities.batches import EncodedDocuments
from legal_keras.tasks.entities.fine_tuning import (
    FineTuning,
    count_characters,
    with_predictions,
)
from legal_keras.tasks.entities.graph import Pipeline
from legal_keras.tasks.entities.networks import check_crf, check_custom_model
from legal_keras.tasks.entities.spec import ENTITIES
from legal_keras.tasks.entities.training import BACKBONE_RATE, compile_for_plain_fit, train_tagger
from legal_keras.text.features import Featurizer
from legal_keras.text.spans import Spans, tag_names
from legal_keras.training.checkpoints import History
from legal_keras.training.loop import FitOptions

logger = logging.getLogger(__name__)

_USUAL_TRAINING_SIZE = 1_000_000  # characters, for a tagger that has no record of its own


class EntityTagger(BaseTagger):
    """Finds labelled spans in text. Get one from `create` or `legal_keras.load`.

    Attributes:
        model: The `CRFModel`, compiled. It takes the batches that `dataset` gives. With a frozen
            backbone it is the head alone, and with adapters it also has the layers that they adapt.
        labels: The entity types.
        vocabulary: The words that the model knows.
    """

    def __init__(
        self,
        model: CRFModel,
        labels: Sequence[str],
        vocabulary: Sequence[str],
        backbone: Backbone | None = None,
    ) -> None:
        check_crf(model, labels)
        super().__init__(labels)
        self.model = model
        self.vocabulary = list(vocabulary)
        self._featurizer, self._backbone = Featurizer(self.vocabulary), backbone
        self._training_size = _USUAL_TRAINING_SIZE
        if not model.compiled:
            compile_for_plain_fit(self._pipeline)

    @classmethod
    def create(
        cls,
        architecture: str | Callable[..., CRFModel],
        documents: Iterable[Document],
        **options: Any,
    ) -> Self:
        """Returns an untrained tagger, whose labels and vocabulary come from `documents`.

        Args:
            architecture: A name that `legal-keras models` lists, such as "compact" or
                "roberta-bilstm". Or your own function `build(vocabulary_size, tag_names)`, which
                returns a `CRFModel` whose inputs are among "words", "affixes", "shapes" and "gaps".
            documents: The training data.
            **options: The keyword arguments of the model's function, such as `models.compact`.
                Also `vectors`, a mapping from words to pretrained vectors. The architectures on a
                backbone also take `backbone`, the hub name or folder of any BERT, RoBERTa or
                ALBERT; `layers`, the ones to read, counted from 1; `frozen`, to train only the
                head; `lora_rank`, to train the head and adapters of that rank; `lora_layers`, how
                many of the top layers get those, by default half; and `word_features=False`, to
                read nothing but the backbone.
        """
        spec, documents = cls._architecture(architecture), validate_documents(documents)
        if not (labels := labels_of(documents)):
            raise InputError("the training documents have no entities")
        model, vocabulary, backbone = spec.build(documents, labels, **options)
        tagger = cls(model, labels, vocabulary, backbone)
        tagger._training_size = count_characters(documents)
        if spec.needs_checks:
            check_custom_model(model, vocabulary)
            warn_unless_reloadable(model)
        return tagger

    @property
    def tag_names(self) -> list[str]:
        """The BIO name of each of the model's tags, as `metrics.EntityF1` takes them."""
        return tag_names(self.labels)

    def dataset(
        self,
        documents: Iterable[Document],
        *,
        training: bool = False,
        batch_size: int | None = None,
        seed: int | None = None,
        cache: PathLike | None = None,
    ) -> tf.data.Dataset:
        """Returns batches of (features, tags) for `model.fit` and `model.evaluate`.

        A row is one window of a document, and a batch holds rows of a similar length.

        Args:
            documents: Labelled documents.
            training: Whether to shuffle, anew in each epoch. A trained tagger then also fills in
                the labels that `documents` never mark, so that it does not unlearn them.
            batch_size: The rows in a batch. By default a batch holds up to 2,048 tokens, or 1,024
                subwords with adapters, or 4 rows when a backbone is fine-tuned.
            seed: Makes the shuffling repeatable.
            cache: The folder for a frozen backbone's outputs, which are computed now unless they
                are there. The default is a temporary folder.
        """
        documents = validate_documents(documents)
        unmarked = set(self.labels) - set(labels_of(documents))
        if training and unmarked and is_trained(self.model):
            documents = with_predictions(
                documents, filter_entities(self.predict(documents), unmarked)
            )
        encoded = EncodedDocuments(documents, self._pipeline, self.labels, self._cache(cache))
        encoded.warn_of_misaligned_spans()
        return encoded.batches(shuffle=training, batch_size=batch_size, seed=seed).to_dataset()

    def add_labels(self, labels: Iterable[str]) -> None:
        """Adds the labels that are new, and keeps what the model knows. `model` is replaced."""
        if new := sorted(set(labels) - set(self.labels)):
            copies = [0] * 2 * len(new)  # the B- and I- tags start as `O`
            names = tag_names(self.labels + new)
            if self._pipeline.has_adapters:
                head = with_tags(lora.head_of(self.model), copies, names)
                self.model = lora.with_head(self.model, head)
            else:
                self.model = with_tags(self.model, copies, names)
            self.labels = self.labels + new
            compile_for_plain_fit(self._pipeline)

    def fit(
        self,
        train: Iterable[Document],
        dev: Iterable[Document],
        *,
        epochs: int = ENTITIES.epochs,
        learning_rate: float | None = None,
        backbone_learning_rate: float = BACKBONE_RATE,
        augment: bool = True,
        callbacks: Sequence[keras.callbacks.Callback] | None = None,
        checkpoint: PathLike | None = None,
        cache: PathLike | None = None,
        distribution: keras.distribution.DataParallel | None = None,
        seed: int = 0,
        verbose: int = 1,
    ) -> History:
        """Trains as `legal-keras train` does, and keeps the epoch with the best F1 on `dev`.

        It adds any new labels, and trains with AdamW. For an optimizer of your own, call
        `model.fit` on `dataset`.

        A tagger that is already trained is fine-tuned, and keeps what it knew. A label that `train`
        never marks is unknown there, not absent. Its existing weights get a reduced learning rate,
        which grows with the size of `train`, and the weights of a new label get a high one.

        Args:
            train: The documents to learn from.
            dev: The documents that choose the epoch.
            epochs: The number of passes over `train`.
            learning_rate: The peak of a cosine schedule with a warm-up. By default it is 0.003, or
                0.001 for fine-tuning, for the head on a backbone, and for adapters.
            backbone_learning_rate: The same for a backbone that is fine-tuned as a whole.
            augment: Whether each epoch sees `data.augment(train)`. With frozen layers, the epochs
                alternate between one such copy and `train`, so that those layers run only twice.
            callbacks: Keras callbacks. Each epoch's logs have `loss` and `dev_f1`. With a
                `LearningRateScheduler` or `ReduceLROnPlateau`, there is no cosine schedule.
            checkpoint: A file for the run's state, written after each epoch and every five minutes.
                The same call resumes from it.
            cache: As for `dataset`.
            distribution: On JAX, shares each batch among its devices. Each process calls `fit`.
            seed: The seed for augmentation and shuffling.
            verbose: 1 shows Keras' progress bar, and 0 does not. Each epoch is logged at INFO.

        Returns:
            A dict for each epoch, with its `epoch`, `loss` and `dev_f1`. The F1 is over the labels
            that `train` or `dev` marks.
        """
        options = FitOptions(
            epochs=epochs,
            learning_rate=learning_rate,
            callbacks=callbacks,
            checkpoint=checkpoint,
            distribution=distribution,
            seed=seed,
            verbose=verbose,
        )
        train, dev = validate_documents(train), validate_documents(dev)
        if not labels_of(dev):
            raise InputError("the dev documents have no entities, so they cannot choose an epoch")
        self._check_dev_labels(labels_of(dev), added=labels_of(train))
        self.add_labels(labels_of(train))
        fine_tuning = self._plan_once(options.checkpoint, lambda: self._plan_fine_tuning(train))
        try:
            history = train_tagger(
                self._pipeline,
                self.labels,
                train,
                dev,
                options,
                predict=self.predict,
                fine_tuning=fine_tuning,
                cache=self._cache(cache),
                backbone_rate=backbone_learning_rate,
                augment=augment,
            )
        finally:
            compile_for_plain_fit(self._pipeline)  # at the learning rate of a trained model
        self._training_size = count_characters(train) + (self._training_size if fine_tuning else 0)
        return history

    def save(self, folder: PathLike, *, half_precision: bool = False) -> None:
        """Writes all but the optimizer to a folder. `half_precision` rounds the weights.

        A frozen backbone is stored by its hub name and revision, or by its folder's path. So is
        one with adapters, whose own weights are stored beside the head.
        """
        details = {"backbone": self._backbone.to_details()} if self._backbone else {}
        contents = SavedFolder(
            self.name, self.labels, self.vocabulary, self.model, details, self._training_size
        )
        if self._backbone and self._pipeline.has_adapters:
            parts = lora.split(self.model, self._backbone, half_precision=half_precision)
            details |= {"adapters": parts.settings}
            contents = contents._replace(model=parts.head, details=details, arrays=parts.weights)
        write_folder(folder, contents, half_precision=half_precision)

    @classmethod
    def _from_folder(cls, folder: Path) -> Self:
        saved = read_folder(folder)
        details = saved.details
        backbone = Backbone.from_details(details["backbone"], folder) if details else None
        if saved.model.crf.tag_names != tag_names(saved.labels):
            raise ValueError("The manifest's labels are not the model's.")
        model = saved.model
        if backbone and "adapters" in details:
            model = lora.join(lora.Parts(model, details["adapters"], saved.arrays), backbone)
        tagger = cls(model, saved.labels, saved.vocabulary, backbone)
        tagger._training_size = saved.training_size or _USUAL_TRAINING_SIZE
        return tagger

    @property
    def _pipeline(self) -> Pipeline:
        return Pipeline(self.model, self._featurizer, self._backbone)

    def _merged(self) -> Self:
        if not self._pipeline.has_adapters:
            return self
        return type(self)(lora.merged(self.model), self.labels, self.vocabulary, self._backbone)

    def _pipelines(self) -> Sequence[Pipeline]:
        return [self._pipeline]

    def _combine_spans(self, found: Mapping[Pipeline, Spans]) -> Spans:
        return found[self._pipeline]

    def _cache(self, folder: PathLike | None) -> FeatureCache | None:
        """Returns a cache of the backbone's outputs, or None unless there is a frozen one."""
        if not (self._backbone and (layers := self._pipeline.frozen_layers)):
            return None
        return FeatureCache(folder or self._scratch, self._backbone, layers)

    @cached_property
    def _scratch(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="legal-keras-")

    def _plan_fine_tuning(self, train: Sequence[Document]) -> FineTuning | None:
        if not is_trained(self.model):
            return None
        if unmarked := sorted(set(self.labels) - set(labels_of(train))):
            logger.info("Never marked, and so taken as unknown: %s", ", ".join(unmarked))
        return FineTuning.plan(self.model, self.labels, train, self._training_size)
