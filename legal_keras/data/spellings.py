"""Merges the different spellings of a label in a file, such as "Theft" and "theft"."""

import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence

from legal_keras.data.files import PathLike


def canonical_spellings(
    labels: Iterable[str], path: PathLike, known: Sequence[str] = ()
) -> dict[str, str]:
    """Maps each label to its most common spelling, and warns about each label that changes.

    Two labels are spellings of one label if `normalize_label` makes them equal. A `known` spelling,
    such as a model's, is preferred to any other.
    """
    counts, canonical = Counter(labels), {normalize_label(label): label for label in known}
    for label in sorted(counts, key=lambda x: (-counts[x], len(x.encode(errors="replace")))):
        canonical.setdefault(normalize_label(label), label)
    spellings = {
        label: label if label in known else canonical[normalize_label(label)] for label in counts
    }
    if changed := [
        f"{given!r} as {label!r}" for given, label in spellings.items() if given != label
    ]:
        warnings.warn(f"{path}: took the label {', '.join(changed)}", stacklevel=3)
    return spellings


def normalize_label(label: str) -> str:
    """Normalizes a label's letter case, character width and spaces, and drops a final full stop."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().rstrip(".。").split())
