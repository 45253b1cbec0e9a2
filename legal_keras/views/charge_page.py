"""Renders predicted charges and their explanations as HTML (Le et al., 2020, figure 5)."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from legal_keras.data.cases import HAN, Explanation, Prediction
from legal_keras.views import markup
from legal_keras.views.pages import generate
from legal_keras.views.spool import spooled_lines

_DARKEST_SHADE = 9
# Values above this quantile get the darkest shade, so that one outlier does not fade the rest.
_DARKEST_QUANTILE = 0.98


def charges_html(predictions: Iterable[Prediction], facts: Iterable[str | Explanation]) -> str:
    """Renders each case's ranking of charges and its facts as a self-contained HTML page.

    Args:
        predictions: The prediction for each case.
        facts: The facts of each case, in the same order. If they are given as an `Explanation`, the
            text is shaded to show what the model relied on.

    Returns:
        The page's HTML, which contains no JavaScript.
    """
    return "".join(html_chunks(zip(predictions, facts, strict=True)))


def html_chunks(cases: Iterable[tuple[Prediction, str | Explanation]]) -> Iterator[str]:
    """Yields the page of `charges_html` in chunks, with only one case in memory at a time."""
    ids: list[object] = []  # of the first two, since the title names a lone case
    capsule_counts = {0}

    def counted() -> Iterator[dict[str, Any]]:
        for prediction, facts in cases:
            if len(ids) < 2:
                ids.append(prediction.id)
            values = _template_values(prediction, facts)
            capsule_counts.add(len(values.get("capsules", ())))
            yield values

    body = generate("charge_articles.html", {"cited": markup.format_articles}, cases=counted())
    with spooled_lines(body) as articles:  # The styles come first, with one for each capsule.
        views = max(capsule_counts) + 1
        yield from generate("charges.html", {}, articles=articles, ids=ids, views=views)


def _template_values(prediction: Prediction, facts: str | Explanation) -> dict[str, Any]:
    """Returns the values that the template needs for one case."""
    text = facts if isinstance(facts, str) else facts.text
    case: dict[str, Any] = {
        "id": prediction.id,
        "decided": prediction.charges,
        "ranking": max(prediction.ranking, prediction.charges, key=len),
        "text": text,
        "language": "zh" if re.search(f"[{HAN}]", text) else "",
    }
    if isinstance(facts, str) or not prediction.ranking:
        return case
    # View 0 combines all the capsules that support the charge, and view n shows capsule n alone.
    shares = facts.routed / np.maximum(facts.routed.sum(axis=1, keepdims=True), 1e-9)
    case["routed"] = _shaded_runs(
        text, np.vstack([np.maximum(facts.support, 0) @ shares, facts.routed])
    )
    case["capsules"] = sorted(enumerate(facts.support.tolist(), start=1), key=lambda x: -x[1])
    if facts.weights is not None:
        case["weighed"], case["ngrams"] = _shaded_runs(text, facts.weights[None]), facts.ngrams
    return case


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
