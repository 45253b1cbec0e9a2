"""Gives traditional and simplified Chinese characters one form, by OpenCC's tables.

The form is for comparing texts, not for showing them. A few simplified characters are merged too,
because traditional text does not tell them apart: 著 stands for both 着 and 著, so both become 着.
"""

from collections.abc import Mapping
from functools import lru_cache
from importlib import resources

__all__: list[str] = []


def simplify(text: str) -> str:
    """Returns the text in simplified characters. Each character keeps its position."""
    return text.translate(simplified_forms())


@lru_cache(maxsize=16)
def simplified_forms(keep: frozenset[str] = frozenset()) -> Mapping[int, int]:
    """Maps code points to those of their simplified forms. No character in `keep` is replaced."""
    table = resources.files(__name__).joinpath("characters.tsv").read_text(encoding="utf-8")
    rows = (line.split("\t") for line in table.splitlines() if not line.startswith("#"))
    replacements = {old: new for old, new in rows if old not in keep}
    forms = {}
    for old, new in replacements.items():
        while new in replacements:
            new = replacements[new]
        forms[ord(old)] = ord(new)
    return forms
