"""Reads what the court did with a cited case, from a report's list or the court's own words.

A wrong treatment misleads more than a missing one. So a sentence counts only if it has one of a few
plain forms, which leave no room for a negation, for counsel or for another court.
"""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from importlib.resources import files

from legal_keras.linking.normalized_text import MentionGroup, NormalizedText, Span

_TABLE = tomllib.loads(files(__package__).joinpath("treatments.toml").read_text("utf-8"))
_NAMES = list(_TABLE)


def _phrases(column: str) -> str:
    """Returns a pattern for a column of the table, in which each treatment has a named group."""
    groups = []
    for number, (name, row) in enumerate(_TABLE.items()):
        if phrases := row.get(column, [name] if column == "printed" else []):
            groups.append(f"(?P<{column}_{number}>{'|'.join(phrases)})".replace(" ", r"\s"))
    return rf"(?i:{'|'.join(groups)})\b"


def _any_word(words: str) -> str:
    return rf"(?:{'|'.join(words.split())})\b"


# Where a report's own notes start, and where they end.
_HEADNOTE = re.compile(r"HEADNOTE|\n(?:Headnotes?|HELD)\b")
_LIST_OF_CASES = re.compile(r"Case\sLaw\s(?:Cited|Reference)|CASE\sLAW\sCITED")
_NOTES_END = re.compile(
    r"""
    List\sof\s(?:Acts|Keywords) | Books\sand\sPeriodicals | Case\sArising\sFrom | JUDGMENT:
    | \n(?i:judge?ment):?\n | [A-Z]\sJURISDICTION | (?:Judgment|Order)\sof\sthe\sCourt\swas
    """,
    re.VERBOSE,
)
_FIRST_PARAGRAPH = re.compile(r"\n1\.\s|\Z")
# A label that ends a list of cases, as in " - relied on." or ", followed."
_PRINTED = re.compile(
    rf"(?:(?<![a-z])|[,-])\s{_phrases('printed')}(?=\s?[.;]|\s[Pp]ara|\n[A-Z]|\n?$)"
)
# What shows that two cases are not in one list: running text, or a label that is not in the table.
_END_OF_LIST = re.compile(
    r"(?:\b(?!(?:and|of|the|others|another)\b)[a-z]{2,}+,?\s){3}"
    r"|(?<!\S)(?!ors|anr|others|another|etc)[a-z]{2,}[.:]\s|\s-\s[a-z]|\[(?:Paras?\s)?\d+\s?-?[A-H]"
)

_ADVERBS = (
    r"(?:,?\s(?:"
    + _any_word(
        "also therefore thus hence hereby accordingly however respectfully clearly wholly totally "
        "completely entirely fully easily plainly factually obviously equally too again usefully "
        "profitably gainfully"
    )
    + r"|in\s(?:our|my)\s(?:\w+\s)?(?:view|opinion)|with\s(?:\w+\s)?respect),?){0,3}"
)
# The words that name a decision, such as "the law laid down by this Court in the case of".
_DECISION_WORDS = _any_word(
    "the a an this of in by and case cases matter decisions? judge?ments? rulings? orders? "
    "ratio law views? principles? reasoning opinion dict(?:um|a) "
    "holding adopted observations? facts laid down taken "
    "expressed enunciated rendered passed made reported as dated said aforesaid above recent "
    "earlier learned two three five judges? bench co-?ordinate court"
)
_DECISION = rf"(?:\s(?:{_DECISION_WORDS}|[A-Z\d][\w.'-]*+),?){{0,26}}"
# Who cited a decision, such as "relied upon by learned counsel for the respondent".
_CITED_BY = (
    r"(?:,?\s(?:(?:as|heavily|strongly|(?:up)?on\swhich\sreliance\s(?:is|was|has\sbeen))\s)?"
    r"(?:cited|relied\s(?:up)?on|placed|referred\sto)\s(?:by|on\sbehalf\sof|from)"
    r"(?:\s(?!that\b|which\b|who\b|is\b|are\b|not\b)[\w.'-]++){1,9}?,?)?"
)
# A sentence's start. After a colon, a quotation or a list of submissions may start instead.
_SENTENCE_START = r"(?:[a-z\d)\]]\.[\"')]?\s|\n\d{1,3}(?:\.\d{1,2})?\.?\s|\A)(?=[A-Z])"
_OPENER = (
    r"(?i:(?:thus|therefore|hence|accordingly|however|similarly|likewise|consequently|as\ssuch"
    r"|further|equally|even\sotherwise|in\s(?:our|my)\s(?:\w+\s)?(?:view|opinion)|in\sthe\sresult"
    r"|(?:we|I),?\s(?:\w+,?\s){0,2}(?:hold|find|of\sthe\s(?:\w+\s)?(?:view|opinion))\sthat),?\s){0,2}"
)
_TO_NAME = r"[\s\"'(\[]{0,3}\Z"

