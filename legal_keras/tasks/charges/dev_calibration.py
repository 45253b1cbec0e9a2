"""Fits a predictor's decision rules to held-out cases."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from legal_keras.data import law
from legal_keras.data.cases import Case
from legal_keras.tasks.charges.batches import multi_hot
from legal_keras.tasks.charges.case_rows import labelled_defendants, read_batches, training_rows
from legal_keras.tasks.charges.inference.decision import Decider, case_signals
from legal_keras.tasks.charges.inference.evidence import Evidence, Scorer, joined
from legal_keras.tasks.charges.inference.facts import batch_function
from legal_keras.tasks.charges.label_statistics import LabelStatistics

logger = logging.getLogger(__name__)

_JOINED_SHARE, _FEW_JOINED = 0.2, 50  # The pairs of cases that teach the rule for a second offence.
_MIN_DEFENDANTS = 100  # It takes this many labelled defendants to fit rules of their own.


class _Findings(NamedTuple):
    """What a model finds in some cases."""

    evidence: Evidence
    passes_screen: list[bool]  # for each case
    places: list[int]  # of the labelled defendants, among the evidence's defendants
    defendants: list[Case]  # their labels


def refitted_decider(
    decider: Decider,
    scorer: Scorer,
    statistics: LabelStatistics,
    dev: Sequence[Case],
    *,
    training_size: int,
    anchors: Mapping[str, float],
    allows_several: bool = False,
) -> Decider:
    """Returns rules that have moved from `decider` to fit `dev`.

    Args:
        decider: The present rules. They count for more, the more the model has learned from.
        scorer: The model.
        statistics: Those of its training cases.
        dev: Held-out cases. One with no charge is a text to which no label applies.
        training_size: The number of cases that the model has learned from.
        anchors: Texts whose first charge is to keep its present probability, with that probability.
        allows_several: Whether to fit a rule for a further charge even if no case has one.
    """
    calibrator, cooccurrence = decider.cases, statistics.cooccurrence(scorer.labels)
    prior = calibrator.prior(training_size, statistics.pair_count)
    several = sum(len(case.charges) > 1 for case in dev)
    refits_others = several >= prior.size_of_several
    reads_episodes = bool(several or allows_several) if refits_others else decider.reads_episodes
    cases = list(dev)
    if refits_others and reads_episodes:
        cases += _joined_pairs(training_rows(scorer, dev)[0])  # A verdict would hide what follows.

    texts = [*cases, *(Case(text, []) for text in anchors)]
    evidence, passes_screen, places, defendants = _findings(scorer, texts, reads_episodes)
    signals, anchor_signals = np.split(case_signals(evidence).numpy(), [len(cases)])
    truth, anchored = (
        multi_hot(cases, scorer.labels),
        (anchor_signals, np.array([*anchors.values()])),
    )
    # The first charge of a joined case is nearly always right, so many would inflate its scores.
    mostly_real = signals[: len(dev) + _FEW_JOINED], truth[: len(dev) + _FEW_JOINED]
    calibrator = calibrator.with_first_refitted(*mostly_real, cooccurrence, prior.size, anchored)
    if refits_others:
        calibrator = calibrator.with_others_refitted(
            signals, truth, cooccurrence, _weights(truth, len(dev))
        )
    is_screened = _suits_the_screen(scorer.labels, dev, passes_screen[: len(dev)])
    if decider.is_screened and not is_screened:
        logger.warning(
            "Most of these cases do not read as crimes, so no text is screened out any more"
        )
    decider = replace(
        decider, cases=calibrator, reads_episodes=reads_episodes, is_screened=is_screened
    )

    truth = multi_hot(defendants, scorer.labels).reshape(len(places), len(scorer.labels))
    if (is_known := truth.any(axis=1)).sum() < _MIN_DEFENDANTS:
        return decider
    return decider.with_defendants_refitted(
        evidence, np.array(places)[is_known], truth[is_known], cooccurrence
    )


def _findings(scorer: Scorer, cases: Sequence[Case], reads_episodes: bool) -> _Findings:
    batches: list[Evidence] = []
    passes_screen, places, defendants, graph = [], [], [], None
    for own, batch in read_batches(scorer, cases):
        graph = graph or batch_function(
            lambda x: scorer.evidence(x, reads_episodes=reads_episodes), batch
        )
        offset = sum(len(earlier.defendant_rows) for earlier in batches)
        for source, case, name in labelled_defendants(own, batch):
            places.append(offset + source)
            defendants.append(Case("", case.charges_by_defendant[name]))
        batches.append(graph(batch))
        passes_screen += (batch.screened.reasons == "").numpy().tolist()
    return _Findings(joined(batches), passes_screen, places, defendants)


def _joined_pairs(cases: Sequence[Case]) -> list[Case]:
    """Returns cases of two offences, each made of two cases that have one charge."""
    single = sorted((x for x in cases if len(x.charges) == 1), key=lambda case: len(case.fact))
    least = _FEW_JOINED if len(single) == len(cases) else 0
    count = max(int(_JOINED_SHARE * len(single)), least)
    # Short cases are drawn more often, since users often state an offence in one sentence.
    pairs = (len(single) * np.random.default_rng(0).random((count, 2)) ** 3).astype(int)
    return [
        Case(f"{single[a].fact} {single[b].fact}", single[a].charges + single[b].charges)
        for a, b in pairs
        if single[a].charges != single[b].charges
    ]


def _weights(truth: NDArray[np.bool_], real: int) -> NDArray[np.float64]:
    """Weighs the cases as if half had several charges. The first `real` are not joined ones.

    Users' cases have several far more often than data sets do. Joined cases are easier than real
    ones, so they count only if no real case has several.
    """
    sizes = truth.sum(axis=1)
    several = (sizes > 1) & (np.arange(len(sizes)) < real)
    groups = sizes == 1, several if several.any() else sizes > 1
    return np.asarray(sum(group / max(group.sum(), 1) for group in groups))


def _suits_the_screen(labels: Sequence[str], dev: Sequence[Case], passes: Sequence[bool]) -> bool:
    """Returns whether the labels are offences, and most of the cases of those pass the screen."""
    is_crime = np.array([any(map(law.find_offence, case.charges)) for case in dev])
    return law.are_offences(labels) and bool(2 * (is_crime & passes).sum() >= is_crime.sum())
