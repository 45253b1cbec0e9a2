"""Makes a key for each cited case, which is equal across the judgments that cite it.

Many judgments cite a case by name alone, and others from different reporters. So the key is made
from the parties, and keeps only what their spellings have in common.
"""

import re
import tomllib
import unicodedata
from collections import Counter
from collections.abc import Sequence
from importlib.resources import files

from legal_keras.linking.precedents.citations import Citation

_TABLE = tomllib.loads(files(__package__).joinpath("parties.toml").read_text("utf-8"))
_IGNORED = frozenset(_TABLE["ignored"])
_OFFICES = frozenset(_TABLE["offices"])
_SHORT_FORMS = {form: short for short, forms in _TABLE["short_forms"].items() for form in forms}
_LONG_FORM = re.compile(rf"\b(?:{'|'.join(sorted(_SHORT_FORMS, key=len, reverse=True))})\b")
# The start of what follows a party's own name: the other parties, a representative or an alias.
_AFTER_NAME = re.compile(
    r"""
    (?:&|\band)\s?(?:\w+\s)?(?:ors|anr|others?|another)\b | \b(?:ors|anr|etc)\b | @
    | \b(?:alias|through|thr|thru|rep|represented|by|dead|deceased|since|[sdw]/o|ltd|limited)\b
    """,
    re.VERBOSE,
)
# What spellings of one Indian name differ in: an "h" after a consonant, and a doubled letter.
_OPTIONAL_LETTER = re.compile(r"(?<=[^aeiou])h|([a-z])(?=\1)")
# How much of each side a key keeps. Middle names come and go, but a surname or a place tells two
# parties apart.
_FIRST_LETTERS, _LAST_LETTERS = 12, 3


def party_words(name: str) -> list[str]:
    """Returns a party's words in lower case, abbreviated, without titles and words such as "of".

    Example:
        >>> party_words("M/s. The Tamil Nadu Electricity Board & Anr.")
        ['tn', 'electricity', 'board']
    """
    plain = unicodedata.normalize("NFKD", name).lower().replace("m/s", " ")
    words = re.findall(r"[^\W_]+", re.sub(r"'s?\b|[\u0300-\u036f]", "", plain))
    kept = " ".join(word for word in words if word not in _IGNORED)
    return _LONG_FORM.sub(lambda form: _SHORT_FORMS[form[0]], kept).split()


def distinct_keys(cases: Sequence[tuple[tuple[str, str], Sequence[Citation]]]) -> list[str]:
    """Returns a different key for each of one judgment's cases, from its parties and citations.

    A case with no name has its citation as its key. Cases of one name have a citation added.
    """
    sides = [[_side_key(party) for party in parties] for parties, _ in cases]
    names = ["-v-".join(x) if any(x) else "" for x in sides]
    counts = Counter(names)
    keys, used = [], Counter[str]()
    for name, (_, citations) in zip(names, cases, strict=True):
        key = name
        if citations and (not name or name.startswith("-") or counts[name] > 1):
            best = min(citations, key=lambda x: (x.reporter != "SCC", x.key))
            key += "@" + "-".join(re.findall(r"\w+", best.key.lower()))
        used[key] += 1
        keys.append(key if used[key] == 1 else f"{key}#{used[key]}")
    return keys


def _side_key(name: str) -> str:
    plain = re.sub(r"\([^()]*\)", " ", name.lower())
    own_name = plain[: found.start()] if (found := _AFTER_NAME.search(plain, 2)) else plain
    # Commas set off an office before the name, and a place after it.
    parts = (party_words(part) for part in own_name.split(","))
    words = next((x for x in parts if not _OFFICES.issuperset(x)), None) or party_words(name)
    letters = _OPTIONAL_LETTER.sub("", "".join(words))
    return letters[:_FIRST_LETTERS] + letters[_FIRST_LETTERS:][-_LAST_LETTERS:]
