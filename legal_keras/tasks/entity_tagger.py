"""The entity task."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self

import keras
import tensorflow as tf

from legal_keras import data
from legal_keras.data.files import PathLike
from legal_keras.data.manifest import ENTITIES
from legal_keras.data.records import Document, all_checked, labels_of
from legal_keras.data.signature import answers, as_documents
from legal_keras.errors import InputError, ModelError
from legal_keras.evaluation import EntityReport, score_entities
from legal_keras.models import CRFModel
from legal_keras.tasks import entity_models, storage, training
from legal_keras.tasks.entity_examples import Examples
from legal_keras.tasks.entity_graph import entity_graph
from legal_keras.tasks.task import Task
from legal_keras.text.features import Featurizer
from legal_keras.text.spans import tag_names

ARCHITECTURES = {"compact": entity_models.build_compact}

_LEARNING_RATE = 3e-3


class EntityTagger(Task):
    """Finds labelled spans in text. Get one from `create` or `legal_keras.load`.

    Attributes:
        model: The `CRFModel`, compiled. It takes the batches that `dataset` gives.
        labels: The entity types.
        vocabulary: The words that the model knows.
    """

    name = ENTITIES
    _warm_up_text = "Held under Section 302 of the Indian Penal Code by the High Court of Delhi.\n"

    def __init__(self, model: CRFModel, labels: Sequence[str], vocabulary: Sequence[str]) -> None:
        if not isinstance(model, CRFModel):
            raise TypeError(f"Expected a CRFModel, got {type(model).__name__}.")
        if model.crf.tag_names != tag_names(labels):
            raise ValueError(
                f"Expected a CRF with the tag_names {tag_names(labels)}, got {model.crf.tag_names}."
            )
        super().__init__(model, labels)
        self.vocabulary = list(vocabulary)
        self._featurizer = Featurizer(self.vocabulary)
        if not model.compiled:
            self._compile()

    @classmethod
    def create(cls, architecture: str, documents: Iterable[Document], **options: Any) -> Self:
        """An untrained tagger, whose labels and vocabulary come from `documents`.

        Args:
            architecture: "compact".
            documents: The training data.
            **options: `vectors`, a mapping from words to pretrained vectors such as
                `data.read_vectors` gives, and the keyword arguments of `models.compact`.
        """
        if architecture not in ARCHITECTURES:
            raise ModelError(f"{architecture}: no such architecture; use one of {[*ARCHITECTURES]}")
        documents = all_checked(documents)
        labels = labels_of(documents)
        if not labels:
            raise InputError("the training documents have no entities")
        texts = [document.text for document in documents]
        model, vocabulary = ARCHITECTURES[architecture](texts, labels, **options)
        return cls(model, labels, vocabulary)

    @property
    def tag_names(self) -> list[str]:
        """The BIO name of each of the model's tags, as `metrics.EntityF1` takes them."""
        return tag_names(self.labels)

    def predict(self, texts: Iterable[str | Document]) -> list[Document]:
        """Each text with its entities. A `Document` keeps its id."""
        return answers(as_documents(texts), self._run)

    def evaluate(self, documents: Iterable[Document]) -> EntityReport:
        """Strict precision, recall and F1 against the entities of `documents`."""
        gold = all_checked(documents)
        return score_entities(gold, self.predict(gold))

    def dataset(
        self,
        documents: Iterable[Document],
        *,
        training: bool = False,
        batch_size: int | None = None,
        seed: int | None = None,
    ) -> tf.data.Dataset:
        """Batches of (features, tags) for `model.fit` and `model.evaluate`.

        A row is one window of a document, and a batch holds rows of like length.

        Args:
            documents: Labelled documents.
            training: Whether to shuffle, anew in each epoch.
            batch_size: Rows in a batch. By default a batch holds up to 2,048 tokens.
            seed: Makes the shuffling repeatable.
        """
        examples = Examples(all_checked(documents), self._featurizer, self.labels)
        examples.warn_of_misaligned_spans()
        return examples.dataset(shuffle=training, batch_size=batch_size, seed=seed)

    def add_labels(self, labels: Iterable[str]) -> None:
        """Adds the labels that are new, and keeps what the model knows. `model` is replaced."""
        if new := sorted(set(labels) - set(self.labels)):
            self.labels = self.labels + new
            self.model = entity_models.with_labels(self.model, self.labels)
            self._compile()

    def fit(
        self,
        train: Iterable[Document],
        dev: Iterable[Document],
        *,
        epochs: int = 20,
        learning_rate: float = _LEARNING_RATE,
        augment: bool = True,
        checkpoint: PathLike | None = None,
        seed: int = 0,
        verbose: int = 1,
    ) -> training.History:
        """Trains as `legal-keras train` does, and keeps the epoch with the best F1 on `dev`.

        It adds any new labels and compiles the model afresh. For an optimizer or callbacks of
        your own, call `model.fit` on `dataset`.

        Args:
            train: The documents to learn from.
            dev: The documents that choose the epoch.
            epochs: Passes over `train`.
            learning_rate: The peak of a cosine schedule with a warm-up.
            augment: Whether each epoch sees `data.augment(train)`.
            checkpoint: A file for the state after each epoch. The same call goes on from it.
            seed: For augmentation and shuffling.
            verbose: 1 for Keras' progress bar, 0 for none. Epochs are logged at INFO.

        Returns:
            The `epoch`, `loss` and `dev_f1` of each epoch.
        """
        if epochs < 1:
            raise ValueError(f"Expected at least 1 epoch, got {epochs}.")
        train, dev = all_checked(train), all_checked(dev)
        if not labels_of(dev):
            raise InputError("the dev documents have no entities, so they cannot choose an epoch")
        self.add_labels(labels_of(train))
        plain = Examples(train, self._featurizer, self.labels)
        plain.warn_of_misaligned_spans()

        def dataset_for(epoch: int) -> tf.data.Dataset:
            epoch_seed, examples = seed * epochs + epoch, plain
            if augment:
                documents = data.augment(train, seed=epoch_seed)
                examples = Examples(documents, self._featurizer, self.labels)
            return examples.dataset(shuffle=True, seed=epoch_seed)

        self._compile(training.cosine(learning_rate, epochs * len(dataset_for(0)), end=0.01))
        settings = (epochs, learning_rate, augment, seed)
        try:
            return training.train(
                self.model,
                dataset_for,
                lambda: self.evaluate(dev).overall.f1,
                metric="dev_f1",
                epochs=epochs,
                checkpoint=None if checkpoint is None else Path(checkpoint),
                run=(train, dev, self.labels, self.vocabulary, settings),
                verbose=verbose,
            )
        finally:
            self._compile()  # the schedule is spent, so a later `model.fit` would learn nothing

    @classmethod
    def _from_stored(cls, stored: storage.Stored) -> Self:
        return cls(stored.model, stored.labels, stored.vocabulary)

    def _stored(self) -> storage.Stored:
        return storage.Stored(self.name, self.labels, self.vocabulary, self.model)

    def _graph_parts(self) -> Sequence[Any]:
        return [self.model]

    def _trace(self) -> Any:
        return entity_graph(self.model, self._featurizer, self.labels)

    def _tables(self) -> tf.Module:
        return self._featurizer

    def _compile(self, learning_rate: Any = _LEARNING_RATE) -> None:
        optimizer = keras.optimizers.AdamW(
            learning_rate, weight_decay=0.03, beta_2=0.99, global_clipnorm=1.0
        )
        optimizer.exclude_from_weight_decay(var_names=["bias", "gamma", "beta", "transitions"])
        self.model.compile(optimizer=optimizer)
