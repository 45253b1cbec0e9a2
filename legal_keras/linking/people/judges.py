"""Finds the judges who gave a judgment (the bench), as opposed to judges whom it only cites."""

import re

from legal_keras.linking.heading import PROSE, Heading
from legal_keras.linking.normalized_text import NormalizedText, Span
from legal_keras.linking.people.name_lists import JUDGE, names_in_list, trim_name
from legal_keras.linking.people.parties import FOLLOWED_BY_COUNSEL

_SIGNATURE_CHARACTERS = 3000  # Signatures are looked for this far from the end of the text.

# The Supreme Court's older pages list one judge on each line after "BENCH:", surname first.
_BENCH_LIST = re.compile(r"\nBENCH:\n(?:(?!JUDGMENT|ORDER)(?:[A-Z][A-Z.,() &-]{3,60}|BENCH:)\n)+")
# A name in that list, which is whatever comes before a bracket such as "(CJ)".
_NAME_IN_BENCH_LIST = re.compile(r"(?m)(?:^|(?<=& ))[^(&\n]*[^(&\s]")
# Example: "..........J.\n(A. K. Menon)".
_SIGNATURE = re.compile(
    r"""
    [.…_]{2}[ ]?,?                                  # the end of the dotted line
    (?:J|CJI|C\.J\.I)\.?\s                          # the judge's title
    [(\[][ ]?([A-Z][^()\[\]\d]{3,50}?)[ ]?[)\]]     # the name, in brackets
    """,
    re.VERBOSE,
)
# The start of the credits to a law report's editors, which follow the judgment.
_EDITORS = re.compile(r"(?i)headnotes?\sprepared\sby")
# What follows the name of an opinion's author, such as ", J. (Oral):\n".
_AUTHOR_SUFFIX = re.compile(r",? ?(?:J|CJI?)\.?(?: ?\([^)\n]{1,40}\))?[ :.-]*\n")
# Example: "Per: A. K. Menon, Judicial Member".
_TRIBUNAL_MEMBER = re.compile(
    r"""
    ^(?:Per:?[ ])?
    ((?:[A-Z][A-Za-z.]{0,20}+[ ]?){2,5}),?[ ]\(?    # the name
    (?:(?:Judicial|Technical|Accountant)[ ])?
    (?:Member|(?:Vice.)?(?:President|Chairman))\b
    (?:[ ]?\(\w+\))?\)?[.:]?$                       # a suffix such as "(J)"
    """,
    re.VERBOSE | re.MULTILINE,
)
# A list of the bench in a heading.
_LISTED_BENCH = re.compile(
    rf"""
    # [A. Rao* and B. Sen, JJ.]
    ^\[([^\[\]:]{{3,400}}[ ,*]\s?(?:JJ?|CJI)\.?\*?)\]$
    # Bench: A. Rao, B. Sen
    | ^Bench:\s?([^\n:]{{3,300}})$
    # BEFORE SHRI A. RAO, JM & SHRI B. SEN, AM
    | ^\W?(?i:coram|before)[ :-]{{1,4}}([^\n]{{3,200}}[ ,(]{JUDGE})\W{{0,2}}$
    # HON'BLE MEMBER (TECHNICAL), MR. A. RAO
    | (?i:\bhon'?ble[ ]member[ ]?\(\w+\)),?[ ]([^\n,]{{3,60}})$
    # Hon'ble A. Rao,J.
    | ^(?i:(?:the[ ])?hon'?ble[ ])([^\n,]{{3,60}}),[ ]?(?:C\.?)?J\.$
    """,
    re.VERBOSE | re.MULTILINE,
)
# A designation at the end of a name, such as " JM". A lone "J" may be an initial, so it stays.
_DESIGNATION = re.compile(rf"(?<=\w\w)[ ,]+(?!J\b|[A-Z]\.[ ]?[A-Z]){JUDGE}$")
# What comes before a lower court's judge, such as "(Arising out of the order of " or "passed by ".
_LOWER_COURT_PREFIX = re.compile(
    r"(?i)(?:[(\[](?:arising|against|on appeal|from)|passed by)[^)\]]*$"
)


def find_judges(judgment: NormalizedText, heading: Heading) -> list[Span]:
    """Returns the judges who are named in the heading, who open an opinion, or who sign."""
    text = heading.text
    if listed := _BENCH_LIST.search(text, 0, heading.end):
        start = text.rfind("BENCH:\n", 0, listed.end()) + len("BENCH:\n")
        return [
            Span(*line.span()) for line in _NAME_IN_BENCH_LIST.finditer(text, start, listed.end())
        ]
    tail_start = max(len(text) - _SIGNATURE_CHARACTERS, heading.end)
    last_sentence_end = max((x.end() for x in PROSE.finditer(text, tail_start)), default=tail_start)
    editors = _EDITORS.search(text, tail_start)

    def is_bench_in_heading(judge: Span) -> bool:
        return not (
            heading.is_in_title(judge.start)
            or FOLLOWED_BY_COUNSEL.match(text, judge.end)
            or _LOWER_COURT_PREFIX.search(judgment.text_before(judge.start, 200))
        )

    def is_author_or_signer(judge: Span) -> bool:
        if editors and judge.start > editors.start():
            return False
        before = judgment.text_before(judge.start, 12)
        is_author = before.endswith(".\n") and _AUTHOR_SUFFIX.match(text, judge.end)
        is_in_a_sentence = re.search(r"(?i)\b(?!justice|judge|ble)[a-z]{2,} $", before)
        # A single word near the signatures is usually the typist's name or initials.
        is_a_typist = judgment.text_of(judge).isalpha()
        is_signature = judge.start > last_sentence_end and not (is_in_a_sentence or is_a_typist)
        return bool(is_author or is_signature or "Sd/-" in before)

    lists = (x.span(x.lastindex or 0) for x in _LISTED_BENCH.finditer(text, 0, heading.end))
    found = [name for span in lists for name in names_in_list(text, *span)]
    taken = {position for name in found for position in range(name.start, name.end)}
    for judge in judgment.entities_with_label("JUDGE"):
        is_on_bench = is_bench_in_heading if judge.start < heading.end else is_author_or_signer
        is_new = judge.start not in taken and judge.end - 1 not in taken
        if is_new and is_on_bench(judge) and trim_name(text, judge):
            found.append(judge)
    # Signatures and tribunal members are found by pattern, even if the tagger missed them.
    others = (*_SIGNATURE.finditer(text), *_TRIBUNAL_MEMBER.finditer(text, 0, heading.end))
    found += filter(None, (trim_name(text, Span(*x.span(1))) for x in others))
    return [_without_designation(text, x) for x in found]


def _without_designation(text: str, name: Span) -> Span:
    designation = _DESIGNATION.search(text, name.start, name.end)
    return name._replace(end=designation.start()) if designation else name
