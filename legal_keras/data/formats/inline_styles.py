"""Keeps raised and struck-out text from merging with a number beside it.

Plain text has no styles, so "Section 302" and a raised "4" would read as "Section 3024". A reader
puts a flag after each such character, since a file may split a number over several runs. It then
resolves the flags in the finished text.
"""

import re

# Unicode reserves these noncharacters for a program's own use. `END` parts two flagged stretches.
RAISED, STRUCK, END = FLAGS = "\ufdd0\ufdd1\ufdd2"
MIN_RAISE = 3  # In half points. Text that is raised by less is only being aligned.

_FLAGGED = re.compile(rf"[^{FLAGS}]([{RAISED}{STRUCK}])(?:[^{FLAGS}]\1)*+")
_MARK_NUMBERS = re.compile(r" *+\d++(?:, ?\d++)*+,? *+")  # Examples: "4" and "4, 5".
_END_IN_NUMBER = re.compile(rf"(?<=\d){END}+(?=[\dA-Za-z])|(?<=[A-Za-z]){END}+(?=\d)")


def flag(text: str, style: str) -> str:
    """Returns the text with `RAISED` or `STRUCK` after each character, or unchanged for ""."""
    # RTF has "?" as a stand-in for a character, and counts how many of them to skip.
    return re.sub(rf"[^\r\n?{FLAGS}]", rf"\g<0>{style}", text) if style else text


def resolve_flags(text: str) -> str:
    """Writes a raised number as `[4]`, and puts a space where other flagged text meets a number.

    >>> resolve_flags(f"{flag('302', STRUCK)}304{flag('4, 5', RAISED)} on 6{flag('th', RAISED)}")
    '302 304[4][5] on 6th'
    """

    def resolve(match: re.Match[str]) -> str:
        stretch, (start, end) = match[0][::2], match.span()
        if match[1] == STRUCK:
            return f"{END}{stretch}{END}"
        before, after = text[start - 1 : start], text[end : end + 3].lstrip(END)[:1]
        is_whole_line = not (before + after).strip("\n")
        if _MARK_NUMBERS.fullmatch(stretch) and after not in ("/", "\u2044") and not is_whole_line:
            return re.sub(r"(\d+)(?:, ?)?", r"[\1]", stretch)
        return END * stretch[0].isdecimal() + stretch + END * stretch[-1].isdecimal()

    if RAISED in text or STRUCK in text:
        text = _END_IN_NUMBER.sub(" ", _FLAGGED.sub(resolve, text))
    return text.replace(RAISED, "").replace(STRUCK, "").replace(END, "")