# "We respectfully follow the decision in"
_WE_TREAT = (
    r"(?<!that\s)(?<!\s[Ii]f\s)\b(?:[Ww]e|I)"
    rf"{_ADVERBS}(?:\s(?:may|would))?{_ADVERBS}\s{_phrases('we')}"
)
_WE = re.compile(rf"{_WE_TREAT}{_DECISION}{_TO_NAME}")
# "In", and then the case, and then what it held, and then "We follow that decision."
_TOPIC = re.compile(rf"{_SENTENCE_START}{_OPENER}[Ii]n{_DECISION}{_TO_NAME}")
_WE_REFER_BACK = re.compile(
    rf"{_SENTENCE_START}{_WE_TREAT}\s(?:that|this|the\s(?:said|aforesaid|above))"
    r"\s(?:decision|judge?ment|ruling|view|reasoning)(?=\.|,?\sand\s)"
)
# What "that decision" or "that view" could mean, other than the case: a contrast within its
# sentence, or any later sentence that does not go on with what the case held.
_OTHER_VIEW = re.compile(
    r"\b(?:but|(?:al)?though|while|whereas|however|minority|counsel|views?|High\sCourt)\b"
    r"|\b(?:dissent|overrul|reject|revers)"
    r"|[.;?!][\"')]?\s(?!(?:It|Th(?:e|is)\sCourt)\s(?:(?:was|has|also|further|then)\s){0,3}"
    r"(?:held|observed))(?!\d)"
)
# "Following the decision in", which counts only if the court goes on to speak for itself.
_OPENING = re.compile(
    rf"{_SENTENCE_START}{_OPENER}(?i:respectfully\s)?{_phrases('opening')}{_DECISION}{_TO_NAME}"
)
_COURT_GOES_ON = re.compile(
    r"[\s,.\d)\]]{1,8}(?:(?:we|I)\s(?!ha(?:d|ve)\b)|th(?:e|is|ese)\s(?:\w+\s){1,3}(?:is|are|stands?)\s"
    r"(?:\w+\s)?(?:allowed|dismissed|rejected|quashed|set\saside))"
)
# "The decision in", and then the case, and then "is distinguishable".
_SUBJECT = re.compile(
    rf"{_SENTENCE_START}{_OPENER}(?:(?:[Tt]he\s)?[Rr]eliance(?:\splaced)?(?:\s(?:up)?on)?|[Tt]he|[Dd]ecisions?|[Jj]udge?ments?)?"
    rf"{_DECISION}{_CITED_BY}{_DECISION}{_TO_NAME}"
)
_PREDICATE = re.compile(
    rf"[.\d)\]]{{0,5}}(?:\s?\((?:supra|[A-Z][A-Za-z.]{{1,4}})\))?(?:\scase)?{_CITED_BY},?{_ADVERBS}\s"
    rf"(?:(?:is|are|stands?){_ADVERBS}\s{_phrases('is')}|{_phrases('does')})"
    r"(?!,?\s(?:by|only|to\sth\w+\sextent|in\s(?!so\b|the\s(?:facts|present|instant)|this|view))|\?)"
)
# "The issue is squarely covered by the decision in"
_COVERED = re.compile(
    rf"{_SENTENCE_START}{_OPENER}(?i:the|this)\s(?:(?:present|instant|said)\s)?"
    r"(?:issue|question|point|matter|case|controversy|appeal|petition)s?"
    r"(?:\s(?:raised|involved))?(?:\sin\s(?:this|these|the\spresent)\s\w+)?"
    rf"{_ADVERBS}\s(?:is|are|stands?){_ADVERBS}(?:\s(?:now|squarely|directly)){{0,2}}"
    rf"\s{_phrases('covers')}{_DECISION}{_TO_NAME}"
)
# What gives a statement to someone else or limits it, as in ", according to counsel" or ", but".
_ATTRIBUTION = re.compile(r"[^.]{0,80}?\b(?:submi[ts]|conten[dt]|argu|urge|according\sto|but\b)")
_WHICH_WE = re.compile(rf"[\s,.\d)\]\"']{{1,8}}which\s(?:we|I){_ADVERBS}\s{_phrases('we')}(?=[.,])")
# What joins two cases that one sentence treats alike.
_BETWEEN_CASES = re.compile(
    r"\.?\d{0,3}(?:[\s,;&()\[\]]|supra|and|as\swell\sas|in|the\scase\sof|[A-Z]{2}\)){1,12}"
)
# A sentence with no "we" that follows one of these words may be counsel's, or another court's.
_REPORTED_SPEECH = re.compile(
    r"(?i)\b(?:submi[ts]|conten[dt]|argu|urge|according\sto|held|observed|reasoned"
    r"|following\s(?:reasons|grounds)|grounds\sof\sappeal|(?<=')s\scase\sis)"
)
# What a cited case held is no such speech, as in "In A v. B, this Court held".
_CITED_HOLDING = re.compile(
    r"(?:(?:[Tt]his|Supreme|Apex)\sCourt|[\d)],?\sit)\s(?:\w+\s){0,2}(?:held|observed)"
)
_FIRST_PERSON = re.compile(r"\b(?:[Ww]e|I|our|my)\s")
_QUOTATION_MARK = re.compile(r"(?P<opens>(?<![\w.,?)\]])\"(?=[\w(\[.…'])|(?<=[:-]\s)\")|\"")
_MAX_HEADNOTE_OFFSET = 10_000  # A headnote that starts later is quoted from another report.
_MAX_LEAD_CHARACTERS = 260  # The longest text between a sentence's start and the case's name.
_MAX_GAP_CHARACTERS = 200  # The longest text between two cases of a printed list.
_MAX_HOLDING_CHARACTERS = 600  # The longest text from a case to "We follow that decision."
_MAX_QUOTATION_CHARACTERS = 4000
_REPORTED_SPEECH_CHARACTERS = 300

