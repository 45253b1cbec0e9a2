"""An index of names by their character n-grams, which picks the few that are worth comparing."""

from typing import Generic, TypeVar

Value = TypeVar("Value")

_MAX_CANDIDATES = 20
_ENOUGH_CANDIDATES = 8  # In a large index, no further n-gram is used once this many are found.
# Short n-grams survive a misspelling, and long ones stay rare among thousands of similar names.
_NGRAM_LENGTHS = (3, 8)


class NgramIndex(Generic[Value]):
    """Groups values by name, and finds the names that are most like another in constant time.

    Comparing each name with every other takes quadratic time. This is the blocking step of record
    linkage: the caller compares only the candidates.

    Example:
        >>> index = NgramIndex()
        >>> for number in range(1000):
        ...     index.add(f"unit{number}ltd", number)
        >>> next(iter(index.candidates("unyt512ltd").items()))
        ('unit512ltd', [512])
    """

    def __init__(self) -> None:
        self._values: dict[str, list[Value]] = {}
        # The first names with each n-gram. One more than `_MAX_CANDIDATES` marks it as common.
        self._names_by_ngram: dict[str, tuple[str, ...]] = {}

    def add(self, name: str, value: Value) -> None:
        """Appends `value` to the values of `name`."""
        if name not in self._values:
            for ngram in _ngrams(name):
                earlier = self._names_by_ngram.get(ngram, ())
                if len(earlier) <= _MAX_CANDIDATES:
                    self._names_by_ngram[ngram] = (*earlier, name)
        self._values.setdefault(name, []).append(value)

    def candidates(self, name: str) -> dict[str, list[Value]]:
        """Returns the names that share the rarest n-grams of `name`, each with its values.

        A small index returns all its names. An equal name is always returned.
        """
        is_small = len(self._values) <= _MAX_CANDIDATES
        found = {name: self._values[name]} if name in self._values else {}
        groups = sorted(filter(None, map(self._names_by_ngram.get, _ngrams(name))), key=len)
        # A common n-gram says little, so one is used only if the name has no other.
        for names in [x for x in groups if len(x) <= _MAX_CANDIDATES] or groups[:1]:
            for other in names:
                found[other] = self._values[other]
            if len(found) >= (len(self._values) if is_small else _ENOUGH_CANDIDATES):
                break
        return found


def _ngrams(name: str) -> dict[str, None]:
    """Returns a name's distinct n-grams in order. The last is empty, so all names have it."""
    ngrams = [name[i : i + n] for n in _NGRAM_LENGTHS for i in range(len(name) - n + 1)]
    return dict.fromkeys([*ngrams, ""])
