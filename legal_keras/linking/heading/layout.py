"""Finds a judgment's heading and its parts: the title, the two sides, and a report's docket."""

import re
from bisect import bisect_right

from legal_keras.linking.heading.line_breaks import KANOON_TITLE, restore_line_breaks
from legal_keras.linking.normalized_text import NormalizedText, Span

# A batch of connected cases may list its parties for many pages.
_MAX_HEADING_CHARACTERS = 60_000
_MAX_NOTICE_CHARACTERS = 1500
_MAX_OLD_DOCKET_CHARACTERS = 3000
_MAX_PAGE_TOP_CHARACTERS = 4000  # A web page's menus may take this much.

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
    | ^The[ ](?:Judge?ment|Order)[ ](?:of[ ]the[ ]Court[ ])?was
    """,
    re.VERBOSE | re.MULTILINE,
)
# The first of the sections that a law report puts between the heading and the judgment.
_REPORTERS_NOTES = re.compile(
    r"(?m)^(?:Issues? for Consideration|Headnotes?\W?|Case Arising From|ACT:|HEADNOTE:)$"
)
# An old report's headnotes have no title. They follow its bench, such as "[RAO AND SEN, JJ.]".
_REPORTS_BENCH = re.compile(r"(?m)^[(\[][^()\[\]]{5,300}[ ,](?:JJ?|CJI?)[ .]{0,2}[)\]]\n")
# The start and the end of a report's docket, which gives the case's numbers, origin and counsel.
_NEW_DOCKET = re.compile(r"\n(?:Case Arising From|Appearances for Parties)\n")
_NEW_DOCKET_END = re.compile(r"(?m)^(?:Judgment(?: ?/|$)|Order$)")
_OLD_DOCKET = re.compile(r"\n(?:JUDGMENT: ?)?[A-Z/. ]{0,30}JURISDICTION\W{0,3}:")
_OLD_DOCKET_END = re.compile(
    r"(?:The|the\sfollowing)\s(?i:judge?ments?|order)\s[^:]{0,120}?delivered"
)
# The start of a sentence or of paragraph 1, such as "Leave granted" or "1. ".
_FIRST_PARAGRAPH = re.compile(r"(?m)^(?:1[.)]\s?)?[A-Z][a-z]* (?:\S+ )?[a-z]{2,}|^1[.)]\s")
# The word "versus" in any of its spellings, such as "v.", "Vs" or "V/s".
VERSUS = r"(?<![^\s-])(?:(?i:versus|v/s\.?|vs\.?|vrs\.?)|v\.?)(?![^\s-])"
# The words for the party who brings a case, and for the other side.
PETITIONER = r"(?:petitioner|appellant|applicant|plaintiff|compl[ai]{2}nant|claimant|revisionist)"
RESPONDENT = r"(?:respondent|defendant|opposite[ ]part(?:y|ie)|opponent|non[ -]applicant|accused)"
# What follows such a word in a label, as in "PETITIONER(S)/ACCUSED:" or "Opposite Party :-".
LABEL_END = r"(?:s|\(s\)|/s)?(?:[ ]?/[\w /&.()-]{1,40})?[ ]?:-?"
# Whatever separates the two sides: "versus", a line that is just "AND", or "RESPONDENT(S):".
_SIDE_SEPARATOR = re.compile(
    rf"""
    {VERSUS} | ^\W{{0,3}}(?:(?P<letter>V)|(?i:v[ ]e[ ]r[ ]s[ ]u[ ]s|v/?s|versus|verses))\W{{0,3}}?$
    | (?<=[ ])V\.(?=[ ](?:THE|STATE|UNION)[ ])          # "V." is otherwise an initial.
    | (?P<and>^(?:A[ ]?N[ ]?D|And)[ ]?(?::|$))
    | (?P<label>^(?<![Ff]or\ the\n)(?<![Ff]or\n)(?i:{RESPONDENT}{LABEL_END}))
    """,
    re.VERBOSE | re.MULTILINE,
)
# What shows that the first side has begun, so that a later "AND" separates the sides.
_FIRST_SIDE = re.compile(rf"(?im)^b ?e ?t ?w ?e ?e ?n\b|{PETITIONER}(?:s|\(s\))?\W{{0,9}}$")
# The court's title line, such as "IN THE HIGH COURT OF KERALA" or "In the High Court of Kerala".
# Any sentences above it are a publisher's notice or a warning, and not yet the judgment.
_MASTHEAD = re.compile(
    r"""
    ^\W{0,9}
    (?:
        (?:(?:IN|BEFORE)[ ]THE[ ][^a-z\n]{0,60}\b(?:COURT|TRIBUNAL) | \w+[ ]COURT[ ](?:OF|AT))\b
        [^a-z\n]{0,70}
    |
        IN[ ]THE[ ]COURT[ ]OF[ ].{0,80}
    |
        [^a-z\n]{10,60}\b(?:TRIBUNAL|COMMISSION)\b[^a-z\n]{0,40}
    |
        In[ ]the[ ](?:[A-Z]\S*[ ]){0,3}Court[ ]of[ ]
        (?:(?:[A-Z]\S*|at|of|and|for)(?:[ ]|$)){1,9}
    )$
    """,
    re.VERBOSE | re.MULTILINE,
)
# "Versus" or "Between:" on a line of its own, which no sentence has.
_VERSUS_LINE = re.compile(r"(?im)^\W{0,3}(?:versus|v/?s|between ?:)\W{0,3}?$")
# What shows that another case of a batch has begun.
_NEXT_CASE = re.compile(rf"(?im)^(?<!for the\n){PETITIONER}{LABEL_END}|^between|^with$")
_SECOND_SIDE_END = re.compile(rf"(?im)[.…] ?{RESPONDENT}s?$")
_PUBLISHERS_FIELD = re.compile(r"\s(?:Equivalent citations|Author|Bench):")
# A title in the first line, such as "Devika Rao v State of Goa".
_FIRST_LINE_TITLE = re.compile(
    rf"\s?(?P<first>\S[^\n]{{0,400}}?)[ ](?:{VERSUS})[ ](?P<second>[^\n]{{1,400}})(?=\n)"
)
# What shows that such a line is a paragraph: its number, or a verb.
_NOT_A_TITLE = re.compile(r"^\s?\d+\. \d|^\s?(?:In|See) (?!re\b|Re\b)| (?:is|was|held|has|that) ")
_COURT_NAME_LINE = re.compile(r"\n(?:[A-Z][a-z]+ ){1,4}Court(?: (?:[A-Z][a-z]+|of|at|and)){0,8}\n")
# The words about another case, such as "(Arising out of SLP (C) No. 12 of 2019)" or "From the
# Judgment and Order dated 3.7.2023 of the High Court in W.P. No. 4 of 2021".
_OTHER_CASE = re.compile(
    r"""
    [(\[][ ]?(?:arising|against|@|(?:on[ ])?appeal[ ]|from|out[ ]of|under|in\b|old[ ]no|now[ ])
        (?:(?!\nwith\n|\bversus\b)[^()\[\]] | \([^()]{0,30}\)){0,600}+[)\]]
    |
    (?:
        arising | @(?=[ ]?s\.?l\.?p|[ ]?special|[ ]?diary) | \bprayer | \bpraying | \bimpugned
        | (?:\bagainst|\bfrom)\s(?:the\s)?(?:\w+\s)?(?:judge?ment|order(?!\sno)|decree|award)
        | \bpassed\s(?:by|in) | \bfiled\s(?:under|u/s) | \bon\sthe\sfile\sof
    )
    # It goes on to a line that ends in a year or a full stop, unless the next line continues it.
    (?:(?!
        (?:(?<=\d{4})|(?<=[a-z\d)]\.)|(?<=\d\)))(?<!no\.)(?<!nos\.)
            \n(?!(?-i:[a-z])|(?:of|in|on|by|passed)\b)
        | \n(?:with\n|versus|between|coram|appearance|(?:non.)?reportable|in[ ]the[ ]supreme)
    )[\s\S]){0,600}
    """,
    re.VERBOSE | re.IGNORECASE,
)


class Heading:
    """The lines before a judgment's first sentence, which name the court, case and parties.

    Attributes:
        text: The judgment's text. If its heading was run into one line, the spaces between the
            heading's fields are line breaks here.
        end: The offset at which the heading ends.
        entities: The entities that start in the heading.
        title: The match of the title such as "A v B" that a publisher put at the top, or None. Its
            groups are `first` and `second`, and Indian Kanoon's also has `date`.
        versus_spans: The span of each "versus" outside the titles, or of whatever else separates
            the two sides.
        docket: The lines of a law report that give the case's numbers and counsel again, after
            the headnotes. It is empty if there are none.
    """

    def __init__(self, judgment: NormalizedText) -> None:
        self.text = restore_line_breaks(judgment.text)
        self._titles = self._find_titles()
        self.end = self._find_end()
        untitled_notes = self._find_untitled_notes()
        self.end = untitled_notes or self.end
        self._titles = [x for x in self._titles if x.start() < self.end]
        # A web page may also list other cases at its top. Its own title has fields below it.
        own = [x for x in self._titles if _PUBLISHERS_FIELD.match(self.text, x.end())]
        self.title = (own or self._titles)[-1] if self._titles else None
        self.entities = [x for x in judgment.entities if x.start < self.end]
        has_notes = bool(untitled_notes or _REPORTERS_NOTES.match(self.text, self.end))
        self.docket = self._find_docket(has_notes)
        self._other_cases = [
            Span(*x.span()) for part in self.parts for x in _OTHER_CASE.finditer(self.text, *part)
        ]
        self.versus_spans = self._find_separators()

    @property
    def parts(self) -> list[tuple[int, int]]:
        """The start and the end of the heading, and of the docket."""
        return [(0, self.end), self.docket[:2]]

    def is_in_title(self, position: int) -> bool:
        """Returns whether `position` is in a title that a publisher put at the top."""
        return any(x.start() <= position < x.end() for x in self._titles)

    def is_about_another_case(self, position: int) -> bool:
        """Returns whether `position` is in the words on the order or case that is appealed from."""
        index = bisect_right(self._other_cases, position, key=lambda span: span.start)
        return index > 0 and position < self._other_cases[index - 1].end

    def line_at(self, position: int) -> Span:
        """Returns the line that `position` is in, without its line break."""
        end = self.text.find("\n", position)
        return Span(self.text.rfind("\n", 0, position) + 1, len(self.text) if end < 0 else end)

    def _find_titles(self) -> list[re.Match[str]]:
        top = self.text[:_MAX_PAGE_TOP_CHARACTERS]
        masthead = _MASTHEAD.search(top) or _BODY_TITLE.search(top)
        if titles := list(
            KANOON_TITLE.finditer(top, 0, masthead.start() if masthead else len(top))
        ):
            return titles
        title = _FIRST_LINE_TITLE.match(top)
        return [title] if title and not _NOT_A_TITLE.search(title[0]) else []

    def _find_end(self) -> int:
        """Returns the offset of the first line of the judgment's body."""
        text = self.text[:_MAX_HEADING_CHARACTERS]
        body_title = _BODY_TITLE.search(text)
        limit = body_title.start() if body_title else len(text)
        body_start = self.line_at(body_title.end() - 1).end if body_title else 0
        paragraph = _FIRST_PARAGRAPH.search(text, body_start) if body_title else None
        notes = _REPORTERS_NOTES.search(text, 0, limit)
        for prose in PROSE.finditer(text, self._find_notice_end(text, limit)):
            start = text.rfind("\n", 0, prose.start()) + 1
            if notes and notes.start() < prose.start():
                break
            if body_title and body_title.start() < prose.start():
                return min(paragraph.start(), start) if paragraph else start
            is_paragraph = re.match(r"\d{1,2}\.\s?[A-Z][a-z]* [a-z]", text[start : start + 30])
            is_heading_prose = _HEADING_PROSE_CUE.search(text, max(start - 60, 0), prose.end())
            if not start or is_paragraph or not is_heading_prose:
                return start
        if notes:
            return notes.start()
        if body_title:  # No prose was found, so the body is in capitals or is very short.
            after_title = self.line_at(min(body_start + 1, len(text))).end
            return paragraph.start() if paragraph else after_title
        return len(text) if "\n" in text.strip() else 0

    def _find_notice_end(self, text: str, limit: int) -> int:
        """Returns an offset up to which the heading goes on, even past sentences."""
        ends = [0]
        for title in self._titles:
            if "date" in title.groupdict() or _COURT_NAME_LINE.match(text, title.end()):
                ends.append(title.end())
        masthead = _MASTHEAD.search(text, ends[-1], min(limit, ends[-1] + _MAX_NOTICE_CHARACTERS))
        if masthead and not _SIDE_SEPARATOR.search(text, ends[-1], masthead.start()):
            reach = min(limit, masthead.end() + _MAX_PAGE_TOP_CHARACTERS)
            versus = _VERSUS_LINE.search(text, masthead.end(), reach)
            if versus and re.search(VERSUS, text[masthead.end() : versus.start()]):
                versus = None
            ends.append((versus or masthead).start())
        return ends[-1]

    def _find_untitled_notes(self) -> int | None:
        """Returns the start of the headnotes between an old report's bench and its docket."""
        bench = _REPORTS_BENCH.search(self.text, 0, self.end)
        if not bench or not re.search(VERSUS, self.text[: bench.start()]):
            return None
        docket = _OLD_DOCKET.search(self.text, bench.end())
        is_in_body = docket and _BODY_TITLE.search(self.text, bench.end(), docket.start())
        return bench.end() if docket and not is_in_body else None

    def _find_docket(self, has_notes: bool) -> Span:
        text, start = self.text, self.end
        if has_notes:
            if found := _NEW_DOCKET.search(text, max(start - 1, 0)):
                end = _NEW_DOCKET_END.search(
                    text, found.end(), found.end() + _MAX_HEADING_CHARACTERS
                )
                return Span(found.start() + 1, end.start() if end else found.end())
            found = _OLD_DOCKET.search(text, start)
            start = found.start() + 1 if found else len(text)
        elif start > _MAX_NOTICE_CHARACTERS:
            return Span(start, start)
        # An old report may also have been copied without its heading and headnotes.
        if end := _OLD_DOCKET_END.search(text, start, start + _MAX_OLD_DOCKET_CHARACTERS):
            return Span(start, end.start())
        return Span(start, self.line_at(start).end if start > self.end else start)

    def _find_separators(self) -> list[Span]:
        """Returns one separator for each case. "Versus" is surer than "AND" or a label."""
        text = self.text
        found: list[Span] = []
        previous_end, has_versus = 0, False
        page_top_end = self.title.start() if self.title else 0  # A page's menus list other cases.
        for separator in _SIDE_SEPARATOR.finditer(text, 0, self.end):
            span, since = Span(*separator.span()), text[previous_end : separator.start()]
            previous_end = span.end
            if (
                span.start < page_top_end
                or self.is_in_title(span.start)
                or _NOT_A_TITLE.search(text[max(span.start - 80, 0) : span.end].rpartition("\n")[2])
                or (separator["and"] and not _FIRST_SIDE.search(since))  # It joins two judges.
                or (
                    separator["letter"] and "\nIV" in text[max(span.start - 500, 0) : span.start]
                )  # It numbers a table of contents.
            ):
                continue
            is_versus = not (separator["and"] or separator["label"])
            if not found or _NEXT_CASE.search(since) or (is_versus and has_versus):
                found.append(span)
                has_versus = is_versus
            elif is_versus and not _SECOND_SIDE_END.search(since):
                found[-1], has_versus = span, True
        return found