Mention = tuple[Span, MentionGroup]


def find_report_notes(text: str) -> Span:
    """Returns the span of a law report's headnote and list of cases, which may be empty."""
    listed = _LIST_OF_CASES.search(text)
    start = _HEADNOTE.search(text, 0, listed.start() if listed else _MAX_HEADNOTE_OFFSET) or listed
    end = _NOTES_END.search(text, listed.end() if listed else start.end()) if start else None
    if listed and not end:
        end = _FIRST_PARAGRAPH.search(text, listed.end())
    return Span(start.start(), end.start()) if start and end else Span(0, 0)


def find_treatments(
    judgment: NormalizedText, cases: Sequence[MentionGroup], notes: Span
) -> dict[MentionGroup, MentionGroup]:
    """Returns the treatment of each case that has one, with the words that say it.

    A report's list comes before the court's words. A case has none if these disagree among
    themselves, though anything is more than "referred to".

    Args:
        judgment: The judgment.
        cases: The cited cases, each with all its mentions.
        notes: The span of the report's notes.
    """
    mentions = sorted(((x, case) for case in cases for x in case.spans), key=lambda x: x[0])
    in_notes = [x for x in mentions if x[0].overlaps(notes)]
    in_body = [x for x in mentions if x[0].start >= notes.end]
    treatments = {}
    for found in (_stated(judgment, in_body), _printed(judgment.text, in_notes, notes)):
        by_case: dict[MentionGroup, dict[str, list[Span]]] = defaultdict(lambda: defaultdict(list))
        for case, words in found:
            by_case[case][words.label].append(words)
        for case, by_name in by_case.items():
            names = [name for name in by_name if name != "referred to"] or ["referred to"]
            if len(names) == 1:
                treatments[case] = MentionGroup(names[0], by_name[names[0]])
            else:
                treatments.pop(case, None)
    return treatments


