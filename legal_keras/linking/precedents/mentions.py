"""Finds each place where a judgment cites a case, with the case's name and its citations.

The tagger's entities are the starting point. It clips or misses some long names, so a name is also
read from the words around a "v.", wherever a citation shows that those words name a case.
"""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from itertools import accumulate, chain

from legal_keras.linking.heading.case_numbers import CASE_NUMBER
from legal_keras.linking.normalized_text import NormalizedText, Span
from legal_keras.linking.precedents.citations import Citation, citation_chain, find_citations
from legal_keras.linking.precedents.name_bounds import MAX_SIDE_CHARACTERS, name_end, name_start

# "v.", "Vs", "-vs-" or "versus". A capital "V" may be an initial instead.
VERSUS = re.compile(
    r"""
    (?=[Vv])(?:
        (?<![A-Za-z/'])(?i:versus | v\.?/s | vr?s)(?![A-Za-z])\.?-?
        | (?<![^\s-])(?: v(?:\.|(?![^\s-])) | (?P<capital>V(?:\.|(?=\s))) )
    )
    """,
    re.VERBOSE,
)
_LAST_WORD_OF_PARTY = re.compile(r"(?i)\b(?:ors|anr|others|another|ltd|limited)\.?\s$")
# "In re", which starts the name of a case with only one party.
_IN_RE = re.compile(r"(?i)(?:in\s)?re\b[:.,]?\s")
_IN_RE_ANYWHERE = re.compile(r"[Ii](?<![A-Za-z].)n\s[Rr]e\b\s?[:.,]?\s")
# What comes before a case's name, such as "(2) See also ".
_NAME_PREFIX = re.compile(r"(?:\W|\d++(?!st|nd|rd|th)|(?:and|in|In|[Ss]ee|[Vv]ide|also)\b){0,40}")
# The start of whatever follows a case's name, such as "supra" or "reported in".
_NAME_SUFFIX = re.compile(
    r"""
    \breported\b | \bsupra\b | \bdecided\b | \[ | \(\d | \bcase\b | \band\s*$
    | (?<=[a-z.)])\d{1,3}(?!\w)     # a footnote marker that touches the last word
    | ,\s?\d | \bmanu/              # a citation that cannot be read
    | \n\d{1,3}\s                   # a footnote, or its marker, on a line of its own
    # a case number, such as ", Civil Appeal No. 12"
    | [,(]\s?(?:[A-Z(][\w.()]{0,15}\s){0,4}Nos?\.(?:\s?\d|$)
    | \((?:SLP|W\.?P|(?:Civil|Criminal)\sAppeal)\b
    """,
    re.VERBOSE | re.IGNORECASE,
)
# The last separator between two cases, which is not the "and" of "and Others".
_LAST_SEPARATOR = re.compile(r"(?s).*(;)|.*(\sand\s)(?!(?i:ors|anr|others|another))|.*(,)")
# What shows that the name before it is a case's, though no citation follows: "(supra)" or "(3)".
_CITED_ELSEWHERE = re.compile(r"(?i)[\s.,]{0,3}[(\[]\s?(?:supra|\d{1,2}\s?\))")
# What joins a citation to a name that comes after it, as in 'AIR 1973 SC 1461, "A v. B"'.
_CITATION_TO_NAME = re.compile(
    r"""
    (?:\s?\([A-Z][A-Za-z.]{1,5}\)){0,2}[\s,:"'(\[\])-]{0,5}
    (?:(?:in\s)?(?:the\s)?(?:case|matter)\sof\s | (?:en)?titled\s(?:as\s)? | in\s | between\s)?
    ["'(\[]?(?:[Tt]he\s)?
    """,
    re.VERBOSE,
)
# The end of the text before a citation that belongs to an earlier name, or that is a footnote.
_OWNER_OF_CITATION = re.compile(
    r"(?:\b(?!In\b|See\b)[A-Z][a-z]+|\bcase|supra\)|\n\[?\d+\]?)[\s,(\[]*$"
)
# What may part a name from its footnote's marker: a comma, or the space in "Rao v. State 3, and".
_BEFORE_MARKER = re.compile(r",| \d{1,2}(?:[,.;]\s| [a-z])")
# The words between a name and a case's number, such as ", W.P. (C) " or " in Appeal No. ".
_KIND_OF_CASE = re.compile(
    r"(?:,|\s-|\s(?:in|and(?!\s(?i:ors|anr|other|another)))(?=\s)|(?<=Ors\.|Anr\.|Ltd\.))"
    r"(?:\s?(?:[A-Z(][A-Za-z.()]*+|nos?\.)){1,5}\s?\Z"
)
_MAX_NUMBER_CHARACTERS = 20
# The title of a list that is attached to a judgment, such as "ANNEXURE 1".
_ANNEXURE = re.compile(r"(?m)^(?:ANNEXURE|APPENDIX|SCHEDULE|Annexure|Appendix)\b[^a-z\n.]{0,40}$")
_MIN_CASES_IN_ANNEXURE = 5
# What shows that a tagged name is not clipped: a list's "and", or "against the Revenue by".
_BEFORE_A_WHOLE_NAME = re.compile(r"(?:\band|;|(?:against|favour\sof)\sthe\s\w+\sby)\s$")
_OPEN_BRACKET = re.compile(r"[(\[](?=[A-Z])(?:[^()\[\]]|\([^()]*+\))*+\Z")
_QUOTES_AND_PUNCTUATION = " \n,:;'\"([-"


