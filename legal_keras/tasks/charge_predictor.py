"""The charge task."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, Self

import keras
import numpy as np
import tensorflow as tf

from legal_keras.data import law
from legal_keras.data.cases import (
    MAX_FACT_CHARACTERS,
    Case,
    Explanation,
    Prediction,
    charges_of,
    checked_cases,
)
from legal_keras.data.files import PathLike
from legal_keras.data.manifest import CHARGES
from legal_keras.data.segmentation import as_words
from legal_keras.data.signature import Text, answers, as_documents
from legal_keras.errors import InputError, ModelError
from legal_keras.evaluation import ChargeReport, score_charges
from legal_keras.tasks import charge_models, fine_tuning, storage, training
from legal_keras.tasks.charge_examples import Examples, encoded, truth_of
from legal_keras.tasks.charge_facts import ChargeFacts
from legal_keras.tasks.charge_graph import charge_graph, logits_for
from legal_keras.tasks.charge_models import ARCHITECTURES
from legal_keras.tasks.charge_recipe import BACKBONE_RATE, Recipe, fresh_rate, has_backbone
from legal_keras.tasks.charge_training import rate_scales, train_network
from legal_keras.tasks.decision import Decision, Prior
from legal_keras.tasks.explanation import Explainer, is_explainable
from legal_keras.tasks.task import Task
from legal_keras.text.encoder import Encoder, Vocabulary

# A saved predictor does not record what it was calibrated on, so that is judged from its training.
_USUAL_DEV_SHARE = 0.1
_MAX_PRIOR_SIZE, _MAX_PRIOR_SIZE_OF_SEVERAL = 200, 50
_SVM_SHARE_IN_TRAINING = 0.85
_USUAL_TRAINING_SIZE = 1000  # cases, for a model that was trained elsewhere


class FineTuning(NamedTuple):
    """How many cases a trained model has learned from, and which labels it is now to learn."""

    known_size: int
    new_labels: set[str]


class ChargePredictor(Task):
    """Gives a text one label or several. Get one from `create` or `legal_keras.load`.

    Attributes:
        model: The Keras model, compiled. It takes the batches that `dataset` gives, and gives a
            logit for each label.
        labels: The charges.
        vocabulary: What the model knows: "pieces", each with its log probability, or "words";
            and any "ngrams". Token ids count from 2, after padding and the unknown.
    """

    name = CHARGES
    _warm_up_text = "被告人某甲趁无人之机，窃取他人手机一部，价值人民币3000元。"

    def __init__(
        self,
        model: keras.Model,
        labels: Sequence[str],
        vocabulary: Vocabulary,
        *,
        articles: Mapping[str, Sequence[int]] | None = None,
    ) -> None:
        if model.output_shape != (None, len(labels)):
            raise ValueError(f"Expected {len(labels)} logits, got the shape {model.output_shape}.")
        super().__init__(labels)
        self.model = model
        self.vocabulary = dict(vocabulary)
        self._encoder = Encoder(self.vocabulary)
        given = {name: [*map(int, xs)] for name, xs in (articles or {}).items() if name in labels}
        self._facts, self._decision = ChargeFacts(articles=given), Decision()
        self._training_size = _USUAL_TRAINING_SIZE
        self._new_labels: set[str] = set()  # added to a trained model, and not learned since
        self._begun: dict[Path, FineTuning | None] = {}  # how a checkpoint's run began
        self._explainer: Explainer | None = None
        self._recipe = Recipe(optimizer="adam") if has_backbone(model) else Recipe()
        if not model.compiled:
            self._compile()

    @classmethod
    def create(
        cls,
        architecture: str,
        cases: Iterable[Case],
        *,
        articles: Mapping[str, Sequence[int]] | None = None,
        **options: Any,
    ) -> Self:
        """An untrained predictor, whose labels and vocabulary come from `cases`.

        Args:
            architecture: "sattcaps", or another that `legal-keras models` lists.
            cases: The training data.
            articles: Each charge's articles. By default, those that most of its cases cite.
            **options: `segmented`, to read words between spaces in place of SentencePiece's
                pieces; `vectors` for such words, as `data.read_vectors` gives them;
                `vocabulary_size`; and the keyword arguments of the function in `models`. Also
                `backbone`, a BERT in place of word2vec, for the variants of "sattcaps";
                `attributes`, as `data.read_attributes` gives them, for "attribute-attentive"; and
                `max_words`, for the weak form of "tfidf-svm".
        """
        if architecture not in ARCHITECTURES:
            raise ModelError(f"{architecture}: no such architecture; use one of {[*ARCHITECTURES]}")
        cases = checked_cases(cases)
        if len(labels := charges_of(cases)) < 2:
            raise InputError(f"the training cases have only the label {labels[0]!r}")
        if not any(case.fact.strip() for case in cases):
            raise InputError("the cases have no text")
        if options.get("segmented") or options.get("vectors"):
            options["segmented"] = True
            cases = [replace(case, fact=as_words(case.fact)) for case in cases]
        model, vocabulary = ARCHITECTURES[architecture].build(cases, labels, **options)
        predictor, facts = cls(model, labels, vocabulary, articles=articles), ChargeFacts.of(cases)
        predictor._facts, predictor._training_size = predictor._facts.extended(facts), len(cases)
        if not has_backbone(model):
            predictor._recipe = ARCHITECTURES[architecture].recipe
            predictor._compile()
        if facts.pairs:
            predictor._decision = Decision(threshold=0.3)
        return predictor

    @property
    def articles(self) -> dict[str, list[int]]:
        """Each charge's articles of the law, where they are known."""
        return {label: list(self._facts.articles.get(label, [])) for label in self.labels}

    @property
    def can_explain(self) -> bool:
        """Whether the model routes its tokens to capsules, which `explain` needs."""
        return is_explainable(self.model)

    def predict(self, texts: Iterable[Text], *, top_k: int = 5) -> list[Prediction]:
        """For each text, read whole, the decision and the `top_k` likeliest charges."""
        documents = as_documents(texts, MAX_FACT_CHARACTERS)
        return answers([replace(d, text=self._ready(d.text)) for d in documents], self._run, top_k)

    def explain(self, text: str) -> Explanation:
        """What the model relied on for its first charge. A model of words shows the words."""
        [document] = as_documents([text], MAX_FACT_CHARACTERS)
        if self._explainer is None or self._explainer.model is not self.model:
            ngrams = self.vocabulary.get("ngrams", [])
            self._explainer = Explainer(self.model, self._encoder, ngrams)
        return self._explainer.explain(self._ready(document.text))

    def evaluate(self, cases: Iterable[Case]) -> ChargeReport:
        """Accuracy, macro F1, set F1 and more, against the charges of `cases`."""
        gold = checked_cases(cases)
        return score_charges(gold, self.predict(gold, top_k=1), self._facts.counts)

    def dataset(
        self,
        cases: Iterable[Case],
        *,
        training: bool = False,
        batch_size: int | None = None,
        max_tokens: int = 500,
        joined: float = 0.0,
        seed: int | None = None,
    ) -> tf.data.Dataset:
        """Batches of (ids, labels) for `model.fit` and `model.evaluate`.

        Args:
            cases: Labelled cases.
            training: Whether each epoch shuffles, draws one charge of a case that has several,
                and crops long cases. Otherwise a case comes whole, in order, with its first charge.
            batch_size: By default 64, or fewer for a small data set.
            max_tokens: The length of a crop.
            joined: For each case, this many more rows join two cases, to teach several charges.
            seed: Makes the draws repeatable.
        """
        examples = self._examples(self._ready_cases(cases))
        if not training:
            return examples.in_order(batch_size)
        return examples.shuffled(
            max_tokens=max_tokens, joined=joined, batch_size=batch_size, seed=seed
        )

    def add_labels(self, labels: Iterable[str]) -> None:
        """Adds the labels that are new, and keeps what the model knows. `model` is replaced."""
        if new := sorted(set(labels) - set(self.labels)):
            self.labels = self.labels + new
            self._new_labels.update(new if self._decision.is_fitted else ())
            self.model = charge_models.with_labels(self.model, len(self.labels))
            self._compile()

    def fit(
        self,
        train: Iterable[Case],
        dev: Iterable[Case],
        *,
        epochs: int = 30,
        learning_rate: float | None = None,
        loss: str | None = None,
        optimizer: str | None = None,
        augment: bool = True,
        max_tokens: int = 500,
        checkpoint: PathLike | None = None,
        distribution: keras.distribution.DataParallel | None = None,
        seed: int = 0,
        verbose: int = 1,
    ) -> training.History:
        """Trains as the paper does, keeps the most accurate epoch on `dev`, and calibrates there.

        It adds any new labels and compiles the model afresh. For an optimizer or callbacks of
        your own, call `model.fit` on `dataset`, and then `calibrate`.

        A predictor that is already calibrated is fine-tuned, and keeps what it knew. The weights
        that it had move at a share of the rate that grows with the size of `train`, and those of a
        new label move quickly.

        Args:
            train: The cases to learn from.
            dev: The cases that choose the epoch.
            epochs: Passes over `train`. A "tfidf-svm" is fitted once, by scikit-learn.
            learning_rate: Adam's peak; it warms up, and falls to a tenth along a cosine. By default
                0.003, or 0.001 on a backbone and for fine-tuning.
            loss: "focal" or "cross-entropy". By default the model's last, at first its paper's.
            optimizer: Likewise "adam"; or "adam-sgd", in which SGD runs the last 5 epochs of 30.
            augment: Whether to add joined cases, if `train` has cases with several charges.
            max_tokens: The length of the crop that a long case is trained on.
            checkpoint: A file for the state after each epoch. The same call goes on from it.
            distribution: On JAX, shares each batch among its devices. Each process calls `fit`.
            seed: For cropping and shuffling.
            verbose: 1 for Keras' progress bar, 0 for none. Epochs are logged at INFO.

        Returns:
            The `epoch`, `loss` and `dev_accuracy` of each epoch.
        """
        if epochs < 1:
            raise ValueError(f"Expected at least 1 epoch, got {epochs}.")
        train, dev = self._ready_cases(train), self._ready_cases(dev)
        recipe = Recipe(loss or self._recipe.loss, optimizer or self._recipe.optimizer)
        if has_backbone(self.model) and recipe.optimizer != "adam":
            raise ModelError("a model on a backbone trains with Adam alone")
        self._recipe, caution = recipe, self._caution()
        self.add_labels(charges_of(train))
        self._expect_known(charges_of(dev))
        facts, path = ChargeFacts.of(train), None if checkpoint is None else Path(checkpoint)
        tuning = self._fine_tuning(train, path)
        peak = learning_rate or (fine_tuning.RATE if tuning else fresh_rate(self.model))
        known_size, new_labels = tuning or FineTuning(0, set())
        share = fine_tuning.rate_share(len(train), known_size)
        is_new = [label in new_labels for label in self.labels]

        def finish() -> None:
            self._facts, self._training_size = self._facts.extended(facts), known_size + len(train)
            self._new_labels -= new_labels
            self._calibrate(dev, caution)
            self._compile()

        def dev_accuracy() -> float:
            report = self.evaluate(dev)
            return (report.accuracy if report.single_cases else report.multiple_set_f1) or 0.0

        if self.model.name == "tfidf_svm":
            self._fit_svms(train, self.labels, np.where(is_new, 1.0, share**2))
            finish()
            return [{"epoch": 1, "dev_accuracy": dev_accuracy()}]
        # Without SVMs for the new labels, the network would have to outweigh those of the older
        # ones. But an SVM is too sure of its own training cases, and would leave the network
        # nothing to learn from them, so it has only a share of its weight until training ends.
        needs_svms = new_labels and "ngrams" in self.vocabulary
        if needs_svms:
            self._fit_svms(train, new_labels, _SVM_SHARE_IN_TRAINING)
        if new_labels:  # their loss dwarfs the rest, and would drag the shared weights along
            share **= 2
        settings = (epochs, share * peak, augment, max_tokens, seed)
        try:
            history = train_network(
                self.model,
                recipe,
                self._examples(train),
                dev_accuracy,
                epochs=epochs,
                learning_rate=peak,
                rate_share=share,
                is_new=is_new,
                max_tokens=max_tokens,
                joined=0.1 if augment and facts.pairs else 0.0,
                seed=seed,
                checkpoint=path,
                run=(train, dev, self.labels, self.vocabulary, settings)
                + (recipe,) * (recipe != Recipe()),
                distribution=distribution,
                verbose=verbose,
            )
        finally:
            self._compile()  # Adam again, for a later `model.fit`
        if needs_svms:
            self._fit_svms(train, new_labels)
        finish()
        return history

    def add_ngrams(
        self,
        train: Iterable[Case],
        dev: Iterable[Case],
        *,
        descriptions: Mapping[str, str] | None = None,
        max_ngrams: int = 300_000,
        ngrams_per_label: int = 4096,
    ) -> dict[str, tuple[float, float]]:
        """Gives a trained model a second path: linear SVMs on character 1-, 2- and 3-grams.

        They are fitted on `train`. Their weight, and how much of the prior to take off, are chosen
        on `dev`, which then calibrates the whole. `model` is replaced.

        Args:
            train, dev: Labelled cases.
            descriptions: What some labels mean, such as their text in a statute. A text then counts
                for a label as far as it is like the description, which helps rare labels most.
            max_ngrams: How many of the commonest n-grams the SVMs may weigh.
            ngrams_per_label: How many of its largest weights each SVM keeps.

        Returns:
            The accuracy and macro F1 on `dev` of the "network", the "ngrams", and "both".
        """
        from legal_keras.tasks import ngrams  # scikit-learn is slow to import

        if "ngrams" in self.vocabulary or self.model.name == "tfidf_svm":
            raise ModelError("the model has its SVMs already")
        train, dev = self._ready_cases(train), self._ready_cases(dev)
        self._expect_known(charges_of(dev))
        if unknown := sorted(set(descriptions or {}) - set(self.labels)):
            raise InputError(f"there are descriptions of labels that the model lacks: {unknown}")
        vocabulary = self.vocabulary | {
            "ngrams": ngrams.common_ngrams(train, self._encoder, max_ngrams)
        }
        described = {label: self._ready(text) for label, text in (descriptions or {}).items()}
        linear = ngrams.fitted_layer(train, self.labels, vocabulary, described, ngrams_per_label)
        encoder, caution = Encoder(vocabulary), self._caution()
        self.model, scores = ngrams.blended(self.model, linear, encoder, self.labels, train, dev)
        self.vocabulary, self._encoder = vocabulary, encoder
        if self._decision.threshold < 1 and all(len(case.charges) == 1 for case in dev):
            dev += _joined(dev)  # so that the model goes on deciding on several charges
        self._decision = Decision()  # the logits have another scale now
        self._calibrate(dev, caution)
        self._compile()
        return scores

    def calibrate(self, dev: Iterable[Case], *, unrelated: Iterable[str] = ()) -> None:
        """Fits the probabilities, and the threshold for a further charge, to held-out cases.

        An earlier calibration is weighed against `dev`. The predictor keeps its caution on
        unrelated text, and its rule for a further charge unless many cases have several.

        Args:
            dev: Cases that the model was not trained on.
            unrelated: Texts to which no label applies, so that their like get low probabilities.
        """
        dev = self._ready_cases(dev)
        self._expect_known(charges_of(dev))
        dev += [Case(self._ready(document.text), []) for document in as_documents(unrelated)]
        self._calibrate(dev, self._caution())
        self._new_labels -= {charge for case in dev for charge in case.charges}

    def save(self, folder: PathLike, *, half_precision: bool = False) -> None:
        """Writes all but the optimizer to a folder. `half_precision` rounds the weights."""
        details: dict[str, Any] = {"decision": asdict(self._decision), "facts": asdict(self._facts)}
        details["recipe"] = asdict(self._recipe)
        details["new_labels"] = sorted(self._new_labels)
        stored = storage.Stored(
            self.name, self.labels, self.vocabulary, self.model, details, self._training_size
        )
        storage.save(folder, stored, half_precision=half_precision)

    def _examples(self, cases: Sequence[Case]) -> Examples:
        hints = dict(self.vocabulary.get("hints", ()))
        return Examples(cases, self._encoder, self.labels, [*self.model.input], hints)

    def _fine_tuning(self, train: Sequence[Case], checkpoint: Path | None) -> FineTuning | None:
        """None for an untrained model. A run that this predictor began goes on as it began."""
        if checkpoint in self._begun and checkpoint.exists():
            return self._begun[checkpoint]
        tuning = None
        if self._decision.is_fitted:
            tuning = FineTuning(self._training_size, self._new_labels & set(charges_of(train)))
        self._begun = {checkpoint: tuning} if checkpoint else {}
        return tuning

    def _caution(self) -> dict[str, float]:
        """The unrelated texts that get no charge now, each with its highest probability."""
        if not self._decision.is_fitted:
            return {}
        texts = law.unrelated_texts()
        outputs = self._run([text.encode() for text in texts])
        found = zip(texts, outputs["scores"][:, 0], outputs["count"], strict=True)
        return {text: float(score) for text, score, count in found if not count}

    def _calibrate(self, dev: Sequence[Case], caution: Mapping[str, float]) -> None:
        logits = logits_for(self.model, self._encoder, [*(case.fact for case in dev), *caution])
        size = size_of_several = 0.0
        if self._decision.is_fitted:
            size = min(self._training_size * _USUAL_DEV_SHARE, _MAX_PRIOR_SIZE)
            least = float(self._decision.threshold < 1)  # it has a rule for a further charge
            pairs = max(self._facts.pair_count * _USUAL_DEV_SHARE, least)
            size_of_several = min(pairs, _MAX_PRIOR_SIZE_OF_SEVERAL)
        prior = Prior(size, size_of_several, logits[len(dev) :], np.array(list(caution.values())))
        self._decision = self._decision.refitted(
            logits[: len(dev)], truth_of(dev, self.labels), self._facts.together(self.labels), prior
        )

    def _fit_svms(self, cases: Sequence[Case], labels: Iterable[str], shares: Any = 1.0) -> None:
        """Fits an SVM for each of `labels`, on the terms that the model has. See `fit_units`."""
        from legal_keras.tasks import svms

        terms = "ngrams" if "ngrams" in self.vocabulary else "tokens"
        rows = [row[terms] for row in encoded([case.fact for case in cases], self._encoder)]
        truth = truth_of(cases, self.labels) & np.isin(self.labels, list(labels))
        linear = self.model.get_layer("linear")
        is_tuned = terms == "ngrams"
        svms.fit_units(linear, rows, truth, scale=svms.AS_LOGITS, tuned=is_tuned, shares=shares)

    def _ready(self, text: str) -> str:
        return self._encoder.ready(text)

    def _ready_cases(self, cases: Iterable[Case]) -> list[Case]:
        return [replace(case, fact=self._ready(case.fact)) for case in checked_cases(cases)]

    def _compile(self) -> None:
        if self._decision.is_fitted:
            share = fine_tuning.COMPILED_SHARE
            rates = (share * fine_tuning.RATE, share * BACKBONE_RATE)
            scales = rate_scales(self.model, [x in self._new_labels for x in self.labels], share)
            self._recipe.compile(self.model, *rates, scales=scales)
        else:
            self._recipe.compile(self.model)

    @classmethod
    def _read(cls, folder: Path) -> Self:
        stored = storage.load(folder)
        predictor = cls(stored.model, stored.labels, stored.vocabulary)
        predictor._facts = ChargeFacts(**stored.details["facts"])
        predictor._decision = Decision(**stored.details["decision"])
        predictor._recipe = Recipe(**stored.details.get("recipe", {}))
        predictor._new_labels = set(stored.details.get("new_labels", ()))
        size = stored.training_size or predictor._facts.size
        predictor._training_size = size or _USUAL_TRAINING_SIZE
        predictor._compile()
        return predictor

    def _graph_parts(self) -> Sequence[Any]:
        return self.model, self._encoder, self._facts, self._decision

    def _trace(self) -> Any:
        return charge_graph(self.model, self._encoder, self.labels, self._facts, self._decision)

    def _tables(self) -> Sequence[tf.Module]:
        return [self._encoder]


def _joined(cases: Sequence[Case]) -> list[Case]:
    """Cases with two charges, each made of two neighbours whose charges differ."""
    pairs = (pair for pair in pairwise(cases) if pair[0].charges != pair[1].charges)
    return [Case(f"{a.fact} {b.fact}", a.charges + b.charges) for a, b in pairs]