def _printed(
    text: str, mentions: list[Mention], notes: Span
) -> Iterator[tuple[MentionGroup, Span]]:
    """Yields each case of a report's lists, with the label that ends its list."""
    pending: list[MentionGroup] = []
    starts = [span.start for span, _ in mentions[1:]]
    for (span, case), stop in zip(mentions, [*starts, notes.end], strict=False):
        pending.append(case)
        label = _PRINTED.search(text, span.end, min(stop + 1, span.end + _MAX_GAP_CHARACTERS))
        gap = text[span.end : label.start() if label else stop]
        if len(gap) > _MAX_GAP_CHARACTERS or _END_OF_LIST.search(gap):
            pending = []
        elif label:
            yield from ((x, _words(label)) for x in pending)
            pending = []


def _stated(
    judgment: NormalizedText, mentions: list[Mention]
) -> Iterator[tuple[MentionGroup, Span]]:
    """Yields each case that the court itself treats, with the words that do so."""
    runs: list[tuple[Span, list[MentionGroup]]] = []
    for span, case in mentions:
        last = runs[-1][0] if runs else None
        if last and (
            span.start <= last.end or _BETWEEN_CASES.fullmatch(judgment.text, last.end, span.start)
        ):
            runs[-1][1].append(case)
            runs[-1] = Span(last.start, max(last.end, span.end)), runs[-1][1]
        else:
            runs.append((span, [case]))
    stops = [*(span.start for span, _ in runs[1:]), len(judgment.text)]
    for (span, cases), stop in zip(runs, stops, strict=False):
        found = _statement(judgment, span) or _later_statement(judgment.text, span, stop)
        if found and not _is_quoted(judgment.text, span.start):
            yield from ((case, _words(found)) for case in cases)


def _statement(judgment: NormalizedText, cases: Span) -> re.Match[str] | None:
    """Returns the match of the words in which the court treats the cases in a span, if it does."""
    text, lead = judgment.text, (max(cases.start - _MAX_LEAD_CHARACTERS, 0), cases.start)
    if found := _WHICH_WE.match(text, cases.end) or _WE.search(text, *lead):
        return found
    if covered := _COVERED.search(text, *lead):
        subject = predicate = None if _ATTRIBUTION.match(text, cases.end) else covered
    elif _COURT_GOES_ON.match(text, cases.end):
        return _OPENING.search(text, *lead)
    else:
        predicate = _PREDICATE.match(text, cases.end)
        subject = predicate and _SUBJECT.search(text, *lead)
    if not (predicate and subject):
        return None
    # The subject's match starts at the last letter of the sentence before it.
    before = judgment.text_before(subject.start() + 1, _REPORTED_SPEECH_CHARACTERS)
    is_own = _FIRST_PERSON.search(text, subject.start(), predicate.end())
    is_reported = _REPORTED_SPEECH.search(_CITED_HOLDING.sub("", before))
    return predicate if is_own or not is_reported else None


def _later_statement(text: str, cases: Span, next_case: int) -> re.Match[str] | None:
    """Returns the match of "We follow that decision", if it can only mean the cases in a span."""
    stop = min(next_case, cases.end + _MAX_HOLDING_CHARACTERS)
    found = _WE_REFER_BACK.search(text, cases.end, stop)
    if not found or _OTHER_VIEW.search(text, cases.end, found.start()):
        return None
    is_topic = _TOPIC.search(text, max(cases.start - _MAX_LEAD_CHARACTERS, 0), cases.start)
    return found if is_topic and not _is_quoted(text, found.end()) else None


def _words(found: re.Match[str]) -> Span:
    """Returns the span of the phrase that matched, labelled with its treatment."""
    group = str(found.lastgroup)
    return Span(*found.span(group), _NAMES[int(group.rpartition("_")[2])])


def _is_quoted(text: str, position: int) -> bool:
    """Returns whether a quotation opens before `position`, or closes after it, unmatched."""
    reach = _MAX_QUOTATION_CHARACTERS
    before = list(_QUOTATION_MARK.finditer(text, max(position - reach, 0), position + 1))
    after = _QUOTATION_MARK.finditer(text, position, position + reach)
    for marks, outwards in ((reversed(before), True), (after, False)):
        depth = 0
        for mark in marks:
            depth += -1 if bool(mark["opens"]) == outwards else 1
            if depth < 0:
                return True
    return False