@dataclass
class CaseMention:
    """One place where a judgment cites a case.

    Attributes:
        span: The name, and the citations that are written beside it.
        name: The name alone. It is the first citation if the case is not named.
        parties: The names of the two sides. Both are empty if the case is not named.
        citations: The citations beside the name, or in its footnote.
    """

    span: Span
    name: Span
    parties: tuple[str, str]
    citations: list[Citation]


def find_case_mentions(judgment: NormalizedText, start: int, notes: Span) -> list[CaseMention]:
    """Returns the mentions of cases from the offset `start` on, in order.

    In `notes`, which are a law report's headnote and list of cases, every "A v. B" is a case.
    """
    return _without_connected_cases(judgment.text, _MentionFinder(judgment, start, notes).find())


def _without_connected_cases(text: str, mentions: list[CaseMention]) -> list[CaseMention]:
    """Leaves out a closing annexure of the cases that the judgment decides, and does not cite.

    Such a list has several cases, and nearly all of them have a number and no citation.
    """
    numbered = [
        not x.citations
        and bool(CASE_NUMBER.search(text, max(x.name.start - 40, 0), x.name.end + 80))
        for x in mentions
    ]
    numbered_before = [0, *accumulate(numbered)]
    for title in _ANNEXURE.finditer(text):
        first = bisect_left(mentions, title.end(), key=lambda x: x.span.start)
        count = numbered_before[-1] - numbered_before[first]
        if count >= max(_MIN_CASES_IN_ANNEXURE, 0.8 * (len(mentions) - first)):
            return mentions[:first] + [x for x in mentions[first:] if x.citations]
    return mentions


