"""Resolves each mention of a statute, such as "IPC" or "the said Act", to the statute meant."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import TypeVar

from legal_keras.linking.normalized_text import MentionGroup, NormalizedText
from legal_keras.linking.statutes.names import (
    KNOWN_STATUTES,
    KnownStatute,
    StatuteMention,
    find_statute_mentions,
    statute_key,
    statute_kind,
    word_keys,
)

Value = TypeVar("Value")

# The word before a mention that refers to the latest statute, as in "the said Act".
_BACK_REFERENCE = re.compile(r"(?i)\b(said|that|aforesaid|same|above)\s$")
# Further than this from the latest statute, such a mention goes to the one defined as "the Act".
_MAX_BACK_REFERENCE_CHARACTERS = 600
# A word that more titles share is too common to show which of them a short title stands for.
_MAX_TITLES_PER_WORD = 500
# A year in a date, a case number or a citation. The latest approximates the year of the judgment.
_DATED_YEAR = re.compile(
    r"(?:\d\sof\s|\d[./-]|\d,\s|(?:ary|ch|ril|May|ne|ly|ust|ber),?\s|[(\[]|AIR\s|\b[Ii]n\s)"
    r"((?:18|19|20)\d\d)(?![\d/])"
)
_UNDATED_YEAR = 2024  # A text with no date at all is read as one of the time of the tables.
# Cases under a repealed Act are still decided for about this many years.
_YEARS_OF_TRANSITION = 10


@dataclass(eq=False)
class Law:
    """One statute that a judgment cites.

    Attributes:
        group: Its name and mentions.
        kind: The kind of statute, such as "Act" or "Code".
        years: Its year or, if the judgment gives none, the years that it could have.
        well_known_sections: The sections that judgments cite without naming the statute.
        is_defined_as_the_act: Whether the judgment defines "the Act", or a similar phrase, as this
            statute.
    """

    group: MentionGroup
    kind: str
    years: list[int]
    well_known_sections: frozenset[str]
    is_defined_as_the_act: bool = False


class _LawsOfKind:
    """Some statutes of one kind, among which "the Act" or "the said Act" must choose."""

    def __init__(self) -> None:
        self.latest: Law | None = None
        self.latest_end = 0
        self._all: set[Law] = set()
        self._principal: set[Law] = set()

    def add(self, law: Law, end: int = 0) -> None:
        """Adds a statute whose mention ends at `end`, or makes it the latest again."""
        self.latest, self.latest_end = law, end
        self._all.add(law)
        if "mendment" not in law.group.name:
            self._principal.add(law)

    def only(self) -> Law | None:
        """Returns the statute if there is just one, preferring a principal Act to an amendment."""
        return _only(self._principal or self._all)


class StatuteIndex:
    """The statutes that one judgment cites, and the statute that each mention refers to.

    A "family" is the key that all Acts with one title share, whatever their years. For example, the
    Companies Acts of 1956 and 2013 are two laws in one family.

    Attributes:
        mentions: The mentions of statutes, in order.
        mention_laws: The `Law` that each mention refers to, or None if that is unclear.
    """

    def __init__(self, judgment: NormalizedText, decided: int | None = None) -> None:
        """Indexes a judgment, given the year of its decision if that is known."""
        self._judgment = judgment
        self._decided = decided
        self._latest_year = decided or max(map(int, _DATED_YEAR.findall(judgment.text)), default=0)
        self.mentions = find_statute_mentions(judgment)
        _use_title_years(self.mentions)
        self._laws: dict[tuple[str, int | None], Law] = {}

        # The mentions that define each short form.
        self._definitions: dict[str, list[StatuteMention]] = defaultdict(list)
        for mention in self.mentions:
            if mention.short_form and statute_key(mention.short_form) != mention.key:
                self._definitions[statute_key(mention.short_form)].append(mention)

        # Each family's first title, and an index of the families by their words and initials.
        titled = [x for x in self.mentions if x.title]
        self._titles = {
            _family_key(x): x.title for x in reversed(titled) if not self._find_definition(x)
        }
        self._families_by_word: dict[tuple[str, str], set[str]] = defaultdict(set)
        for family, title in self._titles.items():
            category = _category(title)
            for word in (*word_keys(title), *_initials(title)):
                self._families_by_word[category, word].add(family)

        self._first_years = {_family_key(x): x.year for x in reversed(titled)}
        self._families_by_year: dict[int | None, set[str]] = defaultdict(set)
        for mention in titled:
            self._families_by_year[mention.year].add(_family_key(mention))
        self._families = {id(x): self._resolve_family(x) for x in titled}
        self._years: dict[str, set[int]] = defaultdict(set)
        for mention in titled:
            if mention.year:
                self._years[self._families[id(mention)]].add(mention.year)

        laws = {id(x): self._resolve_title(x) for x in titled}
        self._laws_by_kind: dict[str, _LawsOfKind] = defaultdict(_LawsOfKind)
        for law in self._laws.values():
            self._laws_by_kind[law.kind].add(law)
        self._law_by_number = {x.number: laws[id(x)] for x in titled if x.number}
        self._law_by_year = _index_by_year(self._laws.values())

        self.mention_laws: list[Law | None] = []
        mentioned_so_far: dict[str, _LawsOfKind] = defaultdict(_LawsOfKind)
        for mention in self.mentions:
            earlier = mentioned_so_far[mention.kind]
            found = laws.get(id(mention)) or self._resolve_reference(mention, earlier)
            self.mention_laws.append(found)
            if found:
                found.group.spans.append(mention.span)
                mentioned_so_far[found.kind].add(found, mention.span.end)

    @property
    def laws(self) -> list[Law]:
        """The distinct statutes, in the order in which they were found."""
        return list(self._laws.values())

    def named(self) -> list[tuple[int, Law]]:
        """Returns the offset of each mention whose statute is clear, with that statute."""
        pairs = zip(self.mentions, self.mention_laws, strict=True)
        return [(mention.span.start, law) for mention, law in pairs if law]

    def is_undefined_code(self, mention: StatuteMention) -> bool:
        """Returns whether a mention is just "the Code", which the judgment does not define."""
        is_bare = self._judgment.text_of(mention.span).lower() == "code"
        return is_bare and not self._find_definition(mention)

    def known_law(self, name: str) -> Law:
        """Returns the `Law` for a known statute, adding it if the judgment never names it."""
        family = statute_key(name)
        return self._get_or_create_law(family, max(self._years[family], default=None))

    def name_with_year(self, law: Law) -> str | None:
        """Returns a statute's name with the year of the Act that is meant, or None if in doubt.

        A title with no year means the latest Act of that title, if that had long been in force when
        the judgment was given, and the judgment shows no sign of an earlier one.
        """
        if len(law.years) < 2:
            return law.group.name
        *earlier, latest = law.years
        signs = (*map(str, earlier), f"old {law.kind}", f"Old {law.kind}")
        is_sure = (self._latest_year or _UNDATED_YEAR) >= latest + _YEARS_OF_TRANSITION
        if is_sure and not any(sign in self._judgment.text for sign in signs):
            return f"{law.group.name}, {latest}"
        return None

    def _find_definition(self, mention: StatuteMention) -> StatuteMention | None:
        """Returns the mention that defines this short form: the last before it, or the first."""
        found = self._definitions.get(mention.key, [])
        if mention.short_form or not found:
            return None
        before = bisect_right(found, mention.span.start, key=lambda x: x.span.start)
        definition = found[max(before - 1, 0)]
        return None if mention.year and definition.year not in (None, mention.year) else definition

    def _resolve_family(self, mention: StatuteMention) -> str:
        """Returns a mention's family, after expanding a short form or a shortened title."""
        mention = self._find_definition(mention) or mention
        family = _family_key(mention)
        if family in KNOWN_STATUTES:
            return family
        words = word_keys(mention.title)
        if len(words) < 2:
            return family
        by_initials = self._families_with(["".join(words[:-1])], mention)
        longer = (
            key
            for key in (by_initials | self._families_with(words, mention)) - {family}
            if _is_short_title_for(words, self._titles[key])
        )
        return _only([*islice(longer, 2)]) or family

    def _families_with(self, words: list[str], mention: StatuteMention) -> set[str]:
        """Returns the families of the mention's category and year whose titles have all `words`."""
        category = _category(mention.title)
        groups = [self._families_by_word[category, word] for word in words]
        if mention.year:  # "Arbitration Act, 1940" is not short for the longer title from 1996.
            groups.append(self._families_by_year[mention.year])
        rarest, *others = sorted(groups, key=len)
        return rarest.intersection(*others) if len(rarest) <= _MAX_TITLES_PER_WORD else set()

    def _resolve_title(self, mention: StatuteMention) -> Law:
        """Returns the law for a mention that has a title, inferring the year if it is missing."""
        family = self._families[id(mention)]
        year = mention.year or (self._find_definition(mention) or mention).year
        if not year and len(self._years[family]) == 1:
            [only_year] = self._years[family]
            known_years = KNOWN_STATUTES[family].years if family in KNOWN_STATUTES else []
            # An Act that was replaced before the judgment, or that has only just replaced another,
            # may be cited in passing. Its year then applies only if the first mention gave it.
            decided = self._latest_year
            is_replaced = any(only_year < other < decided for other in known_years)
            is_new = only_year in known_years[1:] and 0 < decided < only_year + _YEARS_OF_TRANSITION
            is_first = only_year == self._first_years.get(family)
            year = only_year if is_first or not (is_replaced or is_new) else None
        return self._get_or_create_law(family, year)

    def _get_or_create_law(self, family: str, year: int | None) -> Law:
        title = self._titles.get(family, family)
        name, years, sections = KNOWN_STATUTES.get(family) or KnownStatute(title, [])
        if statute_kind(name) == "Constitution":
            year = None
        elif not year and len(years) == 1 and years[0] <= (self._decided or years[0]):
            [year] = years
        if (family, year) not in self._laws:
            group = MentionGroup(f"{name}, {year}" if year else name)
            years = [year] if year else years
            self._laws[family, year] = Law(group, statute_kind(name), years, sections)
        return self._laws[family, year]

    def _resolve_reference(self, mention: StatuteMention, earlier: _LawsOfKind) -> Law | None:
        """Returns the law that "the Act" or "the 1996 Act" refers to, or None if it is unclear."""
        back_reference = _BACK_REFERENCE.search(self._judgment.text_before(mention.span.start, 12))
        is_near = mention.span.start - earlier.latest_end <= _MAX_BACK_REFERENCE_CHARACTERS
        definition = self._find_definition(mention)
        if definition and back_reference and earlier.latest and is_near and not mention.year:
            # Just after an Act is named, "the said Act" keeps only a definition in those words.
            is_same_wording = back_reference[1].lower() in definition.short_form.lower()
            definition = definition if is_same_wording else None
        if definition:
            law = self._resolve_title(definition)
            law.is_defined_as_the_act |= not mention.year
            return law
        if mention.number in self._law_by_number:
            return self._law_by_number[mention.number]
        if mention.year:
            return self._law_by_year.get((_act_if_code(mention.kind), mention.year))
        if back_reference:
            return earlier.latest
        if re.search(
            r"(?i)\b(?:the|this|of)\s$", self._judgment.text_before(mention.span.start, 6)
        ):
            return (earlier if earlier.latest else self._laws_by_kind[mention.kind]).only()
        return None


