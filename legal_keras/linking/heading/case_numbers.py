"""Finds a judgment's own case numbers, and names their kinds as `case_types.toml` does."""

import re
import tomllib
from collections.abc import Iterator
from importlib.resources import files

from legal_keras.linking.heading.layout import Heading
from legal_keras.linking.normalized_text import MentionGroup, NormalizedText, Span

_YEAR = r"(?:19|20)\d\d"
_RANGE = r"\d{1,7}+(?:-?[A-Z]\b)?(?:\s?(?:-|(?i:to))\s?\d{1,7}+)?"
CASE_NUMBER = re.compile(
    rf"""
    (?=\d)(?<![\d/])(?<!\d[.-])
    (?:
        # 1234 of 2019, 12-15/2020, or 8842, 8843 and 8844 of 2019
        (?P<numbers>{_RANGE}(?:(?:\s?[,&]\s?|,?\s(?i:and)\s){_RANGE}){{0,60}})
            (?:_{{0,9}}\s?(?:\([A-Z/]{{1,4}}\)\s?)?(?i:of)\s?|[ ]?/[ ]?)(?P<year>{_YEAR})
        # FAO-1113-2018
        | (?<=[A-Z]-)(?P<dashed>\d{{1,6}})-(?P<dashed_year>{_YEAR})
        # 9249/Pun/24 or 14 & 15/Del/2020, with a tribunal's bench
        | \d{{1,6}}(?:[ ]?(?:[-,&]|to|and)[ ]?\d{{1,6}}){{0,9}}
            [ ]?/[ ]?[A-Za-z]{{1,6}}\.?[ ]?/[ ]?(?:{_YEAR}|\d\d)
        # No. 26/81, or No. 39/78 of 2014
        | (?:(?<=N[Oo]\.)|(?<=N[Oo]\.[ ]))\d{{1,6}}
            (?:(?:/[ ]?\d{{1,4}}){{1,2}}[ ]of[ ]{_YEAR} | /\d\d)
    )
    (?![\d/])
    # CIC/AD/A/2011/1753
    | (?<![\w/])[A-Z]{{1,5}}(?:/[A-Z]{{1,8}}){{1,3}}/{_YEAR}/\d{{1,7}}
    """,
    re.VERBOSE,
)
# "No." in any of its spellings, just before a number, such as " Nos.: " or " No(s). - ".
_NUMBER_WORD = re.compile(
    r"""
    (?:
        (?:(?<![a-z])n|(?-i:(?<=[A-Za-z])N))(?:o|umber)[ .]{0,2}(?:s|\(s\))?[\s.:_-]{0,9}
        | [\s:-]{0,3}
    )
    (?:(?<=[\s.])(?-i:[A-Z])-[ ]?)?$                # the "M-" of "No. M-123"
    """,
    re.VERBOSE | re.IGNORECASE,
)
# What comes before the kind of case in its line, such as "Case :- ", "(" or "... of 2019 & ".
_BEFORE_TYPE = re.compile(
    r"""
    (?:.*(?:
        :-?(?![\s-]*$) | JURISDICTION(?![ ]CASE)    # a label
        | \d{4}\b(?:[ ]?\([^()]*\))?                # another number, and a note on it
        | (?i:\bwith\b|\b[ac]/w\b)
    ))?
    (?:[^A-Za-z] | (?i:and|in|the)[ ] | R/ | [IVX]{1,4}\.[ ](?=[A-Z]{2}))*
    """,
    re.VERBOSE,
)
# A kind of case that is not listed has one of these words, or is an abbreviation.
_KIND_OF_CASE = re.compile(
    r"""
    (?i:\b(?:
        appe?al | appl | petition | suit | case | complaint | revision | reference | writ | misc
        | motion | diary | trial | file | cri?l?\b | execution | objection | bail
    ))
    | ^(?:[A-Z][A-Za-z]{0,4}\b[ .()/&-]*){1,6}$(?<![a-z]{3}) | ^[A-Z.() /&-]{2,14}$
    """,
    re.VERBOSE,
)
# Words which show that a number belongs to something else, such as a date or a police report.
_NOT_A_CASE = re.compile(
    r"""
    date | decided | reserved | \bact\b | \ba\.?y\b | \bcourt\b | \d{2}(?!\d*$)
    | crime | \bf\.?i\.?r\b | \bp\.?s\b | u/s$                                  # a police report
    | arising | ^out\b | ^from | @ | \b(?-i:[a-z]{2,}\s[a-z]{2,}|in\b)          # a sentence
    | \b(?:plot|house|door|survey|flat|sy|road|ward|r/o|h|d)\b\.?$              # an address
    | \b(?:page|year|notification|enrol\w*|(?<!from[ ])order)\.?$
    """,
    re.VERBOSE | re.IGNORECASE,
)
# The first words of a kind of case, which may be left in the line above.
_FIRST_WORDS = re.compile(r"(?i)(?:(?:civil|criminal|special|misc\.?|cm)\s){1,2}")
# An appeal that has no number yet, just before the petition that it arises from.
_UNNUMBERED = re.compile(rf"(?i)\bno[s().\s]*[\W_]*(?:of\s)?{_YEAR}\W*(?:arising|@)[^\d]*$")
# A word of a kind of case that is kept in capitals, such as "S.B." or "(ABA)".
_SPELLED_OUT = re.compile(r"\b(?:[A-Z]{5,}|MISC|BAIL|CASE|SUIT|WRIT|TAX|FILE|FROM|OF|FOR)\b")


