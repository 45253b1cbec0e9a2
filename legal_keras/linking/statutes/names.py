"""Finds where a judgment mentions a statute, and the short forms that it defines for them."""

import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib.resources import files
from typing import NamedTuple

from rapidfuzz import fuzz, process

from legal_keras.linking.normalized_text import NormalizedText, Span

# Maps the last word of a title to a kind of statute. "Adhiniyam" and "sanhita" are the Hindi words
# for "act" and "code".
_KINDS = {
    **dict.fromkeys(["act", "adhiniyam", "ordinance"], "Act"),
    **dict.fromkeys(["code", "sanhita", "samhita", "sanhitha"], "Code"),
    "rules": "Rules",
    **dict.fromkeys(["regulation", "regulations"], "Regulations"),
    "order": "Order",
    "constitution": "Constitution",
    "patent": "Letters Patent",
}
# The word that ends a statute's title, such as "Act", or a whole title that ends differently.
_TITLE_END = re.compile(
    r"""
    \b(?=[AaCcORrSP])   # a quick test of the first letter, for speed
    (?:
        (?i:code\sof\s(?:criminal|civil)\sprocedure(?:\scode)? | constitution\sof\sindia)
        | Constitution\sof\s(?:the\s)?(?:United\sStates|USA|U\.S\.A|Jammu\s(?:and|&)\sKashmir)
        | Act | ACT | act | Code | CODE | Rules | RULES | Regulations? | REGULATIONS | Ordinance
        | (?<=Letters\s)Patent
        | (?<=\)\s)Order | (?<=Control\s)Order      # "Sugar (Control) Order", not a court's order
        | (?i:sa[nm]hith?a | adhiniyam | constitution(?!\sbench))
    )
    (?![A-Za-z])
    """,
    re.VERBOSE,
)
_YEAR = r"(1[89]\d\d|20\d\d)"
# The year after a title, such as ", 1860" or " (Act No. 45 of 1860)".
_YEAR_AFTER_TITLE = re.compile(
    rf"""
    \d{{0,2}}   # a footnote marker
    (?:
        ,?\s?(?:of\s)?\(?{_YEAR}(?:(?<=\(....)\))?
        | ,?\s\(?(?:Act\s)?(?:No\.?\s?)?
          (?P<number>(?:\d{{1,3}}|[IVXLC]{{1,8}})\s(?i:of)\s{_YEAR})\)?
    )
    (?![./-]\d)     # not part of a date or a range
    """,
    re.VERBOSE,
)
# The year in "the 1996 Act".
_YEAR_BEFORE_TITLE = re.compile(rf"\b{_YEAR}\s$")
# A word, or a whole phrase in brackets.
_TOKEN = re.compile(r"\([^()]{1,120}\)|[^\s()]+|[()]")
# Brackets that are part of a title, such as "(Prevention of Atrocities)", and not a definition.
_TITLE_PARENTHETICAL = re.compile(r"(?s)\((?!.*(?:[\"']\W|short|herein|supra)).{4,}\)")
# The lower-case words that a title can contain.
_CONNECTIVES = {"of", "and", "&", "for", "from", "on", "to", "in", "against", "at", "-"}
# A word that is not part of a title even when it is capitalized, such as "Under" or "Section".
_NON_TITLE_WORD = re.compile(
    r"""
    (?:
        the|this|that|said|an?|under|u/s\.?|by|with|as|or|is|if|whether|since|both|also|thus|such|per
        | (?:sub-?)?(?:sections?|rules?|clauses?)|schedule|chapter|part|provisions?|act\.?|code
        | headnotes?|our|new|old|principal|amended|impugned|present
        | [IVX]+                # a Roman numeral
        | \S*[;:"\[\]]\S*       # a word with punctuation that no title has
        | .*\d.*                # a word with a digit
        | .*[a-z]{4}\.          # the last word of the previous sentence
    )
    """,
    re.VERBOSE | re.IGNORECASE,
)
# The definition of a short form after a title.
_DEFINITION = re.compile(
    r"""
    # " (for short 'the Code')", perhaps after the Act's number, such as " (2 of 1974)"
    (?:\s?\([^()]{0,25}\d{4}\))?,?\s?[(\[]([^()\[\]]{2,120})[)\]]
    # ", hereinafter called the Act"
    | ,?\s((?:here(?:in)?\s?after|for\sshort|in\sshort)[^,;(]{3,70}?(?:Act|Code|Rules|["']))(?=\W)
    """,
    re.VERBOSE,
)
# The words of a definition other than the short form, such as "hereinafter referred to as".
_DEFINITION_FILLER = re.compile(
    r"""
    \b(?:
        here(?:in)?[\s-]?after | herein | shall | will | be(?:ing)? | referred | called | to | as
        | for | in | short(?:ly)? | brevity | convenience | the | (?:the\s)?sake\sof | after\snow
        | only | mentioned | described
    )\b
    | ["',:]
    """,
    re.VERBOSE | re.IGNORECASE,
)
_MIN_MISSPELT_LETTERS = 14  # Shorter titles that differ in a letter may be different statutes.
_MAX_HEADING_CHARACTERS = 30  # A line of capitalized words up to this long is a heading.
_MAX_FOOTNOTE_CHARACTERS = 1000  # A definition is looked for this far into a footnote.


