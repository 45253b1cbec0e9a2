"""Restores the line breaks of a heading that was run into one line, as in a scraped web page."""

import re

_MIN_FLAT_CHARACTERS = 300  # No line of a heading is this long.
_MAX_FLAT_CHARACTERS = 6000  # Line breaks are restored only this far into the text.

_ON_DATE = r"[ \n]on[ \n](?P<date>\d{1,2}\s[A-Z][a-z]{2,8},\s\d{4})"
# Indian Kanoon's title, such as "Devika Rao vs State Of Goa on 9 June, 2025". It may be wrapped.
KANOON_TITLE = re.compile(
    rf"""
    ^(?:title:[ ]"?|\#+[ ]|[ ])?
    (?P<first>[^\n]{{1,200}}?)[ ]vs\.?\s(?P<second>[^\n]{{1,200}}?(?:\n[^\n]{{1,60}}?)??){_ON_DATE}
    (?="?[ ]?$)
    """,
    re.VERBOSE | re.MULTILINE,
)
_SIGNS_OF_A_HEADING = re.compile(r"\[Cites \d|Bench:|IN THE [A-Z ]{0,40}(?:COURT|TRIBUNAL)")
_SIDE = r"(?i:petitioner|appellant|applicant|plaintiff|revisionist|respondent|opposite[ ]party)"
# The words that start a line of a heading, and the words that end one.
_LINE_START = rf"""
    (?:
        (?:Counsel[ ]for[ ])?{_SIDE}(?:[ ]Counsel)? | Case | Order[ ]Date
        | Author | Bench | Equivalent[ ]citations | Through | CORAM | Coram | BETWEEN | AND
        | (?i:(?:reserved|pronounced|decided)[ ]on | date[ ]of[ ]\w+)
    )[ ]?:
    | \[Cites | Court[ ]No\b | Hon'ble | (?:IN|BEFORE)[ ]THE[ ] | (?<!THE[ ])HIGH[ ]COURT[ ]OF
    | (?:With|WITH)[ ](?=[A-Z]) | \((?i:arising)
"""
_WHOLE_LINE = r"""
    Versus | VERSUS | versus | JUDGMENT | J[ ]U[ ]D[ ]G[ ]M[ ]E[ ]N[ ]T | ORDER | O[ ]R[ ]D[ ]E[ ]R
"""
_LINE_END = rf"""
    {_ON_DATE} | Cited[ ]by[ ]\d+[ ]?\] | JURISDICTION | (?:Court[ ]of[ ]India|COURT[ ]OF[ ]INDIA)
    | High[ ]Court(?![ ](?i:of|at|for|-)[ ]) | ,[ ]?J\. | [ ](?:of|OF)[ ]\d{{4}}\)?
    | [.…][ ]?{_SIDE}(?i:s|\(s\))?
"""
_FIELD = re.compile(
    rf"""
    [ ](?:{_WHOLE_LINE})[ ] | (?P<start>[ ](?:{_LINE_START})) | (?P<end>(?:{_LINE_END})(?=[ ]))
    """,
    re.VERBOSE,
)


def restore_line_breaks(text: str) -> str:
    """Returns the text with a line break between the fields of its heading, at the same offsets."""
    first_break = text.find("\n", 1)
    end = min(len(text) if first_break < 0 else first_break, _MAX_FLAT_CHARACTERS)
    if end < _MIN_FLAT_CHARACTERS or not _SIGNS_OF_A_HEADING.search(text, 0, end // 2 + 200):
        return text
    characters = list(text[:end])
    for field in _FIELD.finditer(text, 0, end):
        if field["end"]:
            characters[field.end()] = "\n"
        else:
            characters[field.start()] = "\n"
            if not field["start"]:
                characters[field.end() - 1] = "\n"
    return "".join(characters) + text[end:]
