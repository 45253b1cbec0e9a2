"""The half of `ChargePredictor` that predicts, explains and evaluates."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import keras
import tensorflow as tf

from legal_keras.data.cases import (
    DEFAULT_TOP_K,
    Case,
    Explanation,
    Prediction,
    validate_cases,
)
from legal_keras.data.defendants import validate_names
from legal_keras.display import Answers, with_progress
from legal_keras.errors import InputError
from legal_keras.evaluation import ChargeReport, score_charges
from legal_keras.saved_model.signature import (
    DEFENDANTS,
    NamesByText,
    Outputs,
    Text,
    request_batches,
)
from legal_keras.tasks.base import Graph, Task
from legal_keras.tasks.charges.case_rows import run_within_limits, text_as_read
from legal_keras.tasks.charges.encoder import Encoder, Vocabulary
from legal_keras.tasks.charges.inference.decision import Decider
from legal_keras.tasks.charges.inference.evidence import Scorer
from legal_keras.tasks.charges.inference.explanation import Explainer, is_explainable
from legal_keras.tasks.charges.inference.facts import batch_function
from legal_keras.tasks.charges.inference.graph import charge_graph
from legal_keras.tasks.charges.inference.marker_svms import MarkerSVMs
from legal_keras.tasks.charges.label_statistics import LabelStatistics
from legal_keras.tasks.charges.networks import check_output_shape
from legal_keras.tasks.charges.spec import CHARGES
from legal_keras.tasks.custom_models import with_named_inputs


class ChargeTask(Task):
    """A charge model with its decision rules. `ChargePredictor` adds training and saving."""

    name = CHARGES.name
    _warm_up_text = "被告人某甲趁无人之机，窃取他人手机一部。被告人某乙明知是赃物，仍予以收购。"
    _warm_up_defendants = "某甲"

    def __init__(self, model: keras.Model, labels: Sequence[str], vocabulary: Vocabulary) -> None:
        super().__init__(labels)
        self.vocabulary = dict(vocabulary)
        self._encoder = Encoder(self.vocabulary)
        self.model = with_named_inputs(model, dict.fromkeys(self._encoder.input_names, (None,)))
        check_output_shape(self.model, len(labels))
        self._statistics, self._decider = LabelStatistics(), Decider()
        self._marker_svms: MarkerSVMs | None = None
        self._ignores_padding = False  # true of our own models, which allows fuller batches
        self._explainer: Explainer | None = None

    @property
    def articles(self) -> dict[str, list[str]]:
        """Each charge's articles of the law, such as "264" or "133之一", where they are known."""
        return {label: list(self._statistics.articles.get(label, [])) for label in self.labels}

    @property
    def can_explain(self) -> bool:
        """Whether the model routes its tokens to capsules, which `explain` needs."""
        return is_explainable(self.model)

    def predict(
        self,
        texts: Iterable[Text],
        *,
        defendants: NamesByText | None = None,
        top_k: int = DEFAULT_TOP_K,
    ) -> list[Prediction]:
        """Reads each text whole, and returns the charges of the case and of each defendant.

        Args:
            texts: Strings, documents, cases, or rows such as `{"text": ..., "defendants": [...]}`.
            defendants: The defendants' names for each text, or None for a text's own. A text with
                no names has them found in its facts.
            top_k: The length of a ranking. A defendant's has 20 charges at most.
        """
        documents = CHARGES.documents(texts, defendants)
        prepared = [replace(x, text=self._encoder.prepare(x.text)) for x in documents]
        answer = partial(CHARGES.answers, run=self._run, top_k=top_k)
        predictions: list[Prediction] = Answers()
        for batch in with_progress(request_batches(prepared)):
            for _, answers in run_within_limits(answer, batch):
                predictions += answers
        return predictions

    def explain(
        self,
        text: str,
        *,
        charge: str | None = None,
        defendant: str | None = None,
        defendants: Sequence[str] | None = None,
    ) -> Explanation:
        """Returns what the model relied on for a charge.

        For a model of segmented words, the explanation indexes the segmented text.

        Args:
            text: The facts of the case.
            charge: One of the labels. By default it is the first of the ranking.
            defendant: The one whose charge it is. Only the clauses about them have any weight.
            defendants: The names of the case's defendants. By default they are found in the facts.
        """
        if charge is not None and charge not in self.labels:
            raise InputError(f"the model has no charge {charge!r}")
        if self._explainer is None or self._explainer.model is not self.model:
            self._explainer = Explainer(self.model, self._encoder)
        own = validate_names([defendant], "defendant")
        names = validate_names([*validate_names(defendants, "defendants"), *own], "defendants")
        [document] = CHARGES.documents([text], [names])
        case = Case(self._encoder.prepare(document.text), [], defendants=names)
        folded = text_as_read(self._scorer(), case, own[0] if own else None)
        if charge is None:
            [prediction] = self.predict([case], top_k=1)
            ranking = next((x for x in prediction.defendants if x.name in own), prediction).ranking
            charge = ranking[0].name if ranking else self.labels[0]
        return self._explainer.explain(case.fact, folded, self.labels.index(charge))

    def evaluate(self, cases: Iterable[Case]) -> ChargeReport:
        """Returns the accuracy, macro F1, set F1 and more, against the charges of `cases`."""
        gold = validate_cases(cases)
        return score_charges(gold, self.predict(gold, top_k=1), self._statistics.counts)

    def _graph_parts(self) -> Sequence[Any]:
        return self.model, self._encoder, self._statistics, self._decider, self._marker_svms

    def _build_graph(self) -> Graph:
        scorer = self._scorer()
        answer = charge_graph(scorer, self._statistics, self._decider)
        return lambda text, defendants: answer(scorer.read(text, defendants))

    def _run(self, text: list[bytes], **others: list[bytes]) -> Outputs:
        """Runs the two halves of the graph in turn, since all models share the first, large one."""
        names = others.get(DEFENDANTS, [b""] * len(text))
        batch = self._scorer().read(tf.constant(text), tf.constant(names))

        def trace() -> Any:
            return batch_function(
                charge_graph(self._scorer(), self._statistics, self._decider), batch
            )

        return {name: x.numpy() for name, x in self._traced_once("answer", trace)(batch).items()}

    def _scorer(self) -> Scorer:
        return Scorer(
            self.model, self._encoder, self.labels, self._ignores_padding, self._marker_svms
        )

    def _lookup_tables(self) -> Sequence[tf.Module]:
        return [self._encoder]