class KnownStatute(NamedTuple):
    """An entry of `statutes.toml`.

    Attributes:
        name: The statute's short title, without a year.
        years: The year of each Act that has this title.
        sections: The sections that are so well known that judgments cite them without the statute.
    """

    name: str
    years: list[int]
    sections: frozenset[str] = frozenset()


@dataclass
class StatuteMention:
    """One place where a judgment mentions a statute.

    Attributes:
        span: Where the mention is, including any year.
        kind: The kind of statute, such as "Act" or "Code", or "" if it is unknown.
        title: The title or abbreviation as written, without the year. It is empty if the mention
            only refers to a statute, as "the Act" does.
        year: The year that the mention gives, if any.
        number: The Act's number, such as "2 of 1974", if the mention gives it in place of the year.
        short_form: The short form that the judgment defines here, such as "NDPS Act", if any.
    """

    span: Span
    kind: str
    title: str
    year: int | None = None
    number: str = ""
    short_form: str = ""

    @cached_property
    def key(self) -> str:
        """A key that is equal for a title's spellings, and for a short form and its definition."""
        return (
            _known_key(self.title) if self.title else statute_key(f"{self.year or ''} {self.kind}")
        )


@lru_cache(maxsize=4096)
def statute_key(name: str) -> str:
    """Normalizes a statute's name, ignoring case, punctuation, plurals and words such as "the"."""
    plain = (
        unicodedata.normalize("NFKC", name)
        .lower()
        .replace("'", "")
        .replace("amending", "amendment")
    )
    words = re.findall(
        r"[^\W_]+", re.sub("sa[nm]hith?a", "code", plain).replace("adhiniyam", "act")
    )
    kept = (word for word in words if word not in ("the", "of", "and", "indian", "said"))
    singular = (word.removesuffix("s") if len(word) > 4 else word for word in kept)
    # Numbers go last, so that "1996 Act" and "Act of 1996" have the same key.
    return "".join(sorted(singular, key=str.isdigit))


def word_keys(name: str) -> list[str]:
    """Returns the normalized words of a title, without words such as "the" and "of"."""
    return [key for word in re.findall(r"[\w']+", name) if (key := statute_key(word))]


def statute_kind(name: str) -> str:
    """Returns the kind of statute that a name gives, such as "Act" or "Rules", or else ""."""
    kinds = [_KINDS[word] for word in re.findall(r"[a-z]+", name.lower()) if word in _KINDS]
    return kinds[-1] if kinds else ""


def _read_known_statutes() -> tuple[dict[str, KnownStatute], list[str]]:
    """Returns the entries of `statutes.toml` by key, and its abbreviations, such as "IPC"."""
    table = tomllib.loads(files(__package__).joinpath("statutes.toml").read_text("utf-8"))
    by_form = {}
    for name, row in table.items():
        sections = frozenset(f"Section {x}" for x in row.get("sections", "").split())
        for form in (name, *row.get("forms", [])):
            by_form[form] = KnownStatute(name, row.get("years", []), sections)
    by_key = {statute_key(form): known for form, known in by_form.items()}
    abbreviations = [form for form in by_form if not statute_kind(form)]
    return by_key, abbreviations


KNOWN_STATUTES, _ABBREVIATIONS = _read_known_statutes()
_KNOWN_KEY_PREFIXES = {key[:n] for key in KNOWN_STATUTES for n in range(len(key) + 1)}


@lru_cache(maxsize=4096)
def _known_key(title: str) -> str:
    """Returns a title's key, or that of the known statute of which it is a misspelling."""
    key = statute_key(title)
    if key in KNOWN_STATUTES or len(key) < _MIN_MISSPELT_LETTERS:
        return key
    match = process.extractOne(key, list(KNOWN_STATUTES), scorer=fuzz.ratio, score_cutoff=90)
    if not match:
        return key
    # A further word, such as the "U.P." of "U.P. General Clauses Act", makes another statute.
    words, known_words = word_keys(title), word_keys(KNOWN_STATUTES[match[0]].name)
    return match[0] if [x[0] for x in words] == [x[0] for x in known_words] else key


