"""One spelling for each label of a file, where people typed it in several ways."""

import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable

from legal_keras.data.files import PathLike


def usual_spellings(labels: Iterable[str], path: PathLike) -> dict[str, str]:
    """Maps each label to the commonest that differs from it in case, width or a final full stop."""
    counts, usual = Counter(labels), dict[str, str]()
    for label in sorted(counts, key=lambda x: (-counts[x], len(x.encode(errors="replace")))):
        usual.setdefault(_plain(label), label)
    spellings = {label: usual[_plain(label)] for label in counts}
    if changed := [
        f"{given!r} as {label!r}" for given, label in spellings.items() if given != label
    ]:
        warnings.warn(f"{path}: took the label {', '.join(changed)}", stacklevel=3)
    return spellings


def _plain(label: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", label).casefold().rstrip(".。").split())
