"""Groups the mentions of each judge, party, lawyer and witness, across spellings of a name."""

import re
from collections import defaultdict
from collections.abc import Iterable

from rapidfuzz import fuzz

from legal_keras.linking.heading import Heading
from legal_keras.linking.normalized_text import MentionGroup, NormalizedText, Span
from legal_keras.linking.people.judges import find_judges
from legal_keras.linking.people.lawyers import find_lawyers
from legal_keras.linking.people.parties import find_parties
from legal_keras.linking.people.party_names import SIDES

ROLES = ("JUDGE", "PETITIONER", "RESPONDENT", "LAWYER", "WITNESS")

Name = tuple[str, ...]  # The words of a name, in lower case and without titles.

_TITLES = frozenset(
    "mr mrs ms miss smt shri sri sh kum kumari dr thiru tmt late hon ble honble honourable justice "  # noqa: SIM905
    "chief the of and".split()
)
_SHORT_FORMS = {"limited": "ltd", "private": "pvt", "company": "co", "mohammed": "mohd"}
_MIN_SIMILARITY = 85  # Two words with this fuzzy ratio, out of 100, are spellings of one word.
# An honorific just before a name, such as "Smt. ". The group matches only a man's.
_HONORIFIC = re.compile(r"(?i)\b(?:(mr|shri|sri|sh|thiru)|mrs|ms|miss|smt|kum|tmt)\b\.?\s?$")
_MAX_NAMES_PER_PREFIX = 50  # A prefix that more names share is too common to narrow a search.
_MAX_NAME_WORDS = 50  # Only this much of a name is compared.


def normalize_name(text: str) -> Name:
    """Returns a name's words in lower case, without titles, and with "Limited" as "ltd" etc."""
    words = re.findall(r"[^\W_]+", re.sub(r"^m/s|'s$", "", text.lower()))
    return tuple(_SHORT_FORMS.get(x, x) for x in words if x not in _TITLES)[:_MAX_NAME_WORDS]


def is_short_for(short: Name, full: Name) -> bool:
    """Returns whether `short` can be an abbreviated form of `full`.

    Each word of `short` must match a word of `full` or its initial, in order, and at least one
    match must be between whole words.
    """
    if "".join(short) == "".join(full):
        return True
    remaining, has_whole_word = iter(full), False
    for word in short:
        for other in remaining:
            if _is_same_word(word, other):
                has_whole_word |= len(word) > 1 and len(other) > 1
                break
        else:
            return False
    return has_whole_word


def find_people(judgment: NormalizedText, heading: Heading) -> dict[str, list[MentionGroup]]:
    """Maps each of `ROLES` to the people who have that role, each as a group of mentions."""
    judges = find_judges(judgment, heading)
    bench = {position for x in judges if x.start < heading.end for position in range(*x[:2])}
    heading_parties = find_parties(judgment, heading)
    named = heading_parties or [
        x for x in judgment.entities_with_label(*SIDES) if x.start >= heading.end
    ]
    sides = {side: [x for x in named if x.label == side] for side in SIDES}
    seeds = sides | {
        "JUDGE": judges,
        "LAWYER": [x for x in find_lawyers(judgment, heading) if x.end - 1 not in bench],
        "WITNESS": judgment.entities_with_label("WITNESS"),
    }
    roles = {}
    for role in ROLES:
        # A heading lists each party once, so parties from it are merged only if their names match.
        exact_only = role in SIDES and bool(heading_parties)
        roles[role] = _group_by_person(judgment, seeds[role], exact_only=exact_only)

    # The remaining mentions can join one of those groups, but cannot start a new one.
    seed_offsets = {span[:2] for spans in seeds.values() for span in spans}
    remaining_mentions = [
        x
        for x in judgment.entities_with_label(*ROLES, "OTHER_PERSON", "ORG")
        if x[:2] not in seed_offsets
    ]
    judge_mentions = [x for x in remaining_mentions if x.label == "JUDGE"]
    _attach_mentions(judgment, judge_mentions, roles["JUDGE"].entries)
    body_mentions = [x for x in remaining_mentions if x.label != "JUDGE" and x.start >= heading.end]
    known_people = [entry for role in ROLES[1:] for entry in roles[role].entries]
    _attach_mentions(judgment, body_mentions, known_people)
    return {role: [group for _, group in index.entries] for role, index in roles.items()}


