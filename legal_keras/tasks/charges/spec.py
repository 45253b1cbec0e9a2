"""The charge task and its architectures, as the catalog knows them."""

from pathlib import Path
from typing import Any, Literal

from legal_keras.catalog import Architecture, Option, TaskSpec
from legal_keras.data import law
from legal_keras.data.case_files import find_attributes_file
from legal_keras.data.cases import (
    DEFAULT_TOP_K,
    MAX_FACT_CHARACTERS,
    Charge,
    Defendant,
    Prediction,
    charges_of,
)
from legal_keras.data.records import Document
from legal_keras.saved_model.signature import Outputs
from legal_keras.tasks.options import AUGMENT, BACKBONE, UNITS, VECTORS

Loss = Literal["focal", "cross-entropy"]
Optimizer = Literal["adam", "adam-sgd"]

DEFAULT_MAX_TOKENS = 500  # the length of a training crop, as in the paper


def read_answer(
    document: Document, outputs: Outputs, row: int, *, top_k: int = DEFAULT_TOP_K
) -> Prediction:
    """Returns the prediction in one row of the graph's outputs."""
    if top_k < 1:
        raise ValueError(f"Expected a top_k of at least 1, got {top_k}.")
    charges, ranking = _decision_and_ranking(outputs, "", row, top_k)
    if "defendants" not in outputs:  # The first release exported only the case's own charges.
        reason: Any = None if charges else "uncertain" if ranking else "no_text"
        return Prediction(charges, ranking, document.id, reason=reason)
    defendants = [
        Defendant(name.decode(), *_decision_and_ranking(outputs, "defendant_", (row, n), top_k))
        for n, name in enumerate(outputs["defendants"][row])
        if name
    ]
    reason, verdict = (outputs[name][row].decode() or None for name in ("reason", "verdict"))
    return Prediction(charges, ranking, document.id, defendants, reason, verdict)


def _decision_and_ranking(
    outputs: Outputs, prefix: str, index: int | tuple[int, int], top_k: int
) -> tuple[list[Charge], list[Charge]]:
    """Reads the outputs whose names start with `prefix`, for one case or one defendant."""
    names, scores, articles, count = (
        outputs[prefix + name][index] for name in ("charges", "scores", "articles", "count")
    )
    needed = max(count, top_k) if scores.any() else 0  # no text, so no ranking
    ranked = [
        _charge(name.decode(), float(score), cited.decode())
        for name, score, cited in zip(names[:needed], scores, articles, strict=False)
    ]
    return ranked[:count], ranked[:top_k]


def _charge(name: str, score: float, articles: str) -> Charge:
    offence = law.find_offence(name)
    current_name = offence.current_name if offence else None
    return Charge(name, score, articles.split(",") if articles else [], current_name)


TOP_K = Option("top_k", int, f"The length of a ranking. [default: {DEFAULT_TOP_K}]")
ARTICLES = Option("articles", bool, "Print the articles' text, which the HTML page always has.")
SEGMENTED = Option("segmented", bool, "Read the words between spaces.")
NGRAMS = Option("ngrams", bool, "Add SVMs on character n-grams, as the preset has.")
LOSS = Option("loss", Loss, "The loss. [default: that of the model's paper]")
OPTIMIZER = Option(
    "optimizer", Optimizer, "Adam alone, or with the SAttCaps paper's SGD finish. [default: adam]"
)
CAPSULES = Option("num_capsules", int, "The number of capsules.", flag="--capsules")
CAPSULE_DIM = Option("capsule_dim", int, "The size of a capsule.")
MAX_WORDS = Option("max_words", int, "Use this many words in place of character n-grams.")
ATTRIBUTES = Option(
    "attributes",
    Path,
    "The charges' attributes. [default: a file named attributes beside --train, or our own table]",
    metavar="FILE",
    read="legal_keras.data:read_attributes",
    if_absent=lambda paths: find_attributes_file(paths.train_file),
)

_SPARK_CHARGES = (
    "array<struct<name: string, score: double, articles: array<string>, current_name: string>>"
)
_SPARK_COLUMNS = {
    "charges": _SPARK_CHARGES,
    "ranking": _SPARK_CHARGES,
    "defendants": (
        f"array<struct<name: string, charges: {_SPARK_CHARGES}, ranking: {_SPARK_CHARGES}>>"
    ),
    "reason": "string",
    "verdict": "string",
}

