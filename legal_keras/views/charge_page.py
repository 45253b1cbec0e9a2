"""Charges and their reasons on one self-contained page (Le et al., 2020, figure 5)."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from legal_keras.data.cases import HAN, Explanation, Prediction
from legal_keras.views import markup
from legal_keras.views.pages import render

_DARKEST = 9
_QUANTILE = 0.98  # of the amounts that get the darkest shade, so that one outlier pales no others


def charges_html(predictions: Iterable[Prediction], facts: Iterable[str | Explanation]) -> str:
    """A page with each case's ranking and its facts, shaded if they come as an `Explanation`.

    It has no script.
    """
    cases = [_case(*pair) for pair in zip(predictions, facts, strict=True)]
    capsules = max((len(case.get("capsules", ())) for case in cases), default=0)
    return render("charges.html", {"cited": markup.cited}, cases=cases, views=capsules + 1)


def _case(prediction: Prediction, facts: str | Explanation) -> dict[str, Any]:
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
    # View 0 is all the capsules that speak for the charge, and view n is capsule n.
    shares = facts.routed / np.maximum(facts.routed.sum(axis=1, keepdims=True), 1e-9)
    case["routed"] = _runs(text, np.vstack([np.maximum(facts.support, 0) @ shares, facts.routed]))
    case["capsules"] = sorted(enumerate(facts.support.tolist(), start=1), key=lambda x: -x[1])
    if facts.weights is not None:
        case["weighed"], case["ngrams"] = _runs(text, facts.weights[None]), facts.ngrams
    return case


def _runs(text: str, amounts: NDArray[np.float32]) -> list[tuple[str, str]]:
    """The text in runs of one shade, each with CSS variables for its shade in each view."""
    amounts = np.maximum(amounts, 0)
    tops = np.maximum(np.quantile(amounts, _QUANTILE, axis=1), amounts.max(axis=1) / 4)
    shades = np.round(_DARKEST * np.minimum(amounts / np.maximum(tops, 1e-9)[:, None], 1)).T
    cuts = [0, *(np.flatnonzero(np.diff(shades, axis=0).any(axis=1)) + 1), len(text)]
    return [
        (text[start:end], ";".join(f"--v{n}:{x:.0f}" for n, x in enumerate(shades[start]) if x))
        for start, end in pairwise(cuts)
    ]
