"""The n-gram path: linear SVMs on character n-grams, weighed against a network."""

import logging
from collections.abc import Mapping, Sequence
from itertools import islice, product
from typing import Any, NamedTuple

import keras
import numpy as np
from numpy.typing import NDArray

from legal_keras.data.cases import Case
from legal_keras.data.names import PersonNames
from legal_keras.errors import InputError
from legal_keras.evaluation.classification import LabelScores
from legal_keras.layers import TfidfLinear
from legal_keras.models.sattcaps import with_ngrams
from legal_keras.tasks.charges import svms
from legal_keras.tasks.charges.batches import multi_hot
from legal_keras.tasks.charges.encoder import Encoder, Vocabulary
from legal_keras.tasks.charges.inference.logits import predict_logits
from legal_keras.text.ngrams import ngram_keys, ngram_of
from legal_keras.text.vocabularies import string_batches

logger = logging.getLogger(__name__)

_WEIGHTS = (8, 12, 6, 16, 4, 24, 2, 1)  # of the SVMs beside the network; a tie goes to the first
_PRIOR_POWERS = (0.5, 0.25, 0.75, 0.0, 1.0)

Array = NDArray[Any]


class Blend(NamedTuple):
    """How the two paths add up: log p(network) + weight * SVM - prior_power * log prior."""

    weight: float
    prior_power: float


def common_ngrams(cases: Sequence[Case], encoder: Encoder, limit: int) -> list[str]:
    """Returns the n-grams in the most cases, and in two at least, that hold no one's name."""
    batches = (ngram_keys(encoder.fold(x)).numpy() for x in string_batches([x.fact for x in cases]))
    rows = [np.unique(keys[keys > 0]) for batch in batches for keys in batch]
    keys, spread = np.unique(np.concatenate(rows), return_counts=True)
    names, commonest = PersonNames(cases), np.argsort(-spread, kind="stable")[: (spread > 1).sum()]
    nameless = (key for key in keys[commonest].tolist() if not names.found_in(ngram_of(key)))
    if not (kept := sorted(islice(nameless, limit))):
        raise InputError("no n-gram occurs in two of the training cases")
    return [*map(ngram_of, kept)]


def fit_ngram_layer(
    cases: Sequence[Case],
    labels: Sequence[str],
    vocabulary: Vocabulary,
    descriptions: Mapping[str, str],
    ngrams_per_label: int,
) -> TfidfLinear:
    """Returns a layer with an SVM for each label, fitted on the n-grams of `vocabulary`."""
    count, texts = len(vocabulary["ngrams"]), [*(x.fact for x in cases), *descriptions.values()]
    linear = TfidfLinear(count + 1, len(labels), min(ngrams_per_label, count), name="linear")
    linear.build((None, None))
    linear.bias.assign(np.full(len(labels), -1.0))  # for a label with no case
    rows = [row["ngrams"] for row in Encoder(vocabulary).encode(texts)]
    described = dict(zip(map(labels.index, descriptions), rows[len(cases) :], strict=True))
    svms.fit_idf(linear, rows[: len(cases)])
    svms.fit_svms(linear, rows[: len(cases)], multi_hot(cases, labels), descriptions=described)
    return linear


def blend_with_network(
    network: keras.Model,
    linear: TfidfLinear,
    encoder: Encoder,
    labels: Sequence[str],
    train: Sequence[Case],
    dev: Sequence[Case],
    *,
    ignores_padding: bool,
) -> tuple[keras.Model, dict[str, tuple[float, float]]]:
    """Returns a model of both paths in the blend that is best on `dev`, and their scores there."""
    both = with_ngrams(network, linear)
    alone = keras.Model({"ngrams": both.input["ngrams"]}, linear.output)
    texts, truth = [case.fact for case in dev], multi_hot(dev, labels)
    paths = {
        "network": predict_logits(network, encoder, texts, ignores_padding=ignores_padding),
        "ngrams": predict_logits(alone, encoder, texts, ignores_padding=True),
    }
    log_prior = np.log(multi_hot(train, labels).mean(axis=0) + 0.5 / len(train))

    def logits_of(blend: Blend) -> Array:
        return np.asarray(
            paths["network"] + blend.weight * paths["ngrams"] - blend.prior_power * log_prior
        )

    blends = map(Blend._make, product(_WEIGHTS, _PRIOR_POWERS))
    best = max(blends, key=lambda blend: sum(_accuracy_and_f1(logits_of(blend), truth)))
    logger.info("N-grams weigh %g times the network; rare labels get a lift of %g", *best)
    linear.kernel.assign(linear.kernel * best.weight)
    linear.bias.assign(best.weight * linear.bias.numpy() - best.prior_power * log_prior)
    paths["both"] = logits_of(best)
    return both, {name: _accuracy_and_f1(logits, truth) for name, logits in paths.items()}


def _accuracy_and_f1(logits: Array, truth: Array) -> tuple[float, float]:
    """Scores the highest logit, on the rows of `truth` that have one label, or else on all."""
    alone = truth.sum(axis=1) == 1
    rows = alone if alone.any() else slice(None)
    found = logits[rows].argmax(axis=1)
    true = np.where(truth[rows][np.arange(len(found)), found], found, truth[rows].argmax(axis=1))
    scores = LabelScores(true, found, truth.shape[1])
    return scores.accuracy, scores.macro_f1()
