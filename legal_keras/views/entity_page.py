"""Renders tagged documents as one self-contained HTML page."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from legal_keras.data.records import Document
from legal_keras.views import markup
from legal_keras.views.pages import generate
from legal_keras.views.spool import spooled_lines

_CAPTIONS = {"GPE": "Place", "ORG": "Organisation"}
_UNSURE_BELOW = 0.5  # An entity with a lower probability is shown with a question mark.


def entities_html(documents: Iterable[Document]) -> str:
    """Renders documents as a self-contained HTML page, with highlighted entities and a legend.

    Args:
        documents: The tagged documents. Each keeps its own line breaks and indentation.

    Returns:
        The page's HTML, which contains no JavaScript.
    """
    return "".join(html_chunks(documents))


def html_chunks(documents: Iterable[Document]) -> Iterator[str]:
    """Yields the page of `entities_html` in chunks, with only one document in memory at a time."""
    ids: list[object] = []  # of the first two, since the title names a lone document
    counts: Counter[str] = Counter()
    numbers: dict[str, int] = {}  # of each label's CSS class

    def counted() -> Iterator[Document]:
        for document in documents:
            if len(ids) < 2:
                ids.append(document.id)
            for entity in document.entities:
                counts[entity.label] += 1
                numbers.setdefault(entity.label, len(numbers))
            yield document

    filters: dict[str, Any] = {"colour": markup.colour, "pieces": markup.split_at_entities}
    render = partial(generate, filters=filters | {"caption": _caption}, unsure_below=_UNSURE_BELOW)
    body = render("entity_articles.html", documents=counted(), numbers=numbers)
    with spooled_lines(body) as articles:  # The legend comes first, and counts them all.
        legend = {label: numbers[label] for label in sorted(numbers, key=_caption)}
        yield from render(
            "entities.html", articles=articles, ids=ids, counts=counts, numbers=legend
        )


def _caption(label: str) -> str:
    """Returns a label's display name, such as "Case number" for CASE_NUMBER."""
    return _CAPTIONS.get(label) or label.replace("_", " ").capitalize()
