"""Renders judgments as one self-contained HTML page, with each sentence's role in the margin."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from legal_keras.data.sentences import RoleDocument, Sentence
from legal_keras.views import markup
from legal_keras.views.pages import generate
from legal_keras.views.reflow import ReflowedText
from legal_keras.views.spool import spooled_lines

_FILTERS: dict[str, Any] = {
    "counterparts": markup.format_counterparts,
    "counterparts_note": markup.counterparts_note,
    "date": markup.format_date,
    "outcome": markup.format_outcome,
    "role": markup.role,
}


def roles_html(documents: Iterable[RoleDocument]) -> str:
    """Renders documents as a self-contained HTML page, with their roles marked in the margin.

    Each document has checkboxes that show only the chosen roles.

    Args:
        documents: The documents, whose sentences may have any labels.

    Returns:
        The page's HTML, which contains no JavaScript.
    """
    return "".join(html_chunks(documents))


def html_chunks(documents: Iterable[RoleDocument]) -> Iterator[str]:
    """Yields the page of `roles_html` in chunks, with only one document in memory at a time."""
    articles = (
        {
            "title": f"Document {number}" if document.id is None else document.id,
            "roles": count_roles(document.sentences),
            "runs": ReflowedText(document.text, document.sentences).runs(),
        }
        for number, document in enumerate(documents, 1)
    )
    return judgments_page("roles.html", "role_articles.html", articles)


def count_roles(sentences: Sequence[Sentence]) -> dict[str, int]:
    """Returns the number of sentences with each label, in the order of a page's checkboxes."""
    counts = Counter(x.label for x in sentences)
    return {label: counts[label] for label in sorted(counts, key=markup.role_order)}


def judgments_page(page: str, body: str, articles: Iterable[dict[str, Any]]) -> Iterator[str]:
    """Yields a page that extends `judgments.html`, around the articles that `body` renders.

    Args:
        page: The name of the page's template.
        body: The name of the template for all the articles.
        articles: Each article's values, which include its `title` and its `roles`.
    """
    titles, most_roles = [], 0

    def listed() -> Iterator[dict[str, Any]]:
        nonlocal most_roles
        for article in articles:
            titles.append(article["title"])
            most_roles = max(most_roles, len(article["roles"]))
            yield article

    chunks = generate(body, _FILTERS, articles=listed())
    with spooled_lines(chunks) as lines:  # The style and the contents come first, and need all.
        yield from generate(page, {}, articles=lines, titles=titles, most_roles=most_roles)
