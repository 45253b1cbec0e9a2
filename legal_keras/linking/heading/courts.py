"""Finds the court that gave a judgment, and names it as `courts.toml` does."""

import re
import tomllib
from collections.abc import Iterator
from functools import lru_cache
from importlib.resources import files

from rapidfuzz import fuzz, process

from legal_keras.linking.heading.layout import PETITIONER, VERSUS, Heading
from legal_keras.linking.normalized_text import MentionGroup, NormalizedText, Span
from legal_keras.linking.precedents.citations import Citation

_MAX_LINES = 4  # A court's name takes at most this many lines.
_MIN_SIMILARITY = 87  # A word with this fuzzy ratio to a listed word is a misspelling of it.
_FILLER_WORDS = frozenset({"of", "the", "and", "at", "for", "in", "hon", "ble", "judicature"})

# A line that names a court, such as "Before the Hon'ble National Green Tribunal, Pune".
_COURT_LINE = re.compile(
    r"""
    ^(?:http\S+[ ])?[^\w\n(\[]{0,9}(?P<introduced>(?:in|before)\s|inthe)?(?:the\s)?(?:hon'?ble\s)?
    (?P<name>
        (?:[^\s:]{1,30}[ ]){0,8}?
        (?:
            court(?![ .-]*(?:no\b|room|hall|master|fee|\d)) | tribunal | commission | forum
            | (?:law|appellate)[ ]board | disputes[ ]redressal | hc(?=[ ]\()
            | (?:high|supreme)\ncourt | c[ ]o[ ]u[ ]r[ ]t | supremecourt\w+
        )\b
        [^\n]{0,100}
    )$
    """,
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
# A line break within a court's name, such as the one before "AT JODHPUR" or "DISTRICT JUDGE".
_WRAP = re.compile(
    r"""
    (?:(?<=\bof)|(?<=\bat)|(?<=\bfor)|(?<=\band)|(?<=&)|(?<=cum))\n
    | \n(?=(?:at|of|for[ ]the[ ]state)\s)
    """,
    re.VERBOSE | re.IGNORECASE,
)
# A further line of a lower court's name, which gives the judge's office or the place.
_OFFICE_LINE = re.compile(
    r"""
    (?<=,)\n(?!present)[a-z ]{3,20}\.\n
    | \n(?!present|before|coram|in[ ]the|dated?\b)[^\n:]{0,60}?
      \b(?:judge|magistrate|class|courts?|commission|presiding|district|mact)\b
    """,
    re.VERBOSE | re.IGNORECASE,
)
# What shows that a line is a party's name.
_FOLLOWED_BY_SIDE = re.compile(rf"(?i:\W*{PETITIONER}s?\b(?! ?:))|\s(?:{VERSUS})\n")
_COURT_IN_MARGIN = re.compile(r"(?:SUPREME|HIGH) COURT OF [A-Z ]+[A-Z]\b")
_SENTENCE = re.compile(r"(?: (?!of|the|at|and|for)[a-z]+){2}|\bNo\b")


def _words(name: str) -> frozenset[str]:
    return frozenset(re.findall(r"[a-z]+", name.lower())) - _FILLER_WORDS


_COURTS = tomllib.loads(files(__package__).joinpath("courts.toml").read_text("utf-8"))
_SPELLINGS = [
    (_words(x), name) for name, row in _COURTS.items() for x in (name, *row.get("spellings", []))
]
_SHORT_FORMS = {
    _words(x): name for name, row in _COURTS.items() for x in row.get("short_forms", [])
}
# For a name that is spaced out, as in "S U P R E M E", or that has lost its spaces.
_BY_LETTERS = {name.upper().replace(" ", ""): name for name in _COURTS}
_SERIES = {x: name for name, row in _COURTS.items() for x in row.get("series", [])}
_LISTED_WORDS = sorted({word for words, _ in _SPELLINGS for word in words})


@lru_cache(maxsize=1024)
def listed_court(written: str) -> str | None:
    """Returns the name that `courts.toml` has for a court, or None if it is not there.

    Example:
        >>> listed_court("HIGH COURT OF JUDICATURE FOR RAJASTHAN AT JODHPUR")
        'Rajasthan High Court'
    """
    if name := _BY_LETTERS.get(written.upper().replace(" ", "")):
        return name
    words = {_correct(word) for word in _words(written)}
    fitting = [(len(x), name) for x, name in _SPELLINGS if x <= words]
    return max(fitting, key=lambda x: x[0])[1] if fitting else _SHORT_FORMS.get(frozenset(words))


def find_court(
    judgment: NormalizedText, heading: Heading, own_citations: dict[Citation, MentionGroup]
) -> MentionGroup | None:
    """Returns the court that gave the judgment with its mentions, or None if none is named.

    A law report may not name the court, which its series then tells, as "S.C.R." or "INSC" does.
    """
    lines = list(_court_lines(judgment, heading))
    introduced = [court for is_introduced, court in lines if is_introduced]
    named = [court for _, court in lines if court.name in _COURTS]
    cited = [
        MentionGroup(_SERIES[citation.reporter], [*group.spans], [*group.margins])
        for citation, group in own_citations.items()
        if citation.reporter in _SERIES
    ]
    for offset, margin in judgment.margins[:1]:
        if (written := _COURT_IN_MARGIN.search(margin)) and (name := listed_court(written[0])):
            cited.append(
                MentionGroup(name, margins=[(offset + written.start(), offset + written.end())])
            )
    court = next(iter(introduced + named + cited + [court for _, court in lines]), None)
    if court and court.name not in _COURTS and named and named[0].spans[0] < court.spans[0]:
        court = named[0]  # The publisher's line names it, above a line that is harder to read.
    if court:
        key = _key(court.name)
        same = [
            x for x in judgment.entities_with_label("COURT") if _key(judgment.text_of(x)) == key
        ]
        same = [x for x in same if x.start >= heading.end or not heading.is_in_title(x.start)]
        court.spans += same + [x.spans[0] for _, x in lines if x.name == court.name]
    return court


def _court_lines(judgment: NormalizedText, heading: Heading) -> Iterator[tuple[bool, MentionGroup]]:
    """Yields each court that heads a line, and whether "IN THE" or "BEFORE" introduces it."""
    text = heading.text
    parties_start = heading.versus_spans[0].start if heading.versus_spans else heading.end
    for line in _COURT_LINE.finditer(text, 0, heading.end):
        start, end = line.span("name")
        is_introduced = bool(line["introduced"])
        if (
            heading.is_in_title(start)
            or heading.is_about_another_case(start)
            or (start > parties_start and not is_introduced)
            or (start < parties_start < end)
            or (not is_introduced and _FOLLOWED_BY_SIDE.match(text, end))
            or (not is_introduced and re.search(f"(?i){PETITIONER}", line["name"]))
        ):
            continue
        name = listed_court(line["name"])
        for _ in range(_MAX_LINES - 1):
            is_wrapped = _WRAP.match(text, end) or (not name and _OFFICE_LINE.match(text, end))
            if not is_wrapped or end >= min(heading.end, len(text) - 1):
                break
            end = heading.line_at(end + 1).end
            name = listed_court(text[start:end])
        span = judgment.strip(Span(start, end), " \n,.:")
        written = judgment.text_of(span)
        if name or not _SENTENCE.search(written) or is_introduced:
            yield is_introduced, MentionGroup(name or written, [span])


def _key(name: str) -> object:
    """Returns a key that is equal for the spellings of one court."""
    return listed_court(name) or _words(re.split(r",|\bat\b", name.lower())[0])


@lru_cache(maxsize=4096)
def _correct(word: str) -> str:
    """Returns the listed word that `word` is a misspelling of, or else `word` itself."""
    found = process.extractOne(word, _LISTED_WORDS, scorer=fuzz.ratio, score_cutoff=_MIN_SIMILARITY)
    return found[0] if found and len(word) > 4 and word[0] == found[0][0] else word
