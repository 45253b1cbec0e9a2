"""The entity task."""

import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from itertools import compress
from pathlib import Path
from typing import Any, Self

import keras
import tensorflow as tf

from legal_keras import data
from legal_keras._optimizers import ScaledAdam, Scales, with_another_for
from legal_keras.data.background import background_for
from legal_keras.data.files import PathLike
from legal_keras.data.records import Document, all_checked, labels_of, only_labels
from legal_keras.data.signature import Outputs, answers
from legal_keras.errors import InputError, ModelError
from legal_keras.evaluation import score_entities
from legal_keras.models import CRFModel
from legal_keras.tasks import entity_models, fine_tuning, storage, training
from legal_keras.tasks.backbone import Backbone
from legal_keras.tasks.entity_examples import Examples
from legal_keras.tasks.entity_fine_tuning import (
    FineTuning,
    Student,
    completed,
    is_trained,
    new_tags,
    rate_scales,
    size_of,
)
from legal_keras.tasks.entity_graph import Pipeline, entity_graph, span_finder
from legal_keras.tasks.feature_cache import FeatureCache
from legal_keras.tasks.tagger import Tagger
from legal_keras.tasks.task import run_graph
from legal_keras.text.features import Featurizer
from legal_keras.text.spans import Spans, tag_names

_ALBERT = partial(entity_models.build_legal_try, backbone="albert/albert-base-v2", fused=False)
_ROBERTA = partial(entity_models.build_legal_try, backbone="FacebookAI/roberta-base", fused=True)
ARCHITECTURES: dict[str, Callable[..., entity_models.Built]] = {
    "compact": entity_models.build_compact,
    "albert-bilstm": partial(_ALBERT, encoder="bilstm"),
    "albert-idcnn": partial(_ALBERT, encoder="idcnn"),
    "roberta-bilstm": partial(_ROBERTA, encoder="bilstm"),
    "roberta-idcnn": partial(_ROBERTA, encoder="idcnn"),
}

_LEARNING_RATE = 3e-3
_HEAD_RATE = 1e-3  # on a backbone
_BACKBONE_RATE = 1e-5
_USUAL_TRAINING_SIZE = 1_000_000  # characters, for a tagger that has no record of its own


