"""`ChargePredictor`, the class that users hold: how it is created, trained and saved."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Self

import keras
import tensorflow as tf

from legal_keras.data import law
from legal_keras.data.cases import (
    Case,
    charges_of,
    validate_cases,
)
from legal_keras.data.files import PathLike
from legal_keras.data.segmentation import segment_if_needed
from legal_keras.errors import InputError, ModelError
from legal_keras.saved_model.signature import as_documents
from legal_keras.saving.folder import SavedFolder, read_folder, write_folder
from legal_keras.tasks.charges.base import ChargeTask
from legal_keras.tasks.charges.batches import EncodedCases, multi_hot, with_format_2_hints
from legal_keras.tasks.charges.builders import MAX_NGRAMS
from legal_keras.tasks.charges.case_rows import training_rows
from legal_keras.tasks.charges.dev_calibration import refitted_decider
from legal_keras.tasks.charges.encoder import Encoder, Vocabulary
from legal_keras.tasks.charges.inference.calibration import Calibrator
from legal_keras.tasks.charges.inference.decision import Decider
from legal_keras.tasks.charges.inference.marker_svms import MarkerSVMs
from legal_keras.tasks.charges.label_statistics import LabelStatistics
from legal_keras.tasks.charges.networks import (
    check_custom_model,
    has_backbone,
    is_svm_alone,
    svm_layer,
    with_labels,
)
from legal_keras.tasks.charges.recipe import Recipe
from legal_keras.tasks.charges.spec import CHARGES, DEFAULT_MAX_TOKENS, Loss, Optimizer
from legal_keras.tasks.charges.training import StartingPoint, TrainingRun, compile_for_plain_fit
from legal_keras.tasks.custom_models import warn_unless_reloadable
from legal_keras.text.vocabularies import string_batches
from legal_keras.training.checkpoints import History
from legal_keras.training.loop import FitOptions

logger = logging.getLogger(__name__)

_USUAL_TRAINING_SIZE = 1000  # cases, for a model that was trained elsewhere
_UNCALIBRATED_THRESHOLD = 0.3  # for a further charge, if some training cases have several


class ChargePredictor(ChargeTask):
    """Gives a text one label or several. Get one from `create` or `legal_keras.load`.

    Args:
        model: A Keras model from token ids, in an input named "tokens", to a logit for each label.
        labels: The charges, in the order of the logits.
        vocabulary: Either "pieces", each with its log probability, or "words"; and any "ngrams".
            Token ids count from 2, after padding and the unknown.
        articles: Each charge's articles of the law.

    Attributes:
        model: The Keras model, compiled. It takes the batches that `dataset` gives.
        labels: The charges.
        vocabulary: The tokens and the n-grams that the model knows.
    """

    def __init__(
        self,
        model: keras.Model,
        labels: Sequence[str],
        vocabulary: Vocabulary,
        *,
        articles: Mapping[str, Sequence[str | int]] | None = None,
    ) -> None:
        super().__init__(model, labels, vocabulary)
        given = {name: [*map(str, xs)] for name, xs in (articles or {}).items() if name in labels}
        self._statistics = LabelStatistics(articles=given)
        self._training_size = _USUAL_TRAINING_SIZE
        self._new_labels: set[str] = set()  # added to a trained model, and not learned since
        self._recipe = Recipe()
        if not self.model.compiled:
            self._compile()

    @classmethod
    def create(
        cls,
        architecture: str | Callable[..., keras.Model],
        cases: Iterable[Case],
        *,
        articles: Mapping[str, Sequence[str | int]] | None = None,
        **options: Any,
    ) -> Self:
        """Returns an untrained predictor, whose labels and vocabulary come from `cases`.

        Args:
            architecture: A name that `legal-keras models` lists, such as "sattcaps". Or your own
                function `build(vocabulary_size, num_charges)`, which returns a Keras model from an
                input named "tokens" to logits.
            cases: The training data.
            articles: Each charge's articles. By default an offence of China's Criminal Law gets
                those that define it, and any other charge gets those that most of its cases cite.
            **options: The keyword arguments of the model's function, such as `models.sattcaps`.
                Also `segmented`, to read the words between spaces in place of SentencePiece's
                pieces; `vectors` for such words; and `vocabulary_size`. The variants of "sattcaps"
                take `backbone`, a BERT in place of word2vec; "attribute-attentive" takes
                `attributes`, as `data.read_attributes` gives them; and "tfidf-svm" takes
                `max_words`.
        """
        spec, cases = cls._architecture(architecture), validate_cases(cases)
        if len(labels := charges_of(cases)) < 2:
            raise InputError(f"the training cases have only the label {labels[0]!r}")
        if not any(case.fact.strip() for case in cases):
            raise InputError("the cases have no text")
        if options.get("segmented") or options.get("vectors"):
            options["segmented"] = True
            cases = [replace(case, fact=segment_if_needed(case.fact)) for case in cases]
        model, vocabulary = spec.build(cases, labels, **options)
        predictor = cls(model, labels, vocabulary, articles=articles)
        predictor._statistics = predictor._statistics.extended(LabelStatistics.from_cases(cases))
        predictor._training_size = len(cases)
        predictor._ignores_padding = spec.is_built_in
        if spec.fit_defaults:
            predictor._recipe = replace(predictor._recipe, **spec.fit_defaults)
            predictor._compile()
        if predictor._statistics.pairs:
            predictor._decider = Decider(Calibrator(threshold=_UNCALIBRATED_THRESHOLD))
        if spec.needs_checks:
            check_custom_model(predictor.model, vocabulary)
            warn_unless_reloadable(predictor.model)
        return predictor

    def dataset(
        self,
        cases: Iterable[Case],
        *,
        training: bool = False,
        batch_size: int | None = None,
        max_tokens: int = DEFAULT_MAX_TOKENS,
        joined: float = 0.0,
        seed: int | None = None,
    ) -> tf.data.Dataset:
        """Returns batches of (ids, labels) for `model.fit` and `model.evaluate`.

        Args:
            cases: Labelled cases.
            training: Whether each epoch shuffles, draws one charge of a case that has several,
                crops long cases, and has a row for each labelled defendant among several. Otherwise
                a case comes whole, in order, with its first charge.
            batch_size: By default 64, or fewer for a small data set.
            max_tokens: The length of a crop.
            joined: The number of extra rows for each case, from 0 to 1, that concatenate two cases.
                They teach the model that a case can have several charges.
            seed: Makes the draws repeatable.
        """
        wholes, defendants = training_rows(self._scorer(), self._prepare_cases(cases))
        encoded = self._encode(wholes + defendants if training else wholes)
        if not training:
            return encoded.in_order(batch_size).to_dataset()
        return encoded.shuffled(
            max_tokens=max_tokens, joined=joined, batch_size=batch_size, seed=seed
        ).to_dataset()

    def add_labels(self, labels: Iterable[str]) -> None:
        """Adds the labels that are new, and keeps what the model knows. `model` is replaced."""
        if new := sorted(set(labels) - set(self.labels)):
            self.model = with_labels(self.model, len(self.labels) + len(new))
            self.labels = self.labels + new
            known = law.with_statute_articles(self.labels, self._statistics.articles)
            added = {label: known[label] for label in new if label in known}
            self._statistics = self._statistics.extended(LabelStatistics(articles=added))
            self._new_labels.update(new if self._decider.cases.is_fitted else ())
            self._compile()

    def fit(
        self,
        train: Iterable[Case],
        dev: Iterable[Case],
        *,
        epochs: int = CHARGES.epochs,
        learning_rate: float | None = None,
        loss: Loss | None = None,
        optimizer: Optimizer | None = None,
        augment: bool = True,
        max_tokens: int = DEFAULT_MAX_TOKENS,
        ngrams: bool = False,
        callbacks: Sequence[keras.callbacks.Callback] | None = None,
        checkpoint: PathLike | None = None,
        distribution: keras.distribution.DataParallel | None = None,
        seed: int = 0,
        verbose: int = 1,
    ) -> History:
        """Trains the model, keeps the most accurate epoch on `dev`, and calibrates there.

        It adds any new labels, and measures the statistics of any batch normalisation after each
        epoch. For an optimizer or a loss of your own, call `model.fit` on `dataset`, and then
        `calibrate`.

        A predictor that is already calibrated is fine-tuned, and keeps what it knew. Its existing
        weights get a reduced learning rate, which grows with the size of `train`, and the weights
        of a new label get a high one.

        Args:
            train: The cases to learn from.
            dev: The cases that choose the epoch.
            epochs: The number of passes over `train`. A "tfidf-svm" is fitted once, by
                scikit-learn, and calls no callbacks.
            learning_rate: The peak of Adam's cosine schedule, which ends at a tenth of it. By
                default it is 0.003, or 0.001 for fine-tuning and on a backbone.
            loss: The default is the one that the model was last trained with, or its paper's.
            optimizer: For the last sixth of the epochs, "adam" keeps Adam's final learning rate,
                and "adam-sgd" switches to SGD as the SAttCaps paper does. The default is the one
                that the model was last trained with, or "adam".
            augment: Whether to add concatenated pairs of cases, if some cases in `train` have
                several charges.
            max_tokens: The length of the crop that a long case is trained on.
            ngrams: Whether to end with `add_ngrams`, if the model has none yet.
            callbacks: Keras callbacks. Each epoch's logs have `loss`, `accuracy` and
                `dev_accuracy`. An `AdamToSGD` takes the place of the optimizer's own switch. With a
                `LearningRateScheduler` or `ReduceLROnPlateau`, there is no cosine schedule.
            checkpoint: A file for the run's state, written after each epoch and every five minutes.
                The same call resumes from it.
            distribution: On JAX, shares each batch among its devices. Each process calls `fit`.
            seed: The seed for cropping and shuffling.
            verbose: 1 shows Keras' progress bar, and 0 does not. Each epoch is logged at INFO.

        Returns:
            A dict for each epoch, with its `epoch`, `loss` and `dev_accuracy`.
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
        train, dev = self._prepare_cases(train), self._prepare_cases(dev)
        recipe = Recipe(loss or self._recipe.loss, optimizer or self._recipe.optimizer)
        if has_backbone(self.model) and recipe.optimizer != "adam":
            raise ModelError("a model on a backbone trains with Adam alone")
        if is_svm_alone(self.model) and (loss or optimizer or callbacks):
            logger.warning("SVMs are fitted at once, so any loss, optimizer or callback is ignored")
        self._check_dev_labels(charges_of(dev), added=charges_of(train))
        self._recipe, unrelated = recipe, self._unrelated_scores()
        self.add_labels(charges_of(train))
        train, defendants = training_rows(self._scorer(), train)
        start = self._plan_once(options.checkpoint, lambda: self._starting_point(train))

        def dev_accuracy() -> float:
            report = self.evaluate(dev)
            return (report.accuracy if report.single_cases else report.multiple_set_f1) or 0.0

        run = TrainingRun(
            self.model,
            self._encoder,
            self.labels,
            recipe,
            start,
            train,
            options,
            augment,
            max_tokens,
        )
        encoded = self._encode(train + defendants)
        history = run.run(encoded, dev_accuracy, (dev, self.labels, self.vocabulary))
        self._statistics = self._statistics.extended(LabelStatistics.from_cases(train))
        self._training_size = start.known_size + len(train)
        self._new_labels -= start.new_labels
        self._calibrate(dev, unrelated)
        self._compile()
        if ngrams and svm_layer(self.model) is not None:
            logger.info("The model keeps the n-grams that it had")
        elif ngrams:
            logger.info("Fitting the n-grams")
            self.add_ngrams(train, dev)
        return history

    def add_ngrams(
        self,
        train: Iterable[Case],
        dev: Iterable[Case],
        *,
        descriptions: Mapping[str, str] | None = None,
        max_ngrams: int = MAX_NGRAMS,
        ngrams_per_label: int = 4096,
    ) -> dict[str, tuple[float, float]]:
        """Gives a trained model a second path: linear SVMs on character 1-, 2- and 3-grams.

        They are fitted on `train`. Their weight beside the network, and a lift for rare labels, are
        chosen on `dev`, which then calibrates the whole. `model` is replaced. Cases that are
        labelled by defendant also fit SVMs on the n-grams around each defendant's name.

        Args:
            train, dev: Labelled cases.
            descriptions: What some labels mean, such as their text in a statute. A text then counts
                for a label as far as it is like the description, which helps rare labels most.
            max_ngrams: How many of the commonest n-grams the SVMs may weigh.
            ngrams_per_label: How many of its largest weights each SVM keeps.

        Returns:
            The accuracy and macro F1 on `dev` of the "network", the "ngrams", and "both".
        """
        from legal_keras.tasks.charges import ngrams  # scikit-learn is slow to import

        if svm_layer(self.model) is not None:
            raise ModelError("the model has its SVMs already")
        train, defendants = training_rows(self._scorer(), self._prepare_cases(train))
        dev = self._prepare_cases(dev)
        self._check_dev_labels(charges_of(dev))
        if unknown := sorted(set(descriptions or {}) - set(self.labels)):
            raise InputError(f"there are descriptions of labels that the model lacks: {unknown}")
        vocabulary = self.vocabulary | {
            "ngrams": ngrams.common_ngrams(train, self._encoder, max_ngrams)
        }
        described = {
            label: self._encoder.prepare(text) for label, text in (descriptions or {}).items()
        }
        linear = ngrams.fit_ngram_layer(train, self.labels, vocabulary, described, ngrams_per_label)
        encoder, unrelated = Encoder(vocabulary), self._unrelated_scores()
        self.model, scores = ngrams.blend_with_network(
            self.model,
            linear,
            encoder,
            self.labels,
            train,
            training_rows(self._scorer(), dev)[0],
            ignores_padding=self._ignores_padding,
        )
        self.vocabulary, self._encoder = vocabulary, encoder
        if defendants:
            marked = [encoder.fold(batch) for batch in string_batches([x.fact for x in defendants])]
            self._marker_svms = MarkerSVMs.fit(marked, multi_hot(defendants, self.labels))
        allows_several = self._decider.cases.threshold < 1
        self._decider = Decider()  # the logits have another scale now
        self._calibrate(dev, unrelated, allows_several=allows_several)
        self._compile()
        return scores

    def calibrate(self, dev: Iterable[Case], *, unrelated: Iterable[str] = ()) -> None:
        """Fits the probabilities, and the threshold for a further charge, to held-out cases.

        An earlier calibration is weighed against `dev`. The predictor keeps its caution on
        unrelated text, and its rule for a further charge unless many cases have several.

        Args:
            dev: Cases that the model was not trained on.
            unrelated: Texts to which no label applies, so that similar ones get low probabilities.
        """
        dev = self._prepare_cases(dev)
        self._check_dev_labels(charges_of(dev))
        dev += [
            Case(self._encoder.prepare(document.text), []) for document in as_documents(unrelated)
        ]
        self._calibrate(dev, self._unrelated_scores())
        self._new_labels -= {charge for case in dev for charge in case.charges}

    def save(self, folder: PathLike, *, half_precision: bool = False) -> None:
        """Writes all but the optimizer to a folder. `half_precision` rounds the weights."""
        details = {
            **self._decider.to_details(),
            "facts": asdict(self._statistics),
            "recipe": asdict(self._recipe),
            "new_labels": sorted(self._new_labels),
            "ignores_padding": self._ignores_padding,
        }
        arrays = self._marker_svms._asdict() if self._marker_svms else {}
        contents = SavedFolder(
            self.name,
            self.labels,
            self.vocabulary,
            self.model,
            details,
            self._training_size,
            arrays,
        )
        write_folder(folder, contents, half_precision=half_precision)

    @classmethod
    def _from_folder(cls, folder: Path) -> Self:
        saved = read_folder(folder)
        vocabulary, statistics = saved.vocabulary, LabelStatistics(**saved.details["facts"])
        if saved.format_version == 1:
            vocabulary = with_format_2_hints(vocabulary)
            statistics = LabelStatistics.from_format_1(saved.details["facts"], saved.labels)
        predictor = cls(saved.model, saved.labels, vocabulary)
        predictor._statistics = statistics
        predictor._decider = Decider.from_details(saved.details)
        predictor._marker_svms = MarkerSVMs(**saved.arrays) if saved.arrays else None
        predictor._recipe = Recipe(**saved.details.get("recipe", {}))
        predictor._new_labels = set(saved.details.get("new_labels", ()))
        predictor._ignores_padding = saved.details.get("ignores_padding", False)
        size = saved.training_size or predictor._statistics.size
        predictor._training_size = size or _USUAL_TRAINING_SIZE
        predictor._compile()
        return predictor

    def _prepare_cases(self, cases: Iterable[Case]) -> list[Case]:
        return [replace(x, fact=self._encoder.prepare(x.fact)) for x in validate_cases(cases)]

    def _encode(self, cases: Sequence[Case]) -> EncodedCases:
        hints = dict(self.vocabulary.get("hints", ()))
        return EncodedCases(cases, self._encoder, self.labels, [*self.model.input], hints)

    def _starting_point(self, train: Sequence[Case]) -> StartingPoint:
        if not self._decider.cases.is_fitted:
            return StartingPoint()
        new_labels = frozenset(self._new_labels & set(charges_of(train)))
        return StartingPoint(self._training_size, new_labels)

    def _unrelated_scores(self) -> dict[str, float]:
        """Returns the top probability of each of our unrelated texts that is too uncertain now."""
        if not self._decider.cases.is_fitted:
            return {}
        texts = law.unrelated_texts()
        outputs = self._run([text.encode() for text in texts])
        found = zip(texts, outputs["scores"][:, 0], outputs["reason"], strict=True)
        return {text: float(score) for text, score, reason in found if reason == b"uncertain"}

    def _calibrate(
        self, dev: Sequence[Case], unrelated: Mapping[str, float], *, allows_several: bool = False
    ) -> None:
        """Refits the decision rules to `dev`, and holds the `unrelated` texts at their scores."""
        self._decider = refitted_decider(
            self._decider,
            self._scorer(),
            self._statistics,
            dev,
            training_size=self._training_size,
            anchors=unrelated,
            allows_several=allows_several,
        )

    def _compile(self) -> None:
        is_trained = self._decider.cases.is_fitted
        compile_for_plain_fit(
            self.model, self._recipe, self.labels, self._new_labels, is_trained=is_trained
        )
