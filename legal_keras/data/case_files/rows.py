"""Makes cases of a file's rows, which hold either a whole case or one defendant of a case."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from legal_keras.data import tables
from legal_keras.data.articles import parse_articles
from legal_keras.data.case_files import labels
from legal_keras.data.cases import Case
from legal_keras.data.defendants import list_defendants, validate_names
from legal_keras.data.fields import record_defendants, record_id, record_text
from legal_keras.data.files import lower_keys
from legal_keras.errors import InputError


class CaseRow(NamedTuple):
    """One row of a labelled file.

    Attributes:
        place: Where it is, for a message.
        case: What it holds.
        unread: Its citations in which no article was found.
        may_be_part: Whether it names defendants in a cell, so that other rows may have the rest.
    """

    place: str
    case: Case
    unread: Sequence[str] = ()
    may_be_part: bool = False


def table_rows(rows: Iterable[tables.Row | InputError]) -> Iterator[CaseRow]:
    """Reads each row of a table."""
    for row in rows:
        if isinstance(row, InputError):
            raise row
        cells = row.cells
        name = cells.get("id", "").strip() or None
        case = Case(cells["text"], labels.split_charges(cells["label"]), id=name)
        yield _labelled_row(row.place, case, [cells.get("articles", "")], cells.get("defendants"))


def json_rows(
    records: Iterable[tuple[str, dict[str, Any]]], text_key: str | None
) -> Iterator[CaseRow]:
    """Reads each JSON object, given with its place and with lower-case keys."""
    for place, record in records:
        meta = record.get("meta")
        fields = record | lower_keys(meta) if isinstance(meta, dict) else record
        fact = record_text(fields, place, text_key)
        case = Case(fact, labels.record_charges(fields, place), id=record_id(record))
        row = _labelled_row(place, case, labels.record_citations(fields), record_defendants(record))
        if not row.case.charges and not row.case.charges_by_defendant:
            raise labels.no_charges_error(place)
        yield row


def _labelled_row(place: str, case: Case, citations: list[Any], defendants: Any) -> CaseRow:
    """Adds the articles and the defendants to a case, with any labels that those have."""
    listed, by_defendant = list_defendants(defendants), dict[str, list[str]]()
    for defendant in (x for x in listed if isinstance(x, Mapping)):
        fields = lower_keys({str(key): value for key, value in defendant.items()})
        citations = citations + labels.record_citations(fields)
        if charges := labels.record_charges(fields, place):
            if not (names := validate_names([defendant], place)):
                raise InputError(f"{place}: a defendant has charges but no name")
            by_defendant.setdefault(names[0], []).extend(charges)
    cited = {text: parse_articles(text) for x in citations if (text := str(x).strip(" []"))}
    case = replace(
        case,
        articles=[article for articles in cited.values() for article in articles],
        defendants=validate_names(listed, place),
        charges_by_defendant=by_defendant,
    )
    unread = [text for text, articles in cited.items() if not articles]
    may_be_part = isinstance(defendants, str) and not by_defendant
    return CaseRow(place, case, unread, may_be_part and bool(case.defendants and case.charges))


def join_rows(rows: Iterable[CaseRow]) -> list[tuple[str, Case]]:
    """Returns each case after the place of its first row, and warns of any unread articles."""
    groups: list[list[CaseRow]] = []
    by_fact: dict[str, list[CaseRow]] = {}
    by_id: dict[str, list[CaseRow]] = {}
    previous: list[CaseRow] = []
    for row in rows:
        fact, name = "".join(row.case.fact.split()), row.case.id
        group: list[CaseRow] = []
        if row.may_be_part and not fact:  # Only a case's first row has them, as in merged cells.
            group = previous if name is None else by_id.get(repr(name), [])
        elif row.may_be_part and fact in by_fact and _is_same_case(by_fact[fact][0].case, row.case):
            group = by_fact[fact]
        if not group:
            groups.append(group)
        group.append(row)
        previous = []
        if row.may_be_part:
            previous = by_fact[fact] = by_id[repr(name)] = group
    if unread := [row for group in groups for row in group if row.unread]:
        warnings.warn(
            f"{unread[0].place}: found no article's number in {unread[0].unread[0][:40]!r}, so "
            f"it is left out ({len(unread):,} rows in all)",
            stacklevel=3,
        )
    return [(group[0].place, _joined(group)) for group in groups]


def _is_same_case(first: Case, other: Case) -> bool:
    """Compares two rows with the same facts. Their ids may differ, if those number the rows."""
    return other.id in (None, first.id) or any(name in first.fact for name in other.defendants)


def _joined(rows: list[CaseRow]) -> Case:
    """Returns the case of these rows. Each row's charges are those of the defendants it names."""
    first = rows[0].case
    # A lone row with several names does not say who has which of its charges.
    if not rows[0].may_be_part or len(rows) == 1 < len(first.defendants):
        return first
    by_defendant: dict[str, list[str]] = {}
    for row in rows:
        for name in row.case.defendants:
            by_defendant.setdefault(name, []).extend(row.case.charges)
    articles = [article for row in rows for article in row.case.articles]
    return replace(first, articles=articles, charges_by_defendant=by_defendant)