class _MentionFinder:
    """Reads the cases of one judgment from left to right."""

    def __init__(self, judgment: NormalizedText, start: int, notes: Span) -> None:
        self._notes = notes
        self._judgment, self._text, self._start = judgment, judgment.text, start
        self._entities = [x for x in judgment.entities_with_label("PRECEDENT") if x.end > start]
        self._citations = list(find_citations(self._text, start))

    def find(self) -> list[CaseMention]:
        joints = self._joints()
        named: list[CaseMention] = []
        floor = self._start
        for joint, following in zip(joints, [*joints[1:], None], strict=False):
            if joint.start >= floor and (mention := self._read_case(joint, floor, following)):
                named.append(mention)
                floor = mention.span.end
        unnamed: list[CaseMention] = []
        taken = {citation.span.end for mention in named for citation in mention.citations}
        for citation in self._citations:
            is_tagged = self._entity_at(citation.span.start + 1) is not None
            if is_tagged and citation.span.end not in taken:
                cited = citation_chain(self._text, citation.span.start) or [citation]
                taken.update(x.span.end for x in cited)
                span = Span(citation.span.start, cited[-1].span.end)
                unnamed.append(CaseMention(span, citation.span, ("", ""), cited))
        return sorted(named + unnamed, key=lambda mention: mention.span)

    def _joints(self) -> list[Span]:
        """Returns each "v." and "In re". A capital "V" needs a tagged name with no other."""
        plain: list[Span] = []
        capitals: list[Span] = []
        for found in VERSUS.finditer(self._text, self._start):
            before = self._judgment.text_before(found.start(), 10)
            may_be_initial = found["capital"] and not _LAST_WORD_OF_PARTY.search(before)
            (capitals if may_be_initial else plain).append(Span(*found.span()))
        others: dict[Span, Span] = {}  # The joint of each entity, or of each untagged "In re".
        at_starts = (_IN_RE.match(self._text, entity.start) for entity in self._entities)
        for found in chain(
            _IN_RE_ANYWHERE.finditer(self._text, self._start), filter(None, at_starts)
        ):
            in_re = Span(*found.span(), "In re")
            others.setdefault(self._entity_at(in_re.end - 2) or in_re, in_re)
        for capital in capitals:
            if (owner := self._entity_at(capital.start)) and capital.start > owner.start + 2:
                others.setdefault(owner, capital)
        return sorted(
            plain
            + [
                joint
                for entity, joint in others.items()
                if bisect_left(plain, (entity.start,)) == bisect_left(plain, (entity.end,))
            ]
        )

    def _read_case(self, joint: Span, floor: int, following: Span | None) -> CaseMention | None:
        """Returns the case whose name has this "v.", or None if nothing shows that it is one."""
        end, trailing = self._second_party_end(joint, following)
        is_prefix = joint.label and end > joint.end  # "In re Rao", and not "Rao, In re"
        start = joint.start if is_prefix else self._first_party_start(joint, floor)
        name = self._judgment.strip(Span(start, end), _QUOTES_AND_PUNCTUATION)
        written = self._judgment.text_of(name)
        if written.endswith(("]", ")")) and not re.search(r"[(\[][^()]*.$", written):
            name = Span(name.start, name.end - 1)  # The bracket closes around the whole name.
        first, second = self._text[name.start : joint.start], self._text[joint.end : name.end]
        if joint.label:
            first = second = second if is_prefix else first
        if not (first.strip() and second.strip()):
            return None
        leading = self._citations_before(name.start, floor)
        if leading and trailing:
            gap = self._text[name.end : trailing[0].span.start]
            # In a list such as "AIR 1950 SC 1 (A v. B), AIR 1960 SC 2 (C v. D)" the citations lead.
            leading, trailing = (
                (leading, [])
                if re.search(r"[)\]\",;]", gap) and "reported" not in gap
                else ([], trailing)
            )
        citations = leading or trailing or self._footnote_citations(name.end)
        is_tagged = self._entity_at(joint.start) or self._entity_at(joint.end + 1)
        is_anchored = any(x.is_known for x in citations) or trailing or joint.overlaps(self._notes)
        if not (is_tagged or is_anchored or _CITED_ELSEWHERE.match(self._text, name.end)):
            return None
        span = Span(
            leading[0].span.start if leading else name.start,
            trailing[-1].span.end if trailing else name.end,
        )
        return CaseMention(span, name, (first, second), citations)

    def _first_party_start(self, joint: Span, floor: int) -> int:
        """Returns the start of the tagged name, or an earlier one if the tagger clipped it."""
        walked, is_sure = name_start(self._judgment, joint.start, floor)
        entity = self._entity_at(joint.start - 2)
        if not entity or entity.start < max(floor, joint.start - MAX_SIDE_CHARACTERS):
            return walked
        prefix = _NAME_PREFIX.match(self._text, entity.start, joint.start)
        tagged = prefix.end() if prefix else entity.start
        if bracket := _OPEN_BRACKET.search(self._text, tagged, joint.start):
            return bracket.start() + 1  # "Rao [Devika Rao v. State]"
        if cited := self._citation_before(
            joint.start, tagged
        ):  # The entity starts with a citation.
            return max(walked, cited.span.end)
        is_whole = _BEFORE_A_WHOLE_NAME.search(self._judgment.text_before(tagged, 40))
        return walked if walked < tagged and is_sure and not is_whole else tagged

    def _second_party_end(self, joint: Span, following: Span | None) -> tuple[int, list[Citation]]:
        """Returns the end of the name, and the citations that follow it."""
        text, ceiling = self._text, min(joint.end + MAX_SIDE_CHARACTERS, len(self._text))
        index = bisect_left(self._citations, joint.end, key=lambda x: x.span.start)
        if index < len(self._citations):
            ceiling = min(ceiling, self._citations[index].span.start)
        entity = self._entity_at(joint.end + 1)
        if following and following.start < ceiling:
            # Another case comes before any citation, so this one stops at the separator before it.
            separator = _LAST_SEPARATOR.match(text, joint.end, following.start)
            is_tagged_apart = entity and entity.end < following.start
            ceiling = following.start
            if separator and not is_tagged_apart:
                ceiling = separator.start(separator.lastindex or 0)
        ends = [name_end(text, joint.end, ceiling)]
        if joint.label:  # The title of a reference may have any words, and runs to its citation.
            title = re.compile(r"[A-Z](?:[^.;]|\.(?!\s))*").fullmatch(text, joint.end, ceiling)
            ends += [ceiling] if title and joint.overlaps(self._notes) else []
        if entity:
            ends.append(min(entity.end, ceiling))
        for place, end in enumerate(ends):
            suffix = _NAME_SUFFIX.search(text, joint.end, end)
            ends[place] = self._before_case_number(joint.end, suffix.start() if suffix else end)
        # The longest name that a citation follows is right. If none follows, the tagged one is.
        for end in sorted(ends, reverse=True):
            if citations := citation_chain(text, end):
                return end, citations
        for end in sorted(ends, reverse=True):
            if self._footnote_citations(end) or _CITED_ELSEWHERE.match(text, end):
                return end, []
        if entity and _NAME_SUFFIX.search(text, joint.end, ceiling) and entity.end > ceiling:
            is_footnote = re.search(r"\d\s?$", text[ends[-1] : ceiling])
            return ends[-1], [] if is_footnote else citation_chain(text, ceiling)
        return ends[-1], []

    def _before_case_number(self, start: int, end: int) -> int:
        """Returns the end of a party's name, without " in Bail Application No. 12 of 2031"."""
        number = CASE_NUMBER.search(self._text, start, end + _MAX_NUMBER_CHARACTERS)
        if not number or number.start() > end + 1:
            return end
        kind = _KIND_OF_CASE.search(self._text, start + 2, number.start())
        return min(kind.start(), end) if kind else end

    def _citations_before(self, position: int, floor: int) -> list[Citation]:
        """Returns the citations that introduce the name at `position`, as in "AIR ... (A v. B)"."""
        found: list[Citation] = []
        while citation := self._citation_before(position, max(floor, position - 120)):
            gap = self._text[citation.span.end : position]
            if not re.fullmatch(r"[\s:=,]{1,3}" if found else _CITATION_TO_NAME, gap):
                break
            found.append(citation)
            position = citation.span.start
        is_taken = _OWNER_OF_CITATION.search(self._judgment.text_before(position, 30))
        return [] if is_taken else found[::-1]

    def _citation_before(self, position: int, floor: int) -> Citation | None:
        """Returns the last citation that lies between `floor` and `position`."""
        index = bisect_right(self._citations, position, key=lambda x: x.span.end) - 1
        is_found = index >= 0 and self._citations[index].span.end > floor
        return self._citations[index] if is_found else None

    def _footnote_citations(self, position: int) -> list[Citation]:
        is_apart = _BEFORE_MARKER.match(self._text, position)
        note = self._judgment.footnote_at(position + bool(is_apart))
        return citation_chain(self._text, note.start) if note else []

    def _entity_at(self, position: int) -> Span | None:
        index = bisect_right(self._entities, position, key=lambda entity: entity.start) - 1
        is_found = index >= 0 and position < self._entities[index].end
        return self._entities[index] if is_found else None
