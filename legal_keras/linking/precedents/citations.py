"""Finds and parses the citations of cases, such as "(2014) 2 SCC 1" or "2024 INSC 206"."""

import re
import tomllib
from collections.abc import Iterator
from importlib.resources import files
from typing import NamedTuple

from legal_keras.linking.normalized_text import Span
from legal_keras.linking.statutes.provisions import numeral_to_int


class Citation(NamedTuple):
    """One citation of a case.

    Attributes:
        span: Where it is written.
        reporter: The series' name in `reporters.toml`, with the court if it has several, as in
            "SCC" or "AIR Bom". A series that is not listed there is named by its letters.
        year: Its year, if it gives one.
        key: A form that is equal for all its spellings, such as "SCC 2014 2 1".
        is_known: Whether the series is listed, or the citation is a High Court's neutral one.
    """

    span: Span
    reporter: str
    year: int | None
    key: str
    is_known: bool


def _letters(name: str) -> str:
    return re.sub(r"[^a-z]", "", name.lower())


_TABLE = tomllib.loads(files(__package__).joinpath("reporters.toml").read_text("utf-8"))
_ROWS = _TABLE["reporters"]
_REPORTERS = {
    _letters(x): name for name, row in _ROWS.items() for x in (name, *row.get("forms", []))
}
_COURTS = {_letters(x): name for name, forms in _TABLE["courts"].items() for x in (name, *forms)}
# The spellings of the series that have courts. The longest go first, so "AIROnline" precedes "AIR".
_WITH_COURTS = sorted(
    (form for form, name in _REPORTERS.items() if _ROWS[name].get("has_courts")), key=len
)[::-1]

_YEAR = r"(?:18|19|20)\d\d"
_BRACKETED_YEAR = rf"[(\[]\s?{_YEAR}\s?[)\]]"
_ANY_YEAR = rf"(?:{_BRACKETED_YEAR}|{_YEAR}(?!\d))"
_SUPPLEMENT = r"(?i:Sup[pl]l?(?:ement(?:ary)?)?)(?![a-z])\.?"
_NUMERAL = r"(?:\d{1,3}(?!\d)|[IVX]{1,4}(?![A-Za-z]|\.\s?[A-Z]))"
# "2", "(2)", "II", "Supp (1)" or "(Suppl. 2)"
_VOLUME = rf"(?:[(\[]?\s?(?:{_NUMERAL}|{_SUPPLEMENT})\s?[)\]]?\s?){{0,2}}"
# A word of a series' name, such as "Bom." or "(Cri)".
_WORD = r"(?:[A-Z][A-Za-z&]{0,11}+\.?|\([A-Z][A-Za-z&. ]{0,10}\)|&|(?<=P\s)and|online|taxmann\.com)"
_SERIES = rf"{_WORD}(?:\s?{_WORD}){{0,4}}"
_PAGE = r"(?:\s?,?\s?(?:at\s)?(?:[Pp]age|[Pp]g?\.))?\s?\d{1,6}(?!\d|[/.]\d\d?[/.]\d)"
_CITATION = re.compile(
    rf"""
    (?=[\d(\[AIJM])(?<![A-Za-z])    # a quick test of the first character, for speed
    (?:
        # AIR 1973 SC 1461, or ILR 1995 (2) Kerala 301
        (?:A\.?\s?I\.?\s?R\.?(?:\s?Online)? | I\.?\s?L\.?\s?R\.? | JT)
        [\s-]?{_ANY_YEAR},?\s?{_VOLUME}{_SERIES}{_PAGE}
        # 150 (2008) DLT 769
        | (?<!\d)\d{{1,3}}\s?{_BRACKETED_YEAR}\s?D\.?L\.?T\.?{_PAGE}
        # (1888) ILR 10 All 20, or (1928) L.R. 55 I.A. 41
        | {_ANY_YEAR}\s?(?:I\.?\s?)?L\.?\s?R\.?\s?\d{{1,3}}\s{_SERIES}{_PAGE}
        # (2014) 2 SCC 1, 1992 Supp (1) SCC 335, 1986 SCR (3) 561, or 2024 INSC 206
        | {_ANY_YEAR}[\s-]?{_VOLUME}{_SERIES}(?:\s?\(\d{{1,2}}\))?{_PAGE}
        # 263 ITR 706, or 48 I. A. 302
        | (?<![\d.,/-])(?P<undated>\d{{1,3}})\s(?:{_WORD}\s?){{1,3}}\d{{1,4}}(?!\d)
        # ILR 16 Cal 758
        | I\.?\s?L\.?\s?R\.?\s\d{{1,2}}\s{_SERIES}{_PAGE}
        | MANU/[A-Z]+/\d+/{_YEAR}
        # 2023:DHC:1234, or 2023:BHC-OS:1234-DB
        | (?P<neutral>{_YEAR}\s?:\s?[A-Z]{{2,8}}(?:-[A-Z]{{1,4}})?\s?:\s?\d{{1,7}})(?:-[DF]B)?
    )
    """,
    re.VERBOSE,
)
_VOLUME_WORD = re.compile(rf"\d+|(?<![A-Za-z]){_SUPPLEMENT}|(?<![A-Za-z]){_NUMERAL}")
# How a series that is not listed starts, such as "KCCR", "M.P.H.T." or "Nag LJ".
_ABBREVIATION = re.compile(r"[A-Z]{2}|[A-Z]\.\s?[A-Z]|[A-Z][a-z]{1,5}\.?\s?L\.?\s?[JRTW]")
# Words which show that a number is a case's or a witness's, as in "1997 Cr.A. No. 512".
_NOT_A_SERIES = re.compile(
    r"(?i)^\W*&|\b(?:nos?|of|in|and|with|for|to|etc|dated|between|appeals?|petition|order|judgment"
    r"|section|act|part|[pd]\.?ws?)\b"
)
# What may come before a citation or between two, such as ", reported in " or " : ".
_BETWEEN_CITATIONS = re.compile(
    r"""
    (?:
        \((?!supra)[a-z.&]{2,6}\)                           # a court, such as "(SC)"
        | [\s,:;=(\[\])."'-] | case | reported\s(?:in|as|at) | \bin\b
        | (?:at\s)?(?:pp?\.|paras?\.?)\s?\d{1,4}(?:-\d+)?   # a page or a paragraph
    ){0,12}
    """,
    re.VERBOSE | re.IGNORECASE,
)
_MAX_CITATION_CHARACTERS = 70
_MAX_CITATIONS = 16  # The limit for one chain of citations. A longer list makes several chains.