CHARGES = TaskSpec(
    name="charges",
    task_class="legal_keras.tasks.charges.predictor:ChargePredictor",
    builder="legal_keras.tasks.charges.builders:build_on_tokens",
    command="charge",
    help="""Predict the charges from the facts of cases.

    The charges of the decision are starred. In HTML, a local model of capsules also shades the
    facts by what it relied on. This aids research and triage, and decides nothing about a person.
    """,
    default_model="chinese_charges",
    example_noun="cases",
    read_labelled="legal_keras.data:read_cases",
    labels_of=charges_of,
    outputs=frozenset({"charges", "articles", "scores", "count"}),
    read_answer=read_answer,
    formats={
        "text": "legal_keras.views.writers:write_charges_text",
        "html": "legal_keras.views.writers:write_charges_html",
        "csv": "legal_keras.views.writers:write_charges_csv",
        "xlsx": "legal_keras.views.writers:write_charges_xlsx",
    },
    spark_columns=_SPARK_COLUMNS,
    max_characters=MAX_FACT_CHARACTERS,
    reads_defendants=True,
    metric="dev_accuracy",
    epochs=30,
    create_options=(VECTORS, SEGMENTED),
    fit_options=(AUGMENT, LOSS, OPTIMIZER, NGRAMS),
    fit_default_names=(LOSS.name, OPTIMIZER.name),
    predict_options=(TOP_K,),
    format_options={"text": (ARTICLES,)},
    describe_agreement="legal_keras.evaluation.agreement:charge_agreement",
)

_PLAIN_TRAINING = {"loss": "cross-entropy"}


def _sattcaps(name: str, summary: str, **defaults: Any) -> Architecture:
    return Architecture(
        name,
        CHARGES.name,
        summary,
        model="legal_keras.models:sattcaps",
        builder="legal_keras.tasks.charges.builders:build_on_tokens_or_backbone",
        options=(UNITS, CAPSULES, CAPSULE_DIM, BACKBONE),
        defaults=defaults,
    )


SPECS = (
    CHARGES,
    _sattcaps("sattcaps", "a BiLSTM and self-attentive capsules"),
    _sattcaps("sattcaps-lstm", "an LSTM and self-attentive capsules", bidirectional=False),
    _sattcaps(
        "capsule-lstm", "an LSTM and plain capsules", bidirectional=False, self_attentive=False
    ),
    _sattcaps("capsule-bilstm", "a BiLSTM and plain capsules", self_attentive=False),
    Architecture(
        "cnn-capsule",
        CHARGES.name,
        "convolutions and plain capsules",
        model="legal_keras.models:cnn_capsule",
        options=(UNITS, CAPSULES, CAPSULE_DIM),
        fit_defaults=_PLAIN_TRAINING,
    ),
    Architecture(
        "secaps",
        CHARGES.name,
        "two layers of an LSTM and capsules, beside attention over the words",
        model="legal_keras.models:secaps",
        options=(UNITS, CAPSULES, CAPSULE_DIM),
    ),
    Architecture(
        "attribute-attentive",
        CHARGES.name,
        "LSTMs that predict ten attributes with the charge",
        model="legal_keras.models:attribute_attentive",
        builder="legal_keras.tasks.charges.builders:build_with_attributes",
        options=(UNITS, ATTRIBUTES),
        fit_defaults=_PLAIN_TRAINING,
    ),
    Architecture(
        "fact-law-attention",
        CHARGES.name,
        "attention over the facts and the likeliest articles",
        model="legal_keras.models:fact_law_attention",
        builder="legal_keras.tasks.charges.builders:build_with_articles",
        options=(UNITS,),
        fit_defaults=_PLAIN_TRAINING,
    ),
    Architecture(
        "cnn",
        CHARGES.name,
        "convolutions, max-pooled",
        model="legal_keras.models:cnn",
        options=(UNITS,),
        fit_defaults=_PLAIN_TRAINING,
    ),
    Architecture(
        "lstm",
        CHARGES.name,
        "two LSTMs, max-pooled",
        model="legal_keras.models:lstm",
        options=(UNITS,),
        fit_defaults=_PLAIN_TRAINING,
    ),
    Architecture(
        "tfidf-svm",
        CHARGES.name,
        "linear SVMs on TF-IDF",
        model="legal_keras.models.baselines:tfidf_svm",
        builder="legal_keras.tasks.charges.builders:build_linear",
        options=(MAX_WORDS,),
        fit_defaults=_PLAIN_TRAINING,
        unsupported=(VECTORS, NGRAMS, LOSS, OPTIMIZER),
    ),
)
