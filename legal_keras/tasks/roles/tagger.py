"""`RoleTagger`, the class that users hold."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, Self

import keras
import tensorflow as tf

from legal_keras.data.files import PathLike
from legal_keras.data.sentences import RoleDocument, role_labels, validate_role_documents
from legal_keras.errors import InputError
from legal_keras.evaluation.roles import RoleReport, score_roles
from legal_keras.models import CRFModel
from legal_keras.saved_model.signature import Text
from legal_keras.saving.folder import SavedFolder, read_folder, write_folder
from legal_keras.tasks.base import Task
from legal_keras.tasks.crf_models import is_trained, with_tags
from legal_keras.tasks.custom_models import warn_unless_reloadable
from legal_keras.tasks.roles.batches import EncodedSentences
from legal_keras.tasks.roles.builders import check_crf, check_custom_model
from legal_keras.tasks.roles.graph import role_graph
from legal_keras.tasks.roles.spec import ROLES
from legal_keras.tasks.roles.training import (
    FineTuning,
    compile_for_plain_fit,
    count_sentences,
    nearest_labels,
    train_role_model,
    with_predictions,
)
from legal_keras.text.features import Featurizer
from legal_keras.training.checkpoints import History
from legal_keras.training.loop import FitOptions

_USUAL_TRAINING_SIZE = 20_000  # sentences, for a tagger that has no record of its own


class RoleTagger(Task):
    """Finds a text's sentences, and labels each. Get one from `create` or `legal_keras.load`.

    Attributes:
        model: The `CRFModel`, compiled. It takes the batches that `dataset` gives.
        labels: The roles. A sentence's tag is the index of its role.
        vocabulary: The words that the model knows.
    """

    name = ROLES.name
    _warm_up_text = "1. The accused was convicted under S. 302.\n2. The appeal is allowed.\n"

    def __init__(self, model: CRFModel, labels: Sequence[str], vocabulary: Sequence[str]) -> None:
        check_crf(model, labels)
        super().__init__(labels)
        self.model = model
        self.vocabulary = list(vocabulary)
        self._featurizer = Featurizer(self.vocabulary)
        self._training_size = _USUAL_TRAINING_SIZE
        if not model.compiled:
            compile_for_plain_fit(model)

    @classmethod
    def create(
        cls,
        architecture: str | Callable[..., CRFModel],
        documents: Iterable[RoleDocument],
        **options: Any,
    ) -> Self:
        """Returns an untrained tagger, whose labels and vocabulary come from `documents`.

        Args:
            architecture: "hierarchical-bilstm" or "hierarchical-idcnn". Or your own function
                `build(vocabulary_size, num_roles)`, which returns a `CRFModel` whose inputs are
                among "words", "shapes", "offsets", "sentence_ids" and "positions".
            documents: The training data.
            **options: The keyword arguments of the model's function, such as `models.hierarchical`.
                Also `vectors`, a mapping from words to pretrained vectors.
        """
        spec, documents = cls._architecture(architecture), validate_role_documents(documents)
        if not (labels := role_labels(documents)):
            raise InputError("the training documents have no labelled sentences")
        model, vocabulary = spec.build(documents, labels, **options)
        tagger = cls(model, labels, vocabulary)
        tagger._training_size = count_sentences(documents)
        if spec.needs_checks:
            check_custom_model(model, vocabulary)
            warn_unless_reloadable(model)
        return tagger

    def predict(self, texts: Iterable[Text]) -> list[RoleDocument]:
        """Returns each text with its sentences and their roles. A document keeps its id."""
        return super().predict(texts)

    def evaluate(self, documents: Iterable[RoleDocument]) -> RoleReport:
        """Labels the whole texts, and returns the scores against the sentences of `documents`.

        Each reference sentence takes the label of the predicted sentence that overlaps it most.
        """
        gold = validate_role_documents(documents)
        return score_roles(gold, self.predict(gold))

    def dataset(
        self,
        documents: Iterable[RoleDocument],
        *,
        training: bool = False,
        batch_size: int | None = None,
        seed: int | None = None,
    ) -> tf.data.Dataset:
        """Returns batches of (features, tags) for `model.fit` and `model.evaluate`.

        A row is one document, and has a tag for each sentence that the tagger finds in it. The tag
        is -100, which the loss leaves out, where no labelled span overlaps the sentence.

        Args:
            documents: Labelled documents.
            training: Whether to shuffle, anew in each epoch. A trained tagger then also labels the
                sentences that `documents` leave unlabelled, so that it does not unlearn them.
            batch_size: The rows in a batch. By default a batch holds up to 16,384 tokens.
            seed: Makes the shuffling repeatable.
        """
        documents = validate_role_documents(documents)
        encoded = self._encode(self._completed(documents) if training else documents)
        return encoded.batches(shuffle=training, batch_size=batch_size, seed=seed).to_dataset()

    def add_labels(self, labels: Iterable[str]) -> None:
        """Adds the labels that are new, and keeps what the model knows. `model` is replaced."""
        self._add_labels(dict.fromkeys(labels, self.labels[0]))

    def fit(
        self,
        train: Iterable[RoleDocument],
        dev: Iterable[RoleDocument],
        *,
        epochs: int = ROLES.epochs,
        learning_rate: float | None = None,
        augment: bool = True,
        callbacks: Sequence[keras.callbacks.Callback] | None = None,
        checkpoint: PathLike | None = None,
        distribution: keras.distribution.DataParallel | None = None,
        seed: int = 0,
        verbose: int = 1,
    ) -> History:
        """Trains as `legal-keras train` does, and keeps the epoch with the best F1 on `dev`.

        It adds any new labels, and trains with AdamW. For an optimizer of your own, call
        `model.fit` on `dataset`. The other arguments are as for `EntityTagger.fit`.

        A tagger that is already trained is fine-tuned, and keeps what it knew. At a sentence that
        `train` leaves unlabelled, it is asked to keep the scores that it now gives. The existing
        weights get a reduced learning rate, which grows with the size of `train`. A new label
        starts from the old one that its sentences most often get, and has a high learning rate.

        Args:
            train: The documents to learn from.
            dev: The documents that choose the epoch.
            epochs: The number of passes over `train`.
            learning_rate: The peak of a cosine schedule with a warm-up. By default it is 0.003, or
                0.001 for fine-tuning.
            augment: Whether each epoch sees some documents without their heading or signature, and
                some short excerpts.

        Returns:
            A dict for each epoch, with its `epoch`, `loss` and `dev_f1`, the weighted F1. If a
            trained tagger's `dev` is partly labelled, that is the mean of the F1 on the labelled
            sentences and on all of them.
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
        train, dev = validate_role_documents(train), validate_role_documents(dev)
        for name, documents in (("training", train), ("dev", dev)):
            if not role_labels(documents):
                raise InputError(f"the {name} documents have no labelled sentences")
        self._check_dev_labels(role_labels(dev), added=role_labels(train))

        def plan() -> tuple[FineTuning | None, list[RoleDocument]]:
            if not is_trained(self.model):
                self.add_labels(role_labels(train))
                return None, dev
            predicted, completed_dev = self.predict(train), self._completed(dev)
            self._add_labels(nearest_labels(train, predicted, default=self.labels[0]))
            size = count_sentences(predicted)
            return FineTuning.plan(self.model, size, self._training_size), completed_dev

        fine_tuning, completed_dev = self._plan_once(options.checkpoint, plan)

        def dev_f1() -> float:
            """Gives the user's marks half of the score, however few they are."""
            predicted = self.predict(dev)
            return fmean(score_roles(x, predicted).weighted_f1 for x in (dev, completed_dev))

        try:
            history = train_role_model(
                self.model,
                self._encode(train),
                options,
                dev_score=dev_f1,
                fine_tuning=fine_tuning,
                augment=augment,
                identity=(train, dev, self.labels),
            )
        finally:
            compile_for_plain_fit(self.model)  # at the learning rate of a trained model
        earlier = self._training_size if fine_tuning else 0
        self._training_size = earlier + count_sentences(train)
        return history

    def save(self, folder: PathLike, *, half_precision: bool = False) -> None:
        """Writes all but the optimizer to a folder. `half_precision` rounds the weights."""
        contents = SavedFolder(
            self.name, self.labels, self.vocabulary, self.model, training_size=self._training_size
        )
        write_folder(folder, contents, half_precision=half_precision)

    @classmethod
    def _from_folder(cls, folder: Path) -> Self:
        saved = read_folder(folder)
        if saved.model.crf.num_tags != len(saved.labels):
            raise ValueError("The manifest's labels are not the model's.")
        tagger = cls(saved.model, saved.labels, saved.vocabulary)
        tagger._training_size = saved.training_size or _USUAL_TRAINING_SIZE
        return tagger

    def _build_graph(self) -> Callable[[tf.Tensor], dict[str, tf.Tensor]]:
        return role_graph(self.model, self._featurizer, self.labels)

    def _graph_parts(self) -> Sequence[Any]:
        return [self.model]

    def _lookup_tables(self) -> Sequence[tf.Module]:
        return [self._featurizer]

    def _add_labels(self, starts: Mapping[str, str]) -> None:
        """Adds the keys that are new labels. Each starts as a copy of the label that it maps to."""
        if new := sorted(set(starts) - set(self.labels)):
            self.model = with_tags(self.model, [self.labels.index(starts[x]) for x in new])
            self.labels = self.labels + new
            compile_for_plain_fit(self.model)

    def _encode(self, documents: Sequence[RoleDocument]) -> EncodedSentences:
        return EncodedSentences(documents, self._featurizer, self.labels, list(self.model.input))

    def _completed(self, documents: list[RoleDocument]) -> list[RoleDocument]:
        """Returns the documents, with a trained model's labels on their unlabelled sentences."""
        if not is_trained(self.model):
            return documents
        return list(map(with_predictions, documents, self.predict(documents)))