def find_statute_mentions(judgment: NormalizedText) -> list[StatuteMention]:
    """Returns the judgment's mentions of statutes, in order and without overlaps."""
    found = list(_find_titles(judgment))
    found += _find_abbreviations(judgment, _ABBREVIATIONS)
    for mention in found:
        mention.short_form = (
            _defined_short_form(judgment, mention.span.end) if mention.title else ""
        )
    defined = {x.short_form for x in found if x.short_form and not statute_kind(x.short_form)}
    if defined:
        found += _find_abbreviations(judgment, defined)
    kept: list[StatuteMention] = []
    for mention in sorted(found, key=lambda x: (x.span.start, -x.span.end)):
        if not kept or mention.span.start >= kept[-1].span.end:
            kept.append(mention)
    return kept


def _find_titles(judgment: NormalizedText) -> Iterator[StatuteMention]:
    """Yields the mentions that end in a word such as "Act", "Code" or "Rules"."""
    for title_end in _TITLE_END.finditer(judgment.text):
        kind, is_whole_title = statute_kind(title_end[0]), len(title_end[0].split()) > 1
        year, number, end = _year_after(judgment.text, title_end.end())
        start = title_end.start() if is_whole_title else _title_start(judgment, title_end, year)
        has_title = is_whole_title or start < title_end.start() or kind == "Constitution"
        words = judgment.text_of(Span(start, title_end.end())) if has_title else ""
        if (
            (not words or statute_key(words) == "amendmentact")
            and not year
            and (first := _YEAR_BEFORE_TITLE.search(judgment.text_before(start, 6)))
        ):
            year, start = int(first[1]), start - len(first[0])
        if title_end[0] == "constitution":
            is_a_name = bool(re.search(r"\d\S*\sof\sthe\s$", judgment.text_before(start, 20)))
        elif kind in ("Rules", "Regulations") and not year:  # "Rules 1 and 2" is not a title.
            is_a_name = not re.match(r"\s\d{1,3}\b(?!\.)", judgment.text[end : end + 6])
        else:
            is_a_name = not title_end[0].islower() or statute_key(words) in KNOWN_STATUTES
        if is_a_name:
            yield StatuteMention(Span(start, end), kind, words, year, number)


def _title_start(judgment: NormalizedText, title_end: re.Match[str], year: int | None) -> int:
    """Returns where a title starts, by walking backwards over the words before its last word.

    A known title is matched whole, even if it is in lower case.
    """
    tokens = list(
        _TOKEN.finditer(judgment.text, max(title_end.start() - 220, 0), title_end.start())
    )[-20:]
    start = known_start = title_end.start()
    # `start` is the earliest title word so far, and `known_start` the start of a known title.
    can_extend = bool(tokens) and tokens[-1][0].lower() not in _CONNECTIVES
    for token in reversed(tokens):
        word = token[0].lstrip("\"'[")
        word_start, is_connective = (
            token.end() - len(word),
            word.lower() in _CONNECTIVES or word == "tax",
        )
        if word == "-" and not re.match(
            r"(?i)\s(?:tax|op)", judgment.text[token.end() : token.end() + 4]
        ):
            can_extend = (
                False  # A dash parts a headnote's catchwords, unlike that of "Sales - Tax".
            )
        if can_extend and not is_connective and _is_title_word(word, judgment.label_at(word_start)):
            start = word_start
        elif not (is_connective or _TITLE_PARENTHETICAL.fullmatch(word)):
            can_extend = False
        can_extend &= word == token[0]
        can_start_title = word[:1].isalpha() and not is_connective and word.lower() != "the"
        if (
            can_start_title
            and statute_key(word) in _KNOWN_KEY_PREFIXES  # a quick test of one word, for speed
            and statute_key(judgment.text[word_start : title_end.end()]) in KNOWN_STATUTES
        ):
            start, known_start, can_extend = word_start, word_start, word == token[0]
    if re.search(r"(?i)\b(?:the|\d\S* of)\s$", judgment.text_before(start, 14)):
        return start
    # Capitalized words before a known title may be part of it, such as a State's name, or may
    # only be the start of the sentence. They are no part of it if the year is the known Act's.
    known = KNOWN_STATUTES.get(statute_key(judgment.text[known_start : title_end.end()]))
    if known and (year in known.years or judgment.label_at(start) != "STATUTE"):
        return known_start
    return _after_heading(judgment, Span(start, known_start), title_end.start())


