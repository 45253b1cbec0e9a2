"""Lays out entities, roles, briefs and charges as rows, for use in a spreadsheet."""

from collections.abc import Iterable, Iterator

from legal_keras.data.cases import Prediction
from legal_keras.data.records import Document
from legal_keras.data.sentences import RoleDocument
from legal_keras.linking.items import Brief
from legal_keras.views import markup
from legal_keras.views.spreadsheets import Row, csv_lines


def briefs_csv(briefs: Iterable[Brief]) -> str:
    """Renders briefs as CSV, with one row for each item.

    A cell that a spreadsheet would run as a formula is prefixed with an apostrophe.

    Args:
        briefs: The briefs to write. One with no items gets a row that has only its id.

    Returns:
        The CSV text, with the columns `id`, `part`, `name`, `statute`, `citations`, `mentions`
            (their number) and `first_mention` (its offset).
    """
    return "".join(csv_lines(brief_rows(briefs)))


def brief_rows(briefs: Iterable[Brief]) -> Iterator[Row]:
    """Yields a header, and a row for each item of a brief and each provision of a statute."""
    columns = ("part", "name", "statute", "citations", "mentions", "first_mention")
    return _table(columns, ((brief["id"], list(_items(brief))) for brief in briefs))


def entity_rows(documents: Iterable[Document]) -> Iterator[Row]:
    """Yields a header, and a row for each entity."""

    def rows(document: Document) -> list[Row]:
        return [(x.start, x.end, x.label, x.text, x.score) for x in document.entities]

    return _table(("start", "end", "label", "text", "score"), ((x.id, rows(x)) for x in documents))


def role_rows(documents: Iterable[RoleDocument]) -> Iterator[Row]:
    """Yields a header, and a row for each sentence."""

    def rows(document: RoleDocument) -> list[Row]:
        text = document.text
        return [
            (x.start, x.end, x.label, text[x.start : x.end], x.score, markup.role(x.label).name)
            for x in document.sentences
        ]

    columns = ("start", "end", "label", "text", "score", "role")
    return _table(columns, ((x.id, rows(x)) for x in documents))


def charge_rows(predictions: Iterable[Prediction]) -> Iterator[Row]:
    """Yields a header, and a row for each charge that is ranked or decided on."""

    def rows(prediction: Prediction) -> list[Row]:
        ranking = max(prediction.ranking, prediction.charges, key=len)
        return [
            (rank, x.name, x.score, x in prediction.charges, "; ".join(map(str, x.articles)))
            for rank, x in enumerate(ranking, start=1)
        ]

    columns = ("rank", "charge", "score", "decided", "articles")
    return _table(columns, ((x.id, rows(x)) for x in predictions))


def _table(columns: Row, documents: Iterable[tuple[object, list[Row]]]) -> Iterator[Row]:
    """Puts a document's id before each of its rows. One with no rows gets a row of its id alone."""
    yield ("id", *columns)
    for document_id, rows in documents:
        for row in rows or [(None,) * len(columns)]:
            yield (document_id, *row)


def _items(brief: Brief) -> Iterator[Row]:
    for part, items in markup.brief_parts(brief):
        for item in items:
            entries = [(part.key, item, "")]
            entries += [("provisions", x, item["name"]) for x in item.get("provisions", ())]
            for key, entry, statute in entries:
                citations, mentions = "; ".join(entry.get("citations", ())), entry["mentions"]
                yield key, entry["name"], statute, citations, len(mentions), mentions[0][0]