class _NameIndex:
    """Indexes names by the prefixes of their words, so that a lookup compares few names."""

    def __init__(self, entries: Iterable[tuple[Name, MentionGroup]] = ()) -> None:
        self.entries: list[tuple[Name, MentionGroup]] = []
        self._by_prefix: dict[str, list[int]] = defaultdict(list)
        for name, group in entries:
            self.add(name, group)

    def add(self, name: Name, group: MentionGroup) -> None:
        """Adds a name and the group of its mentions."""
        for prefix in _prefixes(name):
            self._by_prefix[prefix].append(len(self.entries))
        self.entries.append((name, group))

    def matches(self, name: Name) -> list[tuple[Name, MentionGroup]]:
        """Returns the entries equal to `name` or, if none is, those that it may be short for."""
        buckets = (self._by_prefix.get(prefix, ()) for prefix in _prefixes(name))
        indices_to_check: set[int] = set()
        for indices in buckets:
            if len(indices) <= _MAX_NAMES_PER_PREFIX:
                indices_to_check.update(indices)
        candidates = [
            self.entries[n]
            for n in sorted(indices_to_check)
            if is_short_for(name, self.entries[n][0])
        ]
        return [x for x in candidates if "".join(x[0]) == "".join(name)] or candidates


def _group_by_person(
    judgment: NormalizedText, spans: list[Span], *, exact_only: bool
) -> _NameIndex:
    """Groups spans by person, longest name first. A name that matches several is dropped."""
    index, by_name = _NameIndex(), _spans_by_name(judgment, spans)
    for name in sorted(by_name, key=lambda name: (len(name), len("".join(name))), reverse=True):
        candidates = [
            group
            for x, group in index.matches(name)
            if not exact_only or "".join(x) == "".join(name)
        ]
        if len(candidates) == 1:
            candidates[0].spans += by_name[name]
        elif not candidates:
            first_mention = judgment.strip(by_name[name][0], " \n,")
            index.add(name, MentionGroup(judgment.text_of(first_mention), by_name[name]))
    return index


def _attach_mentions(
    judgment: NormalizedText, spans: list[Span], entries: list[tuple[Name, MentionGroup]]
) -> None:
    """Adds each mention to the only group that it matches, unless it matches an outsider too."""
    known_people, by_name = _NameIndex(entries), _spans_by_name(judgment, spans)
    unknown_people = _NameIndex(
        (x, MentionGroup("")) for x in by_name if len(x) > 1 and not known_people.matches(x)
    )
    for name, mentions in by_name.items():
        candidates = known_people.matches(name)
        is_exact = bool(candidates) and candidates[0][0] == name
        is_unique = len({"".join(x) for x, _ in candidates}) == 1
        if is_unique and (is_exact or not unknown_people.matches(name)):
            full, group = candidates[0]
            # An organization must start with the same two words, so that "Kerala" is not taken
            # as short for "State of Kerala".
            is_organization = mentions[0].label == "ORG"
            if is_exact or not is_organization or name[:2] == full[:2]:
                # Skip a mention whose honorific shows the opposite gender.
                is_male = _is_male(judgment, group.spans[0])
                group.spans += (
                    x for x in mentions if {is_male, _is_male(judgment, x)} != {True, False}
                )


def _is_male(judgment: NormalizedText, name: Span) -> bool | None:
    """Returns whether the honorific before a name is a man's, or None if there is no honorific."""
    honorific = _HONORIFIC.search(judgment.text_before(name.start, 8))
    return bool(honorific[1]) if honorific else None


def _spans_by_name(judgment: NormalizedText, spans: list[Span]) -> dict[Name, list[Span]]:
    by_name = defaultdict(list)
    for span in sorted(spans):
        name = normalize_name(judgment.text_of(span))
        if name:
            by_name[name].append(span)
    return by_name


def _prefixes(name: Name) -> set[str]:
    """Returns a name's index keys: the whole name, and each word's first three and last letters."""
    return {"".join(name), *(f"{word[:3]}-{word[-1]}" for word in name if len(word) > 1)}


def _is_same_word(word: str, other: str) -> bool:
    """Returns whether two words are spellings of one word, or one is the other's initial."""
    if len(word) == 1 or len(other) == 1:
        return word[0] == other[0]
    # The last letters must agree, since they can mark gender, as in Sunil and Sunila.
    return word == other or (word[-1] == other[-1] and fuzz.ratio(word, other) >= _MIN_SIMILARITY)