def find_citations(text: str, start: int = 0, end: int | None = None) -> Iterator[Citation]:
    """Yields the citations in `text[start:end]`, in order and without overlaps.

    Example:
        >>> [x.key for x in find_citations("See 2014 (2) S.C.C. 1 : AIR 2014 Supreme Court 187.")]
        ['SCC 2014 2 1', 'AIR SC 2014 187']
    """
    while found := _CITATION.search(text, start, len(text) if end is None else end):
        if parts := _parse(found[0], found.lastgroup):
            yield Citation(Span(*found.span()), *parts)
        start = found.end() if parts else found.start() + 1


def citation_chain(text: str, position: int) -> list[Citation]:
    """Returns the citations that follow one another directly, starting at `position`.

    A series reports a case once, so its second citation starts another case and ends the chain.
    """
    found: list[Citation] = []
    while len(found) < _MAX_CITATIONS and (gap := _BETWEEN_CITATIONS.match(text, position)):
        # Search from `position`, because the gap may include the citation's opening bracket.
        citation = next(find_citations(text, position, gap.end() + _MAX_CITATION_CHARACTERS), None)
        if not citation or citation.span.start > gap.end():
            break
        if any(citation.reporter == x.reporter and citation.key != x.key for x in found):
            break
        found.append(citation)
        position = citation.span.end
    return found


def _parse(written: str, shape: str | None) -> tuple[str, int | None, str, bool] | None:
    """Returns a citation's reporter, year, key and `is_known`, or None if it is not a citation."""
    if shape == "neutral":
        neutral_year, court, number = re.split(r"\s?:\s?", re.sub(r"-[DF]B$", "", written))
        return court, int(neutral_year), f"{neutral_year}:{court}:{int(number)}", True
    words = _VOLUME_WORD.findall(written)
    series = re.sub(r"(?:at\s)?\b(?:[Pp]age|pg?\.)", "", _VOLUME_WORD.sub("", written))
    name, court = _reporter(_letters(series))
    has_running_volumes = _ROWS.get(name, {}).get("running_volumes")
    if shape == "undated" and not has_running_volumes:
        return None
    if not name and (_NOT_A_SERIES.search(series) or not _ABBREVIATION.search(series)):
        return None
    if name in ("IA", "US") and not (shape or written[0] in "([" or len(words) > 2):
        return None  # "2015 I.A. 8" is an interlocutory application.

    numbers = [numeral_to_int(x) for x in words if x[0] not in "Ss"]
    dates = [] if shape else [x for x in numbers if 1800 <= x < 2100]
    year = (dates[-1] if name == "MANU" else dates[0]) if dates else None
    if year:
        numbers.remove(year)
    reporter = f"{name} {court}".strip() or _letters(series).upper()
    supplement = "Supp" if any(x[0] in "Ss" for x in words) else None
    key_year = None if has_running_volumes and len(numbers) > 1 else year
    key = " ".join(str(x) for x in (reporter, key_year, supplement, *numbers) if x is not None)
    return reporter, year, key, bool(name)


def _reporter(letters: str) -> tuple[str, str]:
    """Returns the listed series that has these letters, and its court. Either may be empty."""
    name = _REPORTERS.get(letters, "")
    if name and not _ROWS[name].get("has_courts"):
        return name, ""
    for form in _COURTS:  # In "207 CTR (Del) 38", the court is only a note.
        name = _REPORTERS.get(letters.removesuffix(form), "")
        if name and _ROWS[name].get("running_volumes"):
            return name, ""
    for form in _WITH_COURTS:
        if letters.startswith(form):
            # With no court, as in Indian Kanoon's "1986 AIR 2130", the Supreme Court is meant.
            court = letters.removeprefix(form) or ("" if form == "ilr" else "sc")
            return _REPORTERS[form], _COURTS.get(court, court.upper())
    return "", ""