def _letters(kind: str) -> str:
    """Returns the letters of a kind of case, without any that make it plural."""
    singular = re.sub(r"\(s\)|(?:(?<=[a-z]{4})|(?<=\.[a-z])|(?<=slp))s\b", "", kind.lower())
    return re.sub(r"[^a-z]", "", singular)


_TYPES = {
    court: {_letters(x): name for name, forms in table.items() for x in (name, *forms)}
    for court, table in tomllib.loads(
        files(__package__).joinpath("case_types.toml").read_text("utf-8")
    ).items()
}


def find_case_numbers(
    judgment: NormalizedText, heading: Heading, court: MentionGroup | None
) -> list[MentionGroup]:
    """Returns the judgment's own case numbers, named like "Civil Appeal No. 8841 of 2019".

    An appeal that has no number yet goes by the petition for leave that it arises from.
    """
    types = _TYPES["all courts"] | _TYPES.get(court.name if court else "", {})
    own: dict[tuple[str, ...], MentionGroup] = {}
    petitions: dict[tuple[str, ...], MentionGroup] = {}
    for kind, number, start in _numbers_with_kinds(heading, types):
        groups = own
        if heading.is_about_another_case(number.start()):
            if not kind.startswith(("Special Leave", "Diary")):
                continue
            if not _UNNUMBERED.search(judgment.text_before(number.start(), 120)):
                groups = petitions
        for name in _names(number):
            group = groups.setdefault(_key(name), MentionGroup(f"{kind} {name}".strip()))
            group.spans.append(Span(start, number.end()))
    groups = own or petitions
    for span in judgment.entities_with_label("CASE_NUMBER"):
        if same := groups.get(_key(judgment.text_of(span))):
            same.spans.append(span)
    return list(groups.values())


