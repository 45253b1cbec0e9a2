"""Renders tagged documents as one self-contained HTML page."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from legal_keras.data.records import Document
from legal_keras.views import markup
from legal_keras.views.pages import render

_CAPTIONS = {"GPE": "Place", "ORG": "Organisation"}
_UNSURE_BELOW = 0.5  # An entity with a lower probability is shown with a question mark.


def entities_html(documents: Iterable[Document]) -> str:
    """Renders documents as a self-contained HTML page, with highlighted entities and a legend.

    Args:
        documents: The tagged documents. Each keeps its own line breaks and indentation.

    Returns:
        The page's HTML, which contains no JavaScript.
    """
    documents = list(documents)
    counts = Counter(entity.label for document in documents for entity in document.entities)
    filters: dict[str, Any] = {"colour": markup.colour, "pieces": markup.split_at_entities}
    return render(
        "entities.html",
        filters | {"caption": _caption},
        documents=documents,
        counts=counts,
        numbers={label: number for number, label in enumerate(sorted(counts, key=_caption))},
        unsure_below=_UNSURE_BELOW,
    )


def _caption(label: str) -> str:
    """Returns a label's display name, such as "Case number" for CASE_NUMBER."""
    return _CAPTIONS.get(label) or label.replace("_", " ").capitalize()