class EntityTagger(Tagger):
    """Finds labelled spans in text. Get one from `create` or `legal_keras.load`.

    Attributes:
        model: The `CRFModel`, compiled. It takes the batches that `dataset` gives. With a frozen
            backbone it is the head alone.
        labels: The entity types.
        vocabulary: The words that the model knows.
    """

    def __init__(self, model: CRFModel, labels: Sequence[str], vocabulary: Sequence[str]) -> None:
        if not isinstance(model, CRFModel):
            raise TypeError(f"Expected a CRFModel, got {type(model).__name__}.")
        if model.crf.tag_names != tag_names(labels):
            raise ValueError(
                f"Expected a CRF with the tag_names {tag_names(labels)}, got {model.crf.tag_names}."
            )
        super().__init__(labels)
        self.model = model
        self.vocabulary = list(vocabulary)
        self._featurizer = Featurizer(self.vocabulary)
        self._backbone: Backbone | None = None
        self._training_size = _USUAL_TRAINING_SIZE
        self._begun: dict[Path, FineTuning | None] = {}  # how a checkpoint's run began
        if not model.compiled:
            self._compile()

    @classmethod
    def create(cls, architecture: str, documents: Iterable[Document], **options: Any) -> Self:
        """An untrained tagger, whose labels and vocabulary come from `documents`.

        Args:
            architecture: "compact"; or "albert-bilstm", "albert-idcnn", "roberta-bilstm" or
                "roberta-idcnn", which download their backbone on first use.
            documents: The training data.
            **options: `vectors`, a mapping from words to pretrained vectors such as
                `data.read_vectors` gives, and the keyword arguments of `models.compact` or
                `models.legal_try`. The latter's architectures also take `backbone`, the hub name or
                folder of any BERT, RoBERTa or ALBERT; `layers`, those to read, from 1; `frozen`,
                to train the head alone; and `word_features=False`, for the paper's plain form.
        """
        if architecture not in ARCHITECTURES:
            raise ModelError(f"{architecture}: no such architecture; use one of {[*ARCHITECTURES]}")
        documents = all_checked(documents)
        labels = labels_of(documents)
        if not labels:
            raise InputError("the training documents have no entities")
        texts = [document.text for document in documents]
        model, vocabulary, backbone = ARCHITECTURES[architecture](texts, labels, **options)
        return cls(model, labels, vocabulary)._with(backbone, size_of(documents))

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
        """Batches of (features, tags) for `model.fit` and `model.evaluate`.

        A row is one window of a document, and a batch holds rows of like length.

        Args:
            documents: Labelled documents.
            training: Whether to shuffle, anew in each epoch. A trained tagger then also fills in
                the labels that `documents` never mark, so that it does not unlearn them.
            batch_size: Rows in a batch. By default a batch holds up to 2,048 tokens, or 4 rows to
                fine-tune a backbone.
            seed: Makes the shuffling repeatable.
            cache: The folder for a frozen backbone's outputs, which are computed now unless they
                are there. By default a temporary one, which goes with the tagger and its datasets.
        """
        documents = all_checked(documents)
        unmarked = set(self.labels) - set(labels_of(documents))
        if training and unmarked and is_trained(self.model):
            documents = completed(documents, only_labels(self.predict(documents), unmarked))
        examples = Examples(documents, self._pipeline, self.labels, self._cache(cache))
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
        learning_rate: float | None = None,
        backbone_learning_rate: float = _BACKBONE_RATE,
        augment: bool = True,
        checkpoint: PathLike | None = None,
        cache: PathLike | None = None,
        distribution: keras.distribution.DataParallel | None = None,
        seed: int = 0,
        verbose: int = 1,
    ) -> training.History:
        """Trains as `legal-keras train` does, and keeps the epoch with the best F1 on `dev`.

        It adds any new labels and compiles the model afresh. For an optimizer or callbacks of
        your own, call `model.fit` on `dataset`.

        A tagger that is already trained is fine-tuned, and keeps what it knew. A label that `train`
        never marks is unknown there, not absent. The weights that it had move at a share of the
        rates that grows with the size of `train`, and those of a new label move quickly.

        Args:
            train: The documents to learn from.
            dev: The documents that choose the epoch.
            epochs: Passes over `train`.
            learning_rate: The peak of a cosine schedule with a warm-up. By default 0.003, or 0.001
                for the head on a backbone and for fine-tuning.
            backbone_learning_rate: The same for a backbone that is not frozen.
            augment: Whether each epoch sees `data.augment(train)`. On a frozen backbone, one such
                copy takes turns with `train`, so the backbone runs twice in all.
            checkpoint: A file for the state after each epoch. The same call goes on from it.
            cache: As for `dataset`.
            distribution: On JAX, shares each batch among its devices. Each process calls `fit`.
            seed: For augmentation and shuffling.
            verbose: 1 for Keras' progress bar, 0 for none. Epochs are logged at INFO.

        Returns:
            The `epoch`, `loss` and `dev_f1` of each epoch. The F1 is over the labels that `train`
            or `dev` marks.
        """
        if epochs < 1:
            raise ValueError(f"Expected at least 1 epoch, got {epochs}.")
        train, dev = all_checked(train), all_checked(dev)
        if not labels_of(dev):
            raise InputError("the dev documents have no entities, so they cannot choose an epoch")
        self.add_labels(labels_of(train))
        self._expect_known(labels_of(dev))
        features = self._cache(cache)
        path = None if checkpoint is None else Path(checkpoint)
        tuning = self._fine_tuning(train, path)
        new_labels = set(compress(self.labels, tuning.is_new[1::2])) if tuning else set()

        def examples_for(seed: int, *, is_augmented: bool) -> Examples:
            own, background = train, background_for(new_labels, train, seed=seed)
            if is_augmented:
                own, background = (data.augment(x, seed=seed) for x in (own, background))
            return Examples(own, self._pipeline, self.labels, features, background)

        plain = examples_for(seed, is_augmented=False)
        plain.warn_of_misaligned_spans()
        turns = [plain]
        if features and augment:
            turns.append(examples_for(seed, is_augmented=True))

        def dataset_for(epoch: int) -> tf.data.Dataset:
            epoch_seed, examples = seed * epochs + epoch, turns[(epochs - 1 - epoch) % len(turns)]
            if augment and not features:
                examples = examples_for(epoch_seed, is_augmented=True)
            return examples.dataset(shuffle=True, seed=epoch_seed)

        cached, marked = features and self._cached_run(dev, features), labels_of([*train, *dev])

        def dev_f1() -> float:
            found = answers(dev, cached) if cached else self.predict(dev)
            return score_entities(dev, only_labels(found, marked)).overall.f1

        peak = learning_rate or (fine_tuning.RATE if tuning else self._fresh_rate)
        rates, share = (peak, backbone_learning_rate), tuning.rate_share if tuning else 1.0
        steps = epochs * len(dataset_for(0))
        schedules = [training.cosine(share * rate, steps, end=0.01) for rate in rates]

        def compile_model(model: CRFModel) -> None:
            if tuning:
                model.learn_by(tuning)
            scales = rate_scales(model.crf, tuning.is_new, share) if tuning else ()
            model.compile(self._optimizer(model, *schedules, scales=scales))

        settings = (epochs, rates, augment, seed, self._backbone_identity())
        try:
            history = training.train(
                Student(self.model.input, self.model.output) if tuning else self.model,
                compile_model,
                dataset_for,
                dev_f1,
                metric="dev_f1",
                epochs=epochs,
                checkpoint=path,
                run=(train, dev, self.labels, self.vocabulary, settings) + (share,) * bool(tuning),
                distribution=distribution,
                verbose=verbose,
            )
        finally:
            self._compile()  # the schedule is spent, so a later `model.fit` would learn nothing
        self._training_size = size_of(train) + (self._training_size if tuning else 0)
        return history

    def save(self, folder: PathLike, *, half_precision: bool = False) -> None:
        """Writes all but the optimizer to a folder. `half_precision` rounds the weights.

        A frozen backbone is stored by its name.
        """
        details = self._backbone and {"backbone": self._backbone.to_details()}
        stored = storage.Stored(
            self.name, self.labels, self.vocabulary, self.model, details, self._training_size
        )
        storage.save(folder, stored, half_precision=half_precision)

    @classmethod
    def _read(cls, folder: Path) -> Self:
        stored = storage.load(folder)
        backbone = stored.details and Backbone.from_details(stored.details["backbone"])
        tagger = cls(stored.model, stored.labels, stored.vocabulary)
        return tagger._with(backbone, stored.training_size or _USUAL_TRAINING_SIZE)

    def _with(self, backbone: Backbone | None, training_size: int) -> Self:
        self._training_size = training_size
        if backbone:
            self._backbone = backbone
            self._compile()
        return self

    @property
    def _pipeline(self) -> Pipeline:
        return Pipeline(self.model, self._featurizer, self._backbone)

    def _pipelines(self) -> Sequence[Pipeline]:
        return [self._pipeline]

    def _spans(self, found: Mapping[Pipeline, Spans]) -> Spans:
        return found[self._pipeline]

    def _backbone_identity(self) -> object:
        """Which backbone and which of its layers, since a model's shapes do not tell."""
        if self._backbone is None:
            return None
        layers = self._pipeline.frozen_layers or self.model.get_layer("backbone").output
        return self._backbone.name, self._backbone.digests, sorted(layers)

    def _cache(self, folder: PathLike | None) -> FeatureCache | None:
        if not (self._backbone and (layers := self._pipeline.frozen_layers)):
            return None
        return FeatureCache(folder or self._scratch, self._backbone, layers)

    @cached_property
    def _scratch(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="legal-keras-")

    def _cached_run(
        self, documents: Sequence[Document], cache: FeatureCache
    ) -> Callable[[list[bytes]], Outputs]:
        """As `_run`, for the texts of `documents` alone, with no call to the backbone."""
        Examples([Document(x.text) for x in documents], self._pipeline, self.labels, cache)
        find = span_finder([self._pipeline], cache)
        return partial(run_graph, entity_graph(lambda tokens: find(tokens)[0], self.labels))

    def _fine_tuning(self, train: Sequence[Document], checkpoint: Path | None) -> FineTuning | None:
        """None for an untrained tagger. A run that this tagger began goes on as it began."""
        if checkpoint in self._begun and checkpoint.exists():
            return self._begun[checkpoint]
        tuning = None
        if is_trained(self.model):
            tuning = FineTuning.of(self.model, self.labels, train, self._training_size)
        self._begun = {checkpoint: tuning} if checkpoint else {}
        return tuning

    @property
    def _fresh_rate(self) -> float:
        return _HEAD_RATE if self._backbone else _LEARNING_RATE

    def _compile(self) -> None:
        model, share = self.model, fine_tuning.COMPILED_SHARE
        if is_trained(model):
            rates = (share * fine_tuning.RATE, share * _BACKBONE_RATE)
            scales = rate_scales(model.crf, new_tags(model), share)
            model.compile(self._optimizer(model, *rates, scales=scales))
        else:
            model.compile(self._optimizer(model, self._fresh_rate, _BACKBONE_RATE))

    def _optimizer(
        self, model: CRFModel, rate: Any, backbone_rate: Any, *, scales: Scales = ()
    ) -> keras.optimizers.Optimizer:
        optimizer = _adamw(rate, scales)
        if self._backbone and not self._pipeline.frozen_layers:
            return with_another_for(model.get_layer("backbone"), _adamw(backbone_rate), optimizer)
        return optimizer


def _adamw(rate: Any, scales: Scales = ()) -> keras.optimizers.Optimizer:
    kind: Any = partial(ScaledAdam, scales=scales) if scales else keras.optimizers.AdamW
    optimizer = kind(rate, weight_decay=0.03, beta_2=0.99, global_clipnorm=1.0)
    optimizer.exclude_from_weight_decay(var_names=["bias", "gamma", "beta", "transitions"])
    return optimizer