def _numbers_with_kinds(
    heading: Heading, types: dict[str, str]
) -> Iterator[tuple[str, re.Match[str], int]]:
    """Yields the kind of each case number, its match, and the start of its mention."""
    text, kind, previous_end = heading.text, "", 0
    for part in heading.parts:
        for number in CASE_NUMBER.finditer(text, *part):
            gap = text[previous_end : number.start()]
            previous_end = number.end()
            if found := _kind_before(text, number.start(), types):
                # An appeal "in" another case is from that case, while an application is part of it.
                is_in = re.search(r"(?i)\sin\s$", text[max(found[1] - 4, 0) : found[1]])
                if not (is_in and re.search("Appeal|Revision", kind)):
                    kind, start = found
                    yield kind, number, start
            elif kind and re.fullmatch(r"(?i)(?:[\s,&]|and|with|c/w|nos?\.){1,8}", gap):
                yield kind, number, number.start()  # "Appeal Nos. 4 of 2019 and 7 of 2020"
            elif re.search("/ ?[A-Za-z]", number[0]):
                # In a table, the kind of case is at the head of the column.
                heads = (_kind_before(gap, x.end(), types) for x in re.finditer(r"Nos?\.", gap))
                kind = next((x[0] for x in heads if x and x[0] in types.values()), kind)
                yield kind, number, number.start()
            else:
                kind = ""


def _kind_before(text: str, position: int, types: dict[str, str]) -> tuple[str, int] | None:
    """Returns the name of the kind of case that is written before a number, and its offset."""
    window = max(position - 160, 0)
    number_word = _NUMBER_WORD.search(text, max(position - 20, 0), position)
    end = number_word.start() if number_word else position
    end = window + len(text[window:end].rstrip(" \n-"))
    # The kind is the rest of its line. If that is not listed, it may start in an earlier line.
    starts: list[int] = []
    line_start = end
    while len(starts) < 4 and line_start > window:
        line_start = max(text.rfind("\n", window, line_start), window)
        skipped = _BEFORE_TYPE.match(text[line_start:end].replace("\n", " "))
        starts.append(line_start + (skipped.end() if skipped else 0))
    if not starts:
        return None
    if len(starts) > 1 and _FIRST_WORDS.fullmatch(text, starts[1], starts[0]):
        del starts[0]
    written = text[starts[0] : end].replace("\n", " ")
    is_kind = (
        written[:1].isupper()
        and len(written) < 70
        and _KIND_OF_CASE.search(written)
        and not _NOT_A_CASE.search(written)
    )
    # If the line has other words, such as a court's name, a listed kind may be its last words.
    words = () if is_kind else re.finditer(r"\b[A-Z]", written)
    for start in (*reversed(starts), *(starts[0] + word.start() for word in words)):
        kind, diary = re.subn(r"(?i)\s?\(?diary$", "", text[start:end])
        if name := types.get(_letters(kind)):
            return name + " Diary" * diary, start
    if not is_kind:
        return ("Diary", end - len("Diary")) if written.lower().endswith("diary") else None
    return _SPELLED_OUT.sub(lambda word: word[0].capitalize(), written), starts[0]


def _names(number: re.Match[str]) -> Iterator[str]:
    """Yields "No. 7 of 2019" for each number of a list, and "Nos. 7-9 of 2019" for a range."""
    year = number["year"] or number["dashed_year"]
    if not year:
        word = "Nos." if re.match(r"\d+ ?[^\d/ ]", number[0]) else "No."
        yield f"{word} {re.sub(' ?/ ?', '/', number[0])}"
        return
    prefix = re.search(
        r"[\s.]([A-Z]-) ?$", number.string[max(number.start() - 4, 0) : number.start()]
    )
    for part in re.findall(_RANGE, number["numbers"] or number["dashed"]):
        first, *last = (x.lstrip("0") or "0" for x in re.split(r"\s?(?:-|(?i:to))\s?(?=\d)", part))
        if last and last != [first]:  # The end of "6096-97" is 6097.
            yield f"Nos. {first}-{first[: max(len(first) - len(last[0]), 0)]}{last[0]} of {year}"
        else:
            yield f"No. {prefix[1] if prefix else ''}{first} of {year}"


def _key(text: str) -> tuple[str, ...]:
    """Returns the numbers in a case number, which are the same however it is written."""
    return tuple(number.lstrip("0") for number in re.findall(r"\d+", text))
