"""Tells a law report's editorial matter from the judgment, and finds the answers that it prints."""

import re
from dataclasses import dataclass, field

from legal_keras.briefs.decision.prose import Span, trim, with_line_feeds


def _heading(words: str) -> re.Pattern[str]:
    """Matches a heading that has a line to itself."""
    return re.compile(rf"(?im)^[ \t\u200b]*(?:{words})[ \t†*:]*\r?$")


_ISSUE = _heading("issues? for consideration")
_HEADNOTES = _heading("head ?notes?")
_LISTS = _heading(
    "case law cited|books and periodicals cited|list of acts|list of keywords|case arising from"
    "|appearances for parties"
)
# The Supreme Court Reports' heading, and that of their older volumes on the court's own site.
_JUDGMENT = _heading("judgment ?/ ?order of the supreme court|judgment(?=:)")
_HELD = re.compile(r"\b(?:Held|HELD) ?:")
_RESULT = re.compile(r"R(?i:esult\s+of\s+the\s+case)\s*:")
_CREDIT = re.compile(r"†?Headnotes\s+prepared\s+by", re.IGNORECASE)
# The credit's column may run into the result's: "A. Rao, Hony. Associate Editor Appeal allowed."
_EDITOR = re.compile(r"[^\n]*\bEditor\b")
_AFTER_RESULT = re.compile(
    rf"{_CREDIT.pattern}|\(Verified\s+by|\n\[?\d{{1,3}}\]? |\Z", re.IGNORECASE
)


@dataclass(frozen=True)
class LawReport:
    """Where the parts of a document stand. One that is no law report has only `judgment`.

    Attributes:
        judgment: The court's own words, without the editor's before and after them.
        editorial: The editor's matter between the heading and the judgment.
        issue: What is printed under "Issue for Consideration".
        headnotes: What is printed under "Headnotes".
        held: The offset after each "Held:" of the headnotes.
        result: What is printed after "Result of the case".
    """

    judgment: Span
    editorial: Span | None = None
    issue: Span | None = None
    headnotes: Span | None = None
    held: list[int] = field(default_factory=list)
    result: Span | None = None


def blank_editorial_matter(text: str, report: LawReport) -> str:
    """Overwrites the editor's words with line breaks and spaces, so that offsets are kept."""
    start, end = report.editorial or (0, 0)
    kept = text[:start] + "\n\n".ljust(end - start)[: end - start] + text[end : report.judgment[1]]
    return kept.ljust(len(text))


def read_law_report(text: str) -> LawReport:
    """Finds the parts of a law report by their headings."""
    text = with_line_feeds(text)
    start, end = 0, len(text)
    editorial = issue = headnotes = result = None
    notes = _HEADNOTES.search(text)
    if notes and (judgment := _JUDGMENT.search(text, notes.end())):
        start = judgment.end()
        lists = _LISTS.search(text, notes.end(), start)
        headnotes = notes.end(), (lists or judgment).start()
        if heading := _ISSUE.search(text, 0, notes.start()):
            issue = heading.end(), notes.start()
        editorial = (heading or notes).start(), start
    if label := _RESULT.search(text, max(start, end - 3000)):
        after = _AFTER_RESULT.search(text, label.end())
        result = trim(text, label.end(), after.start() if after else end)
        if editor := _EDITOR.match(text, *result):
            result = trim(text, editor.end(), result[1])
        end = label.start()
    if credit := _CREDIT.search(text, max(start, end - 3000), end):
        end = credit.start()
    held = [x.end() for x in _HELD.finditer(text, *headnotes)] if headnotes else []
    return LawReport((start, end), editorial, issue, headnotes, held, result)
