"""Renders predicted charges and their explanations as HTML (Le et al., 2020, figure 5)."""

import heapq
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import pairwise, zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from legal_keras.data.cases import HAN, Explanation, Prediction
from legal_keras.views import charge_wording, markup
from legal_keras.views.pages import generate
from legal_keras.views.spool import spooled_lines

_DARKEST_SHADE = 9
# Values above this quantile get the darkest shade, so that one outlier does not fade the rest.
_DARKEST_QUANTILE = 0.98

# The model reads the whole text for each quotation, so a long case gets fewer.
_MIN_QUOTES, _MAX_QUOTES, _QUOTED_CHARACTERS = 4, 60, 300_000
_CLAUSES_PER_QUOTE = 3
_WEAKEST_CLAUSE = 0.1  # as a share of the strongest one's strength
_CLAUSE = re.compile("[^，。；！？]{1,60}[，。；！？]?")

Explain = Callable[..., Explanation]


def charges_html(
    predictions: Iterable[Prediction],
    facts: Iterable[str | Explanation],
    *,
    explain: Explain | None = None,
) -> str:
    """Renders each case's charges, defendants and facts as a self-contained HTML page.

    Args:
        predictions: The prediction for each case.
        facts: The facts of each case, in the same order. If they are given as an `Explanation`, the
            text is shaded to show what the model relied on.
        explain: The `explain` method of the model. With it, the facts are shaded, and the page
            quotes the words behind each defendant's charges.

    Returns:
        The page's HTML, which contains no JavaScript.
    """
    return "".join(html_chunks((*case, explain) for case in zip(predictions, facts, strict=True)))


def html_chunks(
    cases: Iterable[tuple[Prediction, str | Explanation, Explain | None]],
) -> Iterator[str]:
    """Yields the page of `charges_html` in chunks, with only one case in memory at a time."""
    ids: list[object] = []  # of the first two, since the title names a lone case
    capsule_counts = {0}

    def counted() -> Iterator[dict[str, Any]]:
        for prediction, facts, explain in cases:
            if len(ids) < 2:
                ids.append(prediction.id)
            values = _template_values(prediction, facts, explain)
            capsule_counts.add(len(values.get("capsules", ())))
            yield values

    body = generate("charge_articles.html", {"cited": markup.format_articles}, cases=counted())
    with spooled_lines(body) as articles:  # The styles come first, with one for each capsule.
        views = max(capsule_counts) + 1
        yield from generate("charges.html", {}, articles=articles, ids=ids, views=views)


def _template_values(
    prediction: Prediction, facts: str | Explanation, explain: Explain | None
) -> dict[str, Any]:
    """Returns the values that the template needs for one case."""
    text = facts if isinstance(facts, str) else facts.text
    ranking = charge_wording.listed_charges(prediction)
    shown = charge_wording.decided_charges(prediction) + (ranking if prediction.charges else [])
    case: dict[str, Any] = {
        "id": prediction.id,
        "notices": charge_wording.notices(prediction),
        "decided": prediction.charges,
        "ranking": ranking,
        "nearest": charge_wording.NEAREST,
        "sole_defendant": charge_wording.sole_defendant(prediction),
        "defendants": charge_wording.listed_defendants(prediction),
        "undecided": charge_wording.why_undecided,
        "articles": charge_wording.statute_articles(shown),
        "quotes": {},
        "text": text,
        "language": "zh" if re.search(f"[{HAN}]", text) else "",
    }
    if explain:
        names = [defendant.name for defendant in prediction.defendants] or None
        explain_case = partial(explain, text, defendants=names)
        wanted = _charges_to_quote(prediction)
        limit = max(_MIN_QUOTES, min(_MAX_QUOTES, _QUOTED_CHARACTERS // max(len(text), 1)))
        case["quotes"] = {
            (name, charge): _quote(explain_case(charge=charge, defendant=name))
            for name, charge in wanted[:limit]
        }
        case["unquoted"] = len(wanted[limit:])
        if isinstance(facts, str) and prediction.charges:
            facts = explain_case(charge=prediction.charges[0].name)
    if isinstance(facts, str) or not prediction.charges:
        return case
    # View 0 combines all the capsules that support the charge, and view n shows capsule n alone.
    case["routed"] = _shaded_runs(facts.text, np.vstack([_through_capsules(facts), facts.routed]))
    case["capsules"] = sorted(enumerate(facts.support.tolist(), start=1), key=lambda x: -x[1])
    if facts.weights is not None:
        case["weighed"] = _shaded_runs(facts.text, facts.weights[None])
        case["ngrams"] = facts.ngrams
    return case


def _charges_to_quote(prediction: Prediction) -> list[tuple[str | None, str]]:
    """Returns pairs of a defendant's name and a charge, with everyone's first charge first.

    Without listed defendants the name is None. The shaded facts already explain a lone charge.
    """
    if defendants := charge_wording.listed_defendants(prediction):
        own = ([(x.name, charge.name) for charge in x.charges] for x in defendants)
        return [pair for same_rank in zip_longest(*own) for pair in same_rank if pair]
    return [(None, x.name) for x in prediction.charges] if len(prediction.charges) > 1 else []


def _quote(explanation: Explanation) -> list[tuple[str, str]]:
    """Returns the few clauses that added most to a charge, in the text's order, as shaded runs."""
    amounts = _through_capsules(explanation)
    if explanation.weights is not None:
        amounts = np.maximum(amounts + explanation.weights, 0)
    # Squares favour a few telling words over a long clause of faint ones.
    strengths = {
        match.span(): float(np.square(amounts[slice(*match.span())]).sum())
        for match in _CLAUSE.finditer(explanation.text)
    }
    best = heapq.nlargest(_CLAUSES_PER_QUOTE, strengths, key=strengths.__getitem__)
    spans = sorted(x for x in best if strengths[x] > _WEAKEST_CLAUSE * strengths[best[0]])
    text, parts, position = "", [], None
    for start, end in spans:
        gap = "" if position in (None, start) else " … "
        text += gap + explanation.text[start:end]
        parts += [np.zeros(len(gap), np.float32), amounts[start:end]]
        position = end
    return _shaded_runs(text, np.concatenate(parts)[None]) if spans else []


def _through_capsules(explanation: Explanation) -> NDArray[np.float32]:
    """Shares the support of each capsule among the characters that were routed to it."""
    routed = explanation.routed
    shares = routed / np.maximum(routed.sum(axis=1, keepdims=True), 1e-9)
    return np.asarray(np.maximum(explanation.support, 0) @ shares, np.float32)


def _shaded_runs(text: str, amounts: NDArray[np.float32]) -> list[tuple[str, str]]:
    """Splits the text into runs of equal shade, each with CSS variables for its shade per view.

    `amounts` has the shape `(views, characters)`.
    """
    amounts = np.maximum(amounts, 0)
    darkest_amounts = np.maximum(
        np.quantile(amounts, _DARKEST_QUANTILE, axis=1), amounts.max(axis=1) / 4
    )
    shades = np.round(
        _DARKEST_SHADE * np.minimum(amounts / np.maximum(darkest_amounts, 1e-9)[:, None], 1)
    ).T
    boundaries = [0, *(np.flatnonzero(np.diff(shades, axis=0).any(axis=1)) + 1), len(text)]
    return [
        (text[start:end], ";".join(f"--v{n}:{x:.0f}" for n, x in enumerate(shades[start]) if x))
        for start, end in pairwise(boundaries)
    ]
