"""Finds where a judgment's heading ends, and reads the court and the case numbers from it."""

import re

from legal_keras.linking.normalized_text import MentionGroup, NormalizedText, Span

# A batch of connected cases may list its parties for many pages.
_MAX_HEADING_CHARACTERS = 60_000
_MAX_NOTICE_CHARACTERS = 1500

# Running text, such as "filed by the State against the order of the". No list of names has
# lower-case words this close together.
PROSE = re.compile(
    r"""
    (?<!\S)[a-z]{2,}+,?\s                   # a lower-case word,
    (?:
        (?:[^\sa-z]\S{0,30}+\s){0,2}        # and then, with at most two other words between each,
        [a-z]++[,.]?\s                      # seven more lower-case words
    ){7}
    """,
    re.VERBOSE,
)
# Words which show that running text is still part of the heading, such as "Whether reporters of
# local papers may be allowed to see the judgment".
_HEADING_PROSE_CUE = re.compile(
    r"""
    whether | report(?:ers?|ing) | local[ ]papers           # the questions about reporting
    | [(\[](?:arising|against) | prayer                     # the case's origin and its request
    | advocates?\b | \badvs?\b | counsel[ ]for              # the list of lawyers
    | \b[sdwr]/o\b | resid(?:ent|ing) | aged                # the description of a person
    | represented | through[ ]its                           # the description of a company
    | (?:registered|its)[ ]office | incorporated
    | substantial[ ]question[ ]of[ ]law[ ]as
    """,
    re.VERBOSE | re.IGNORECASE,
)
# The line that introduces the body, such as "ORAL JUDGMENT:" or "O R D E R".
_BODY_TITLE = re.compile(
    r"""
    ^(?:(?:ORAL|COMMON|CAV|FINAL)[ ])?
        (?:J[ ]?U[ ]?D[ ]?G[ ]?(?:E[ ]?)?M[ ]?E[ ]?N[ ]?T | O[ ]?R[ ]?D[ ]?E[ ]?R)\b
        [ ]?(?::|\(|$)
    | ^(?:Judge?ment|Order):?$
    | ^The[ ](?:Judgment|Order)[ ](?:of[ ]the[ ]Court[ ])?was
    """,
    re.VERBOSE | re.MULTILINE,
)
# The start of a sentence or of paragraph 1, such as "Leave granted" or "1. ".
_FIRST_PARAGRAPH = re.compile(r"(?m)^(?:1[.)]\s?)?[A-Z][a-z]* (?:\S+ )?[a-z]{2,}|^1[.)]\s")
# The word "versus" in any of its spellings, such as "v.", "Vs" or "V/s".
VERSUS = r"(?<![^\s-])(?:(?i:versus|v/s\.?|vs\.?|vrs\.?)|v\.?)(?![^\s-])"
# Whatever separates the two sides: "versus", a line that is just "AND", or "RESPONDENT(S):".
_SIDE_SEPARATOR = re.compile(
    rf"(?m){VERSUS}|^V\.?$|^AND ?:?$|^(?i:respondents?(?:\(s\))?(?:/[\w /&.()]{{1,40}})?) ?:"
)
# A line that names a court, such as "Before the Hon'ble National Green Tribunal, Pune".
_COURT_LINE = re.compile(
    r"""
    ^[^\w\n]{0,9}(?:(?:in|before)[ ])?(?:the[ ])?(?:hon'?ble[ ])?
    ((?:\S{1,30}[ ]){0,8}?(?:court|tribunal|commission|forum)\b[^\n]{0,70})$    # the court's name
    """,
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
# The court's title line, such as "IN THE HIGH COURT OF KERALA" or "In the High Court of Kerala".
# Any sentences above it are a publisher's notice or a warning, and not yet the judgment.
_MASTHEAD = re.compile(
    r"""
    ^\W{0,9}
    (?:
        (?:(?:IN|BEFORE)[ ]THE[ ][^a-z\n]{0,60}\b(?:COURT|TRIBUNAL) | \w+[ ]COURT[ ](?:OF|AT))\b
        [^a-z\n]{0,70}
    |
        In[ ]the[ ](?:[A-Z]\S*[ ]){0,3}Court[ ]of[ ]
        (?:(?:[A-Z]\S*|at|of|and|for)(?:[ ]|$)){1,9}
    )$
    """,
    re.VERBOSE | re.MULTILINE,
)
# A law report starts with the parties and then the court: "A v B\nSupreme Court of India\n". The
# position identifies the court, since a party or the lower court may be tagged as a court too.
_LAW_REPORT_HEADING = re.compile(
    rf"""
    \S[^\n]{{0,400}}?{VERSUS}[^\n]{{1,400}}\n+
    (?P<court>(?:[A-Z][a-z]+[ ]){{1,4}}Court(?:[ ](?:[A-Z][a-z]+|of|at|and)){{0,8}})\n
    """,
    re.VERBOSE,
)
# "IN THE " or "Before the " at the start of a line, which introduces the deciding court.
_DECIDING_COURT_PREFIX = re.compile(r"(?i)(^|\n)\W*(in|before) the\s$")
# Examples: "1234 of 2019", "12-15/2020" and "77/Del/2018".
_CASE_NUMBER = re.compile(
    r"""
    (?<!\d)\d{1,7}+(?:[ ]?[-,&][ ]?\d{1,7}+){0,9}   # one number, or a list or a range of them
    (?:\s(?i:of)\s | /(?:[A-Za-z]{2,5}\.?/)?)       # "of", or a slash and perhaps a place
    (?:19|20)\d\d(?![\d/])                          # the year
    """,
    re.VERBOSE,
)
# The words before a case number, such as "Criminal Appeal No. ".
_CASE_TYPE = re.compile(
    r"""
    (?<!\S)(?!WITH|With|IN\b|AND\b|N[Oo]\b|(?i:arising|out\b|of\b|from))    # skip linking words
    [A-Z][A-Za-z.()&/ -]{1,60}$
    """,
    re.VERBOSE,
)
# Words which show that a number belongs to an earlier case, from which this one arises.
_EARLIER_CASE_CUE = re.compile(r"(?i)arising|against|@|passed|\bin [a-z]\.?[a-z]\b")
# Words which show that a number belongs to something else, such as a date or a police report.
_NOT_A_CASE_TYPE = re.compile(r"(?i)date|decided|reserved|\bact\b|crime|\bfir\b|court of|/$")


class Heading:
    """The lines before a judgment's first sentence, which name the court, case and parties.

    Attributes:
        end: The offset at which the heading ends.
        entities: The entities that start in the heading.
        versus_spans: The span of each "versus", or of whatever else separates the two sides.
        title: The first line if it has the form "A v B", as in a law report, and otherwise None.
    """

    def __init__(self, judgment: NormalizedText) -> None:
        self._judgment, self._text = judgment, judgment.text
        self.end = self._find_end()
        self.entities = [x for x in judgment.entities if x.start < self.end]
        self.versus_spans = [
            Span(*x.span()) for x in _SIDE_SEPARATOR.finditer(self._text, 0, self.end)
        ]
        first_line = judgment.line_after(0)
        self.title: Span | None = None
        if self.versus_spans:
            versus = self.versus_spans[0]
            if versus.start > 1 and versus.end < first_line.end:
                self.title = first_line

    def court(self) -> MentionGroup | None:
        """Returns the court that gave the judgment with its mentions, or None if none is named."""
        judgment = self._judgment
        parties_start = (
            self.versus_spans[0].start if self.versus_spans and not self.title else self.end
        )
        courts = [x for x in self.entities if x.label == "COURT"]
        deciding = [
            x for x in courts if _DECIDING_COURT_PREFIX.search(judgment.text_before(x.start, 20))
        ]
        lines = [Span(*x.span(1)) for x in _COURT_LINE.finditer(self._text, 0, parties_start)]
        report = _LAW_REPORT_HEADING.match(self._text)
        reported = [Span(*report.span("court"))] if report else []
        if not (found := reported or deciding or courts or lines):
            return None
        name = judgment.text_of(judgment.strip(found[0], " \n,.:"))
        key = _court_key(name)
        mentions = judgment.entities_with_label("COURT")
        same = (x for x in mentions if _court_key(judgment.text_of(x)) == key)
        return MentionGroup(name, [found[0], *same])

    def case_numbers(self) -> list[MentionGroup]:
        """Returns the judgment's own case numbers, each with its mentions.

        The numbers of the earlier cases that it arises from are returned only if it has no number
        of its own yet.
        """
        own: dict[tuple[str, ...], MentionGroup] = {}
        earlier: dict[tuple[str, ...], MentionGroup] = {}
        for number in _CASE_NUMBER.finditer(self._text, 0, self.end):
            line = self._judgment.line_before(number.start())
            if (case_type := _CASE_TYPE.search(line)) and not _NOT_A_CASE_TYPE.search(case_type[0]):
                span = Span(number.start() - len(case_type[0]), number.end())
                name = self._judgment.text_of(span)
                groups = earlier if _EARLIER_CASE_CUE.search(line) else own
                groups.setdefault(_case_number_key(name), MentionGroup(name)).spans.append(span)
        for span in self._judgment.entities_with_label("CASE_NUMBER"):
            if group := (own or earlier).get(_case_number_key(self._judgment.text_of(span))):
                group.spans.append(span)
        return list((own or earlier).values())

    def _find_end(self) -> int:
        """Returns the offset of the first line of the judgment's body."""
        text = self._text[:_MAX_HEADING_CHARACTERS]
        body_title = _BODY_TITLE.search(text)
        body_start = self._judgment.line_after(body_title.end() - 1).end if body_title else 0
        paragraph = _FIRST_PARAGRAPH.search(text, body_start) if body_title else None
        masthead = _MASTHEAD.search(text, 0, body_title.start() if body_title else len(text))
        notice_end = masthead.start() if masthead else 0
        if notice_end > _MAX_NOTICE_CHARACTERS or _SIDE_SEPARATOR.search(text, 0, notice_end):
            notice_end = 0
        if report := _LAW_REPORT_HEADING.match(text):
            notice_end = report.end()
        for prose in PROSE.finditer(text, notice_end):
            start = text.rfind("\n", 0, prose.start()) + 1
            if body_title and body_title.start() < prose.start():
                return min(paragraph.start(), start) if paragraph else start
            is_paragraph = re.match(r"\d{1,2}\.\s?[A-Z][a-z]* [a-z]", text[start : start + 30])
            is_heading_prose = _HEADING_PROSE_CUE.search(text, max(start - 60, 0), prose.end())
            if not start or is_paragraph or not is_heading_prose:
                return start
        if body_title:  # No prose was found, so the body is in capitals or is very short.
            return paragraph.start() if paragraph else self._judgment.line_after(body_start).end
        return len(text) if "\n" in text.strip() else 0


def _case_number_key(text: str) -> tuple[str, ...]:
    """Returns the numbers in a case number, which are the same however it is written."""
    return tuple(number.lstrip("0") for number in re.findall(r"\d+", text))


def _court_key(name: str) -> set[str]:
    """Returns a key that is equal for "Kerala High Court" and "HIGH COURT OF KERALA AT KOCHI"."""
    words = re.split(r",|\bat\b", name.lower().replace("judicature at", ""))[0]
    return set(re.findall(r"\w+", words)) - {"of", "the", "and", "hon", "ble"}
