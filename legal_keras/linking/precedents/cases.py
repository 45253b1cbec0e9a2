"""Groups the mentions of each cited case: its name's spellings, citations and back-references."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from rapidfuzz import fuzz, process

from legal_keras.linking.heading import Heading
from legal_keras.linking.items import Precedent
from legal_keras.linking.normalized_text import MentionGroup, NormalizedText, Span
from legal_keras.linking.people import find_parties
from legal_keras.linking.precedents.citations import Citation
from legal_keras.linking.precedents.keys import distinct_keys, party_words
from legal_keras.linking.precedents.mentions import VERSUS, CaseMention, find_case_mentions
from legal_keras.linking.precedents.ngram_index import NgramIndex
from legal_keras.linking.precedents.treatment import find_report_notes, find_treatments

# A reference to a case that was cited earlier: "supra" or "'s case".
_BACK_REFERENCE = re.compile(r"[sS]upra\b\)?|'s?\s[cC]ase\b")
# The capitalized words before such a reference, such as "Lalitha Menon".
_SHORT_NAME = re.compile(
    r"(?:(?:(?!(?:In|See|Vide)\s)\b[A-Z][\w.'-]*+|\([\w. ]+\)|&|of|and|v\.?|vs\.?)\s?){1,12}$"
)
# The first letter of a word that can start a case's name.
_NAME_START = re.compile(r"(?<!\S)(?!The\s)[A-Z]")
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
        parties: The names of the two sides, as they are written.
        sides: The `_party_key` of each of the two parties. Both are empty if only a citation is
            given.
        citations: Maps each citation's key to the citation.
        reporters: The series of law reports that the citations are from.
        years: The years of the citations.
    """

    group: MentionGroup
    parties: tuple[str, str]
    sides: tuple[str, str]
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
    judgment: NormalizedText, heading: Heading, own_citations: Iterable[Citation]
) -> list[Precedent]:
    """Returns the cited cases, in the order of their first mentions.

    Args:
        judgment: The judgment.
        heading: Its heading.
        own_citations: The judgment's own citations.
    """
    notes = find_report_notes(judgment.text)
    start = min(heading.end, notes.start) if notes.end else heading.end
    own_case = _OwnCase(judgment, heading, own_citations)
    mentions = [_to_case(judgment, x) for x in find_case_mentions(judgment, start, notes)]
    cases = _merge([x for x in mentions if not own_case.is_meant_by(x)])
    _add_back_references(judgment, [case for case in cases if case.sides[0]])
    cases.sort(key=lambda case: min(case.group.spans))
    treatments = find_treatments(judgment, [case.group for case in cases], notes)
    keys = distinct_keys([(case.parties, list(case.citations.values())) for case in cases])
    return [
        {
            **judgment.to_item(case.group),
            "citations": [judgment.text_of(x.span) for x in case.citations.values()],
            "key": key,
            "treatment": judgment.to_item(x) if (x := treatments.get(case.group)) else None,
        }
        for case, key in zip(cases, keys, strict=True)
    ]


class _OwnCase:
    """The judgment's own parties and citations, which its title and its page headers repeat."""

    def __init__(
        self, judgment: NormalizedText, heading: Heading, citations: Iterable[Citation]
    ) -> None:
        self._citations = {citation.key for citation in citations}
        self._parties = NgramIndex[str]()
        for party in find_parties(judgment, heading):
            self._parties.add(_party_key(judgment.text_of(party)), party.label)

    def is_meant_by(self, mention: _CitedCase) -> bool:
        """Returns whether a mention is of this judgment.

        One between the same parties with another citation is not: it may be the one under appeal.
        """
        own = self._citations.intersection(mention.citations)
        if mention.citations and len(own) in (0, len(mention.citations)):
            return bool(own)
        return all(
            any(x and _is_same_party(side, x) for x in self._parties.candidates(side))
            for side in mention.sides
        )


def _to_case(judgment: NormalizedText, mention: CaseMention) -> _CitedCase:
    first, second = map(_party_key, mention.parties)
    group = MentionGroup(judgment.text_of(mention.name), [mention.span])
    case = _CitedCase(group, mention.parties, (first or second, second))
    case.add_citations(mention.citations)
    return case


def _merge(mentions: list[_CitedCase]) -> list[_CitedCase]:
    """Joins the mentions that share a citation, or whose parties agree."""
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
        else:
            case = mention
            cases.append(case)
            same_prefix.add(" ".join(case.sides), case)
        by_citation |= dict.fromkeys(mention.citations, case)
    return cases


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
            key = _party_key(VERSUS.sub(_keep_initial, name[0][word.start() :]))
            candidates = _cases_named(key, by_first_party) or _cases_named(key, by_both_parties)
            if candidates:
                if len(candidates) == 1:
                    candidates[0].group.spans.append(Span(origin + word.start(), cue.end()))
                break


def _keep_initial(versus: re.Match[str]) -> str:
    return versus["capital"] or " "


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
    return "".join(party_words(side))[:_MAX_PARTY_CHARACTERS]
