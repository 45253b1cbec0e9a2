"""One spelling for each label of a file, where people typed it in several ways."""

import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence

from legal_keras.data.files import PathLike


def usual_spellings(
    labels: Iterable[str], path: PathLike, known: Sequence[str] = ()
) -> dict[str, str]:
    """Maps each label to the commonest that differs from it in case, width or a final full stop.

    A `known` spelling, such as a model's, comes before any other.
    """
    counts, usual = Counter(labels), {plain(label): label for label in known}
    for label in sorted(counts, key=lambda x: (-counts[x], len(x.encode(errors="replace")))):
        usual.setdefault(plain(label), label)
    spellings = {label: label if label in known else usual[plain(label)] for label in counts}
    if changed := [
        f"{given!r} as {label!r}" for given, label in spellings.items() if given != label
    ]:
        warnings.warn(f"{path}: took the label {', '.join(changed)}", stacklevel=3)
    return spellings


def plain(label: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", label).casefold().rstrip(".。").split())
