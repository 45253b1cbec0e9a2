"""Splits a list of judges or lawyers into names, and knows what follows a name."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from importlib.resources import files

from legal_keras.linking.normalized_text import Span


def _any_of(phrases: Iterable[str]) -> str:
    """Returns a pattern for the phrases in any case, in which "ASG" also matches "A.S.G."."""
    patterns = (
        r"\.?[ ]?".join(x) if x.isupper() else r"\.?\s".join(map(re.escape, x.split()))
        for x in sorted(phrases, key=len, reverse=True)
    )
    return rf"(?i:(?:{'|'.join(patterns)})(?!\w)\.?)"


_TABLE = tomllib.loads(files(__package__).joinpath("designations.toml").read_text("utf-8"))
JUDGE = _any_of(_TABLE["judges"])  # such as "CJI" or "Judicial Member"
OFFICER = _any_of(_TABLE["officers"])  # such as "PSI"
# Examples: "Sr. Adv." and "the learned Additional Solicitor General".
LAWYER = rf"(?:{_any_of(_TABLE['lawyers_ranks'])}\s?){{0,5}}{_any_of(_TABLE['lawyers'])}"
HONORIFIC = r"(?i:(?:mr|mrs|ms|miss|smt|shri|sri|sh|dr|thiru|tmt|kum|km)\b\.?\s?)"

# What comes before a name, such as "THE HON'BLE MR. JUSTICE ".
_TITLES = re.compile(
    rf"(?:[\W\d]|{HONORIFIC}|(?i:(?:the|hon'?ble|honou?rable|chief|acting|justice|m/s)\b))*"
)
_SEPARATOR = re.compile(
    rf"[,;&](?! ?Co\b)|\b(?i:and|with|for)\b|\n(?={HONORIFIC}|(?i:the |hon'|justice))"
)
_NAME = re.compile(r"[A-Z][\w.'-]*+(?:\s?(?:& )?[A-Za-z][\w.'-]*+){0,5}")
_DESIGNATION = re.compile(
    rf"(?:{JUDGE}|{LAWYER}|{OFFICER})(?:\s?\(.*|\s(?i:for|of)\b.*)?", re.DOTALL
)


def names_in_list(text: str, start: int, end: int) -> Iterator[Span]:
    """Yields the names in a list such as "Dr. A. Rao,* CJI, J M Pai and B. Sen, JJ."."""
    stops = [x.span() for x in _SEPARATOR.finditer(text, start, end)]
    for stop, next_start in (*stops, (end, end)):
        if name := trim_name(text, Span(start, stop)):
            yield name
        start = next_start


def trim_name(text: str, span: Span) -> Span | None:
    """Strips the titles before a name and the marks after it. A designation alone is no name."""
    titles = _TITLES.match(text, span.start, span.end)
    start = titles.end() if titles else span.start
    name = _NAME.match(text, start, span.end)
    if not name or _DESIGNATION.fullmatch(text[start : span.end].strip(" \n*])")):
        return None
    end = name.end() - bool(re.search(r"\w\w\.$", name[0]))
    return Span(start, end, span.label)