def _use_title_years(mentions: list[StatuteMention]) -> None:
    """Gives each mention with an Act's number the year of the Act's title.

    An Act is numbered when it gets assent, which may be in the next year: "Act 2 of 1974" is the
    Code of Criminal Procedure, 1973.
    """
    for first, second in pairwise(mentions):  # "... Act, 2015 (Act 3 of 2016)"
        if first.title and second.number and second.span.start - first.span.end < 12:
            first.number = first.number or ("" if second.title else second.number)
    numbered = [x for x in mentions if x.title and x.number]
    title_years = {(_family_key(x), x.year) for x in mentions if x.title and not x.number}
    years = {}
    for mention in numbered:
        family, assent = _family_key(mention), int(mention.number[-4:])
        known = KNOWN_STATUTES[family].years if family in KNOWN_STATUTES else []
        fitting = [x for x in (assent, assent - 1) if x in known or (family, x) in title_years]
        if mention.year == assent - 1 or fitting[:1] == [assent - 1]:
            years[mention.number] = assent - 1
    for mention in numbered:
        mention.year = years.get(mention.number, mention.year)


def _only(values: Collection[Value]) -> Value | None:
    return next(iter(values)) if len(values) == 1 else None


def _index_by_year(laws: Iterable[Law]) -> dict[tuple[str, int], Law | None]:
    """Maps a kind and a year to the only such statute, preferring one whose year is certain."""
    groups = defaultdict(list)
    for law in laws:
        for year in law.years:
            groups[_act_if_code(law.kind), year].append(law)
    return {
        key: _only([law for law in group if len(law.years) == 1] or group)
        for key, group in groups.items()
    }


