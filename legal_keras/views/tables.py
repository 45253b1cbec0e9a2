"""Lays out entities, roles, briefs and charges as rows, and writes those as CSV."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from legal_keras.data.cases import Prediction
from legal_keras.data.records import Document
from legal_keras.data.sentences import RoleDocument
from legal_keras.linking.items import Brief
from legal_keras.views import charge_wording, markup
from legal_keras.views.reflow import ReflowedText

Row = Sequence[object]

_FORMULA_PREFIXES = tuple("=+-@\t\r\n＝＋－＠")  # noqa: RUF001
_BRIEF_COLUMNS = (
    *("part", "name", "statute", "citations", "mentions", "first_mention"),
    *("heading", "counterparts", "key", "treatment", "role"),
)
_CHARGE_COLUMNS = (
    *("rank", "charge", "score", "decided", "articles", "current_name"),
    *("scope", "defendant", "reason", "verdict", "note"),
)


def briefs_csv(briefs: Iterable[Brief]) -> str:
    """Renders briefs as CSV, with one row for each item or passage.

    A cell that a spreadsheet would run as a formula is prefixed with an apostrophe.

    Args:
        briefs: The briefs to write. One with no items gets a row that has only its id.

    Returns:
        The CSV text, with the columns `id`, `part`, `name`, `statute`, `citations`, `mentions`
            (their number), `first_mention` (its offset), `heading`, `counterparts`, `key`,
            `treatment` and `role`. A passage's `name` is its text, on one line.
    """
    return "".join(csv_lines(brief_rows(briefs)))


def csv_lines(rows: Iterable[Row]) -> Iterator[str]:
    """Yields each row as CSV. A cell that would run as a formula is prefixed with an apostrophe."""
    for row in rows:
        line = io.StringIO()
        csv.writer(line).writerow(map(_escape_formula, row))
        yield line.getvalue()


def brief_rows(briefs: Iterable[Brief]) -> Iterator[Row]:
    """Yields a header, and a row for each item, provision and passage of a brief, and its title."""

    def rows(brief: Brief) -> list[Row]:
        return [[cells.get(x) for x in _BRIEF_COLUMNS] for cells in _brief_cells(brief)]

    return _table(_BRIEF_COLUMNS, ((x["id"], rows(x)) for x in briefs))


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
    """Yields a header, and a row for each charge of a case and then of each of its defendants."""

    def rows(prediction: Prediction) -> list[Row]:
        return [[cells.get(x) for x in _CHARGE_COLUMNS] for cells in _prediction_cells(prediction)]

    return _table(_CHARGE_COLUMNS, ((x.id, rows(x)) for x in predictions))


def _escape_formula(cell: object) -> object:
    if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_PREFIXES):
        return f"'{cell}"
    return cell


def _table(columns: Row, documents: Iterable[tuple[object, list[Row]]]) -> Iterator[Row]:
    """Puts a document's id before each of its rows. One with no rows gets a row of its id alone."""
    yield ("id", *columns)
    for document_id, rows in documents:
        for row in rows or [(None,) * len(columns)]:
            yield (document_id, *row)


def _prediction_cells(prediction: Prediction) -> Iterator[dict[str, object]]:
    """Yields each row of a prediction, as the cells that it fills."""
    scopes = [("case", charge_wording.sole_defendant(prediction), prediction)]
    scopes += [
        ("defendant", x.name, Prediction(x.charges, x.ranking, verdict=prediction.verdict))
        for x in charge_wording.listed_defendants(prediction)
    ]
    for scope, name, own in scopes:
        shared = {
            "scope": scope,
            "defendant": name,
            "reason": charge_wording.reason_of(own),
            "verdict": own.verdict,
            "note": " ".join(charge_wording.notices(own)),
        }
        if scope == "defendant" and not own.ranking:
            shared |= {"reason": "not_mentioned", "note": charge_wording.NOT_MENTIONED}
        for cells in [*_charge_cells(own)] or [{}]:
            yield cells | shared


def _charge_cells(prediction: Prediction) -> Iterator[dict[str, object]]:
    for rank, charge in enumerate(charge_wording.listed_charges(prediction), start=1):
        yield {
            "rank": rank,
            "charge": charge.name,
            "score": charge.score,
            "decided": charge in prediction.charges,
            "articles": "; ".join(map(str, charge.articles)),
            "current_name": charge.current_name,
        }


def _brief_cells(brief: Brief) -> Iterator[dict[str, object]]:
    """Yields each row of a brief, as the cells that it fills."""
    text = ReflowedText(brief["text"])
    for part, values in markup.brief_parts(brief):
        for value in values:
            if part.key == "title":
                yield {"part": part.key, "name": value}
            elif part.key in markup.PASSAGE_KEYS:
                span = value["start"], value["end"]
                passage = {"name": text.passage(*span), "mentions": [span]}
                yield {"part": part.key, "role": value["role"], **_item_cells(passage)}
            else:
                yield {"part": part.key, **_item_cells(value)}
                for provision in value.get("provisions", ()):
                    yield {"part": "provisions", "statute": value["name"], **_item_cells(provision)}


def _item_cells(item: Any) -> dict[str, object]:
    return {
        "name": item["name"],
        "citations": "; ".join(item.get("citations", ())),
        "mentions": len(item["mentions"]),
        "first_mention": item["mentions"][0][0] if item["mentions"] else None,
        "heading": item.get("heading"),
        "counterparts": markup.format_counterparts(item.get("counterparts", ())),
        "key": item.get("key"),
        "treatment": item["treatment"]["name"] if item.get("treatment") else None,
    }
