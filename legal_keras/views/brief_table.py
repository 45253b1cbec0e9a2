"""Renders briefs as CSV, for use in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Iterator

from legal_keras.linking.items import Brief
from legal_keras.views import markup

_COLUMNS = ("id", "part", "name", "statute", "citations", "mentions", "first_mention")
_FORMULA_PREFIXES = tuple("=+-@\t\r\n＝＋－＠")  # noqa: RUF001


def briefs_csv(briefs: Iterable[Brief]) -> str:
    """Renders briefs as CSV, with one row for each item.

    A cell that a spreadsheet would run as a formula is prefixed with an apostrophe.

    Args:
        briefs: The briefs to write. One with no items gets a row that has only its id.

    Returns:
        The CSV text, with the columns `id`, `part`, `name`, `statute`, `citations`, `mentions`
            (their number) and `first_mention` (its offset).
    """
    return "".join(csv_lines(briefs))


def csv_lines(briefs: Iterable[Brief]) -> Iterator[str]:
    """Yields the lines of `briefs_csv` one at a time, so that many briefs can be streamed."""
    yield _csv_line(_COLUMNS)
    for brief in briefs:
        for row in list(_rows(brief)) or [("",) * (len(_COLUMNS) - 1)]:
            yield _csv_line((brief["id"], *row))


def _rows(brief: Brief) -> Iterator[tuple[object, ...]]:
    """Yields a row, without the id, for each item of a brief and each provision of a statute."""
    for part, items in markup.brief_parts(brief):
        for item in items:
            entries = [(part.key, item, "")]
            entries += [("provisions", x, item["name"]) for x in item.get("provisions", ())]
            for key, entry, statute in entries:
                citations, mentions = "; ".join(entry.get("citations", ())), entry["mentions"]
                yield key, entry["name"], statute, citations, len(mentions), mentions[0][0]


def _csv_line(cells: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(map(_escape_formula, cells))
    return line.getvalue()


def _escape_formula(cell: object) -> object:
    if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_PREFIXES):
        return f"'{cell}"
    return cell