def _after_heading(judgment: NormalizedText, words: Span, last_word: int) -> int:
    """Returns where a title starts, if `words` may start with a heading on a line of its own.

    An example is "Headnotes" above "Goa Seed Growers Act". A title that is only wrapped has a long
    first line, or goes on from a word such as "the".
    """
    line = judgment.line_after(words.start)
    is_heading = (
        line.end < min(words.end, last_word - 1)
        and line.end - line.start <= _MAX_HEADING_CHARACTERS
        and re.search(r"(?:^|[^a-z]\n|\b[A-Z]\w*\n)\Z", judgment.text_before(words.start, 20))
        and judgment.text_of(line).split()[-1] not in _CONNECTIVES
        and judgment.text[line.end + 1].isupper()
        and " " in judgment.text[line.end + 1 : last_word]
    )
    return line.end + 1 if is_heading else words.start


def _is_title_word(word: str, label: str) -> bool:
    is_capitalised = word[:1].isupper() and not _NON_TITLE_WORD.fullmatch(word)
    return is_capitalised and (not word.endswith(",") or label == "STATUTE")


def _find_abbreviations(judgment: NormalizedText, forms: Iterable[str]) -> Iterator[StatuteMention]:
    """Yields the mentions of the given abbreviations, with or without dots, such as "I.P.C."."""
    spellings = set()
    for form in forms:
        letters = "".join(re.findall(r"\w", form))
        spellings.add(letters.capitalize())
        if len(letters) == 3:  # Only such a form, as "ipc", may start with a lower-case letter.
            spellings.add(letters.lower())
    any_form = "|".join(
        rf"{first}(?<![A-Za-z].){_trie_pattern(rests)}"
        for first, rests in _by_first_letter(spellings).items()
    )
    for found in re.finditer(rf"(?:{any_form})(?![A-Za-z])", judgment.text):
        end = found.end() + ("." in found[0] and judgment.text.startswith(".", found.end()))
        words, known = found[0].replace("\n", " "), KNOWN_STATUTES.get(statute_key(found[0]))
        year, _, after = _year_after(judgment.text, end)
        if not (known and year in known.years):
            year, after = None, end
        yield StatuteMention(
            Span(found.start(), after), statute_kind(known.name) if known else "", words, year
        )


def _trie_pattern(endings: list[str]) -> str:
    """Returns a pattern for the longest of `endings`, in any case, with any dots or spaces.

    Endings that start alike share a branch, so matching takes no longer when there are many.
    """
    branches = [
        f"[{letter}{letter.upper()}]{_trie_pattern(rests)}"
        for letter, rests in _by_first_letter(endings).items()
    ]
    if not branches:
        return ""
    return rf"(?:(?:\.\s?|\s(?=[A-Z]))?(?:{'|'.join(branches)}))" + ("?" if "" in endings else "")


def _by_first_letter(words: Iterable[str]) -> dict[str, list[str]]:
    """Maps each first letter to the rest of each word that starts with it."""
    groups = defaultdict(list)
    for word in sorted(filter(None, words)):
        groups[word[0]].append(word[1:])
    return groups


def _year_after(text: str, position: int) -> tuple[int | None, str, int]:
    """Returns the year and the Act's number that follow a title, and the offset after them."""
    if dated := _YEAR_AFTER_TITLE.match(text, position):
        return int(dated[1] or dated[3]), " ".join((dated["number"] or "").split()), dated.end()
    return None, "", position


def _defined_short_form(judgment: NormalizedText, position: int) -> str:
    """Returns the short form that is defined at `position`, or "" if there is none.

    The definition, such as "(for short 'the Code')", may be in the text or in a footnote.
    """
    if found := _DEFINITION.match(judgment.text, position):
        inside = found[1] or found[2]
    elif note := judgment.footnote_at(position):
        inside = judgment.text_of(
            Span(note.start, min(note.end, note.start + _MAX_FOOTNOTE_CHARACTERS))
        )
    else:
        return ""
    quoted = re.search(r"(?<!\w)[\"']+([^\"']{2,50})[\"']", inside)
    form = " ".join(_DEFINITION_FILLER.sub(" ", quoted[1] if quoted else inside).split()).strip(
        ". "
    )
    is_abbreviation = re.fullmatch(r"(?:[A-Z][a-z]?[.\s&]{0,3}){2,10}", form)
    is_name = (
        statute_kind(form)
        and len(form.split()) <= 6
        and not re.search(r"\b\d{1,3}\b|\b[IVXL]+ of", form)
    )
    return form if is_abbreviation or is_name else ""
