"""Entities on one self-contained page."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from markupsafe import Markup, escape

from legal_keras.data.records import Document
from legal_keras.views import markup
from legal_keras.views.pages import render

_TITLES = {"GPE": "Place", "ORG": "Organisation"}
_UNSURE_BELOW = 0.5


def entities_html(documents: Iterable[Document]) -> str:
    """A page with a legend, and each document in its own layout. It has no script."""
    documents = list(documents)
    counts = Counter(entity.label for document in documents for entity in document.entities)
    filters: dict[str, Any] = {"colour": markup.colour, "pieces": markup.pieces}
    return render(
        "entities.html",
        filters | {"shown": _shown, "lines": _lines, "caption": _caption},
        documents=documents,
        counts=counts,
        numbers={label: number for number, label in enumerate(sorted(counts, key=_caption))},
        unsure_below=_UNSURE_BELOW,
    )


def _caption(label: str) -> str:
    return _TITLES.get(label) or label.replace("_", " ").capitalize()


def _shown(text: str) -> Markup:
    """A browser hides soft hyphens, which in a judgment stand for real ones."""
    return escape(text).replace("\xad", Markup('<span class="hyphen">\xad</span>'))


def _lines(text: str) -> Markup:
    """Each line in a span, so that the indentation of a wrapped entity is not coloured."""
    lines = re.sub(r"\S([^\r\n]*\S)?", r'<span class="ink">\g<0></span>', str(_shown(text)))
    return Markup(lines)
