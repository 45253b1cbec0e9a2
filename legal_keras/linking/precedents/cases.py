"""Groups the mentions of each cited case: its name's spellings, citations and back-references."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from rapidfuzz import fuzz, process

from legal_keras.linking.heading import VERSUS, Heading
from legal_keras.linking.normalized_text import MentionGroup, NormalizedText, Span
from legal_keras.linking.people import find_parties
from legal_keras.linking.precedents.citations import Citation, citation_chain, find_citations
from legal_keras.linking.precedents.ngram_index import NgramIndex

_VERSUS = re.compile(rf"{VERSUS}|(?<=\s)(?:[Vv][Ss]?\.|V(?=\s))")
# The start of whatever follows a case's name, such as "supra" or "reported in".
_NAME_SUFFIX = re.compile(
    r"""
    \breported\b | \bsupra\b | \bdecided\b | \[ | \(\d | \bcase\b | \band\s*$
    | (?<=[a-z.)])\d{1,3}(?!\w)     # a footnote marker that touches the last word
    """,
    re.VERBOSE | re.IGNORECASE,
)
# What comes before a case's name, such as "(2) See also ".
_NAME_PREFIX = re.compile(r"(?:[\W\d]|(?:and|in|In|[Ss]ee|[Vv]ide|also)\b)*")
# Words that are ignored when the names of parties are compared.
_STOP_WORDS = re.compile(
    r"\b(?:and|ors|anr|others?|another|etc|the|of|m s|mrs?|smt|shri|sri|dr|ltd|limited|pvt|private"
    r"|co|company|dead|by|lrs|s|case)\b"
)
# A reference to a case that was cited earlier: "supra" or "'s case".
_BACK_REFERENCE = re.compile(r"[sS]upra\b\)?|'s?\s[cC]ase\b")
# The capitalized words before such a reference, such as "Lalitha Menon".
_SHORT_NAME = re.compile(r"(?:(?:[A-Z][\w.'-]*+|\([\w. ]+\)|&|of|and|v\.?|vs\.?)\s?){1,12}$")
# The first letter of a word that can start a case's name.
_NAME_START = re.compile(r"(?<!\S)(?!(?:In|See|Vide|The)\s)[A-Z]")
# "In re", which starts the name of a case with only one party.
_IN_RE = re.compile(r"(?i)(?:in\s)?re\b[:.,]?\s")
_SHORT_FORMS = {
    "government": "govt",
    "commissioner income tax": "cit",
    "uttar pradesh": "up",
    "madhya pradesh": "mp",
    "andhra pradesh": "ap",
    "himachal pradesh": "hp",
    "tamil nadu": "tn",
    "west bengal": "wb",
}
_MIN_SIMILARITY = 88  # Two party names with this fuzzy ratio, out of 100, are the same party.
_MAX_PARTY_CHARACTERS = 200  # Only this much of a party's name is compared.
# Among the cases of one name, a mention is compared with this many before it and after it.
_MAX_NEIGHBOURS = 8
_MAX_YEARS_APART = 2  # The reports of one case come out within this many years of each other.


@dataclass(eq=False)
class _CitedCase:
    """A cited case, or one mention of it that has not been merged with the others yet.

    Attributes:
        group: The case's name and mentions.
        sides: The `_party_key` of each of the two parties. Both are empty if only a citation is
            given.
        citations: Maps each citation's key to the citation.
        reporters: The series of law reports that the citations are from.
        years: The years of the citations.
    """

    group: MentionGroup
    sides: tuple[str, str] = ("", "")
    citations: dict[str, Citation] = field(default_factory=dict)
    reporters: set[str] = field(default_factory=set)
    years: set[int] = field(default_factory=set)

    @property
    def start(self) -> int:
        """The offset of the mention that the case was made from."""
        return self.group.spans[0].start

    def add_citations(self, citations: Iterable[Citation]) -> None:
        """Adds the citations that the case does not have yet."""
        for citation in citations:
            self.citations.setdefault(citation.key, citation)
            self.reporters.add(citation.reporter)
            self.years.update([citation.year] if citation.year else [])

    def conflicts_with(self, other: "_CitedCase") -> bool:
        """Returns whether this and a case with which it shares no citation must be different cases.

        They are different if one reporter has a citation for each, or if they are years apart.
        """
        if not self.reporters.isdisjoint(other.reporters):
            return True
        gaps = range(-_MAX_YEARS_APART, _MAX_YEARS_APART + 1)
        close_years = (year + gap for year in self.years for gap in gaps)
        return bool(self.years and other.years) and other.years.isdisjoint(close_years)


def find_precedents(
    judgment: NormalizedText, heading: Heading
) -> list[tuple[MentionGroup, list[str]]]:
    """Returns each cited case with its citations, in the order of their first mentions."""
    own_parties = {_party_key(judgment.text_of(x)) for x in find_parties(judgment, heading)}
    mentions: list[_CitedCase] = []
    for entity in judgment.entities_with_label("PRECEDENT"):
        if entity.start >= heading.end:
            mentions += _cases_in_entity(judgment, entity)
    cases: list[_CitedCase] = []
    by_citation: dict[str, _CitedCase] = {}
    by_prefix: dict[tuple[str, ...], NgramIndex[_CitedCase]] = defaultdict(NgramIndex)
    # Mentions with both a name and a citation go first, so that the others can be merged into them.
    for mention in sorted(mentions, key=lambda x: (not x.sides[0], not x.citations)):
        known = (by_citation[key] for key in mention.citations if key in by_citation)
        same_prefix = by_prefix[tuple(side.removeprefix("state")[:2] for side in mention.sides)]
        if case := next(known, None) or _find_case_with_same_parties(mention, same_prefix):
            case.group.spans += mention.group.spans
            case.add_citations(mention.citations.values())
        elif mention.citations or not all(side in own_parties for side in mention.sides):
            # This skips a mention that has no citation and names only the judgment's own parties.
            case = mention
            cases.append(case)
            same_prefix.add(" ".join(case.sides), case)
        if case:
            by_citation |= dict.fromkeys(mention.citations, case)
    _add_back_references(judgment, [case for case in cases if case.sides[0]])
    cases.sort(key=lambda case: min(case.group.spans))
    return [
        (case.group, [judgment.text_of(x.span) for x in case.citations.values()]) for case in cases
    ]


def _cases_in_entity(judgment: NormalizedText, entity: Span) -> Iterator[_CitedCase]:
    """Yields the cases in one tagged entity, which may cover several or end before a citation."""
    text, position = judgment.text, entity.start
    citation = next(find_citations(text, position, entity.end + 30), None)
    while position < entity.end:
        prefix = _NAME_PREFIX.match(text, position, entity.end)
        if citation and citation.span.start < position:
            citation = next(find_citations(text, position, entity.end + 30), None)
        stop = min(citation.span.start, entity.end) if citation else entity.end
        start = position if _IN_RE.match(text, position) or not prefix else prefix.end()
        versus = _VERSUS.search(text, start + 1, stop) or _IN_RE.match(text, start, stop)
        if versus:
            if second := _VERSUS.search(text, versus.end(), stop):
                # The entity holds another case, so this one stops at the separator before it.
                cut = max(text.rfind(x, versus.end(), second.start()) for x in (";", " and "))
                stop = cut if cut > 0 else stop
            suffix = _NAME_SUFFIX.search(text, versus.end(), stop)
            name = judgment.strip(Span(start, suffix.start() if suffix else stop), " \n,:;'\"([-")
            second_side = _party_key(text[versus.end() : name.end])
            sides = _party_key(text[start : versus.start()]) or second_side, second_side
            citations = citation_chain(text, stop)
            spans = [Span(start, citations[-1].span.end if citations else name.end)]
            if not citations and (note := judgment.footnote_at(name.end)):
                citations = citation_chain(text, note.start)
            case = _CitedCase(MentionGroup(judgment.text_of(name), spans), sides)
            position = max(spans[0].end, stop)
        elif stop < entity.end and (citations := citation_chain(text, stop)):
            position = citations[-1].span.end
            case = _CitedCase(
                MentionGroup(judgment.text_of(citations[0].span), [Span(stop, position)])
            )
        else:
            return
        case.add_citations(citations)
        yield case


def _find_case_with_same_parties(
    mention: _CitedCase, index: NgramIndex[_CitedCase]
) -> _CitedCase | None:
    """Returns the nearest case between the same parties whose citations do not conflict."""
    first, second = mention.sides
    if not first:
        return None
    nearby: list[_CitedCase] = []
    for cases in index.candidates(" ".join(mention.sides)).values():
        sides = cases[0].sides
        if _is_same_party(first, sides[0]) and _is_same_party(second, sides[1]):
            # The cases of one name were added in the order of the text.
            place = bisect_left(cases, mention.start, key=lambda case: case.start)
            nearby += cases[max(place - _MAX_NEIGHBOURS, 0) : place + _MAX_NEIGHBOURS]
    return min(
        (case for case in nearby if not mention.conflicts_with(case)),
        key=lambda case: (abs(case.start - mention.start), case.start),
        default=None,
    )


def _is_same_party(one: str, other: str) -> bool:
    """Returns whether two party keys are similar, or the shorter is like the longer's start."""
    short, long = (one, other) if len(one) <= len(other) else (other, one)
    start = long[: len(short) + 1]
    return fuzz.ratio(short, start) >= _MIN_SIMILARITY or (
        start != long and fuzz.ratio(short, long) >= _MIN_SIMILARITY
    )


def _add_back_references(judgment: NormalizedText, cases: list[_CitedCase]) -> None:
    """Adds mentions such as "Lalitha Menon (supra)" and "Menon's case" to their cases."""
    if not _BACK_REFERENCE.search(judgment.text):
        return
    by_first_party, by_both_parties = NgramIndex[_CitedCase](), NgramIndex[_CitedCase]()
    for case in cases:
        by_first_party.add(case.sides[0], case)
        by_both_parties.add("".join(case.sides), case)
    for cue in _BACK_REFERENCE.finditer(judgment.text):
        before = re.sub(
            r"(?i)(?:'s?)?(?:\scase)?[\s,(\[]*$", "", judgment.text_before(cue.start(), 100)
        )
        if not (name := _SHORT_NAME.search(before)):
            continue
        origin = max(cue.start() - 100, 0) + name.start()
        for word in _NAME_START.finditer(name[0]):  # Try the longest name first.
            key = "".join(map(_party_key, _VERSUS.split(name[0][word.start() :])))
            candidates = _cases_named(key, by_first_party) or _cases_named(key, by_both_parties)
            if candidates:
                if len(candidates) == 1:
                    candidates[0].group.spans.append(Span(origin + word.start(), cue.end()))
                break


def _cases_named(key: str, index: NgramIndex[_CitedCase]) -> list[_CitedCase]:
    """Returns the cases that fit a short name best. Two of them are enough to show a doubt."""
    if len(key) < 3:
        return []
    cases = index.candidates(key)
    names = [name for name in cases if len(name) >= len(key) - 1]
    matches = process.extract(
        key, names, scorer=fuzz.partial_ratio, score_cutoff=_MIN_SIMILARITY, limit=2
    )
    best = (name for name, score, _ in matches if score == matches[0][1])
    return [case for name in best for case in cases[name][:2]]


def _party_key(side: str) -> str:
    """Returns a party's name in lower case, abbreviated, and without spaces or stop words."""
    words = " ".join(_STOP_WORDS.sub("", re.sub(r"[\W_]+", " ", side.lower())).split())
    for full, short in _SHORT_FORMS.items():
        words = words.replace(full, short)
    return words.replace(" ", "")[:_MAX_PARTY_CHARACTERS]