def _act_if_code(kind: str) -> str:
    """Makes one kind of Acts and Codes, since "the 1973 Act" may mean a Code."""
    return "Act" if kind == "Code" else kind


def _family_key(mention: StatuteMention) -> str:
    """Returns the key of a mention's title, or of the standard title if the statute is known."""
    known = KNOWN_STATUTES.get(mention.key)
    return statute_key(known.name) if known else mention.key


def _category(title: str) -> str:
    """Returns what a title and its short forms have in common, such as "amending Act"."""
    return f"{'amending' if 'mend' in title.lower() else 'principal'} {statute_kind(title)}"


def _is_short_title_for(short_words: list[str], full: str) -> bool:
    """Returns whether a title's words abbreviate `full`, by initials or by leaving some out.

    For example, "KVAT Act" and "Value Added Tax Act" are both short for "Kerala Value Added Tax
    Act".
    """
    full_words = word_keys(full)
    remaining = iter(full_words)
    is_shorter = len(short_words) < len(full_words)
    is_subsequence = is_shorter and all(word in remaining for word in short_words)
    return is_subsequence or "".join(short_words[:-1]) in _initials(full)


def _initials(name: str) -> set[str]:
    """Returns a title's initials before its last word, with and without any words in brackets."""
    forms = (word_keys(form)[:-1] for form in (name, re.sub(r"\(.*?\)", "", name)))
    return {"".join(word[0] for word in words) for words in forms if len(words) > 1}
