"""What the training cases say about each charge, apart from its texts."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import permutations
from typing import Self

import numpy as np
from numpy.typing import NDArray

from legal_keras.data.cases import Case


@dataclass(frozen=True)
class LabelStatistics:
    """Counts from the training cases, by the name of a charge. A saved folder holds these fields.

    Attributes:
        counts: The number of cases that have the charge.
        articles: Its articles of the law.
        pairs: For each other charge, the number of cases that have both.
    """

    counts: dict[str, int] = field(default_factory=dict)
    articles: dict[str, list[int]] = field(default_factory=dict)
    pairs: dict[str, dict[str, int]] = field(default_factory=dict)

    @classmethod
    def from_cases(cls, cases: Sequence[Case]) -> Self:
        """Counts some cases. A charge gets the articles in most of its cases that cite any."""
        pairs: dict[str, Counter[str]] = defaultdict(Counter)
        citing: dict[str, list[Case]] = defaultdict(list)
        for case in cases:
            for one, other in permutations(case.charges, 2):
                pairs[one][other] += 1
            for charge in case.charges if case.articles else ():
                citing[charge].append(case)
        articles = {}
        for charge, own in citing.items():
            alone = [case for case in own if len(case.charges) == 1] or own
            cited = Counter(article for case in alone for article in set(case.articles))
            articles[charge] = sorted(a for a, count in cited.items() if 2 * count > len(alone))
        counts = Counter(charge for case in cases for charge in case.charges)
        return cls(dict(counts), articles, {charge: dict(n) for charge, n in pairs.items()})

    @property
    def size(self) -> int:
        """About how many cases there were. A case with two charges counts twice."""
        return sum(self.counts.values())

    @property
    def pair_count(self) -> int:
        """About how many of the cases had several charges."""
        return sum(sum(others.values()) for others in self.pairs.values()) // 2

    def extended(self, later: Self) -> Self:
        """Returns these statistics, with those of the charges that only `later` has."""
        parts = zip(vars(self).values(), vars(later).values(), strict=True)
        return type(self)(*(new | old for old, new in parts))

    def cooccurrence(self, labels: Sequence[str]) -> NDArray[np.float32]:
        """Returns, at `[i, j]`, the smoothed log share of charge i's cases that have charge j."""
        both = np.array([[self.pairs.get(a, {}).get(b, 0) for b in labels] for a in labels])
        counts = np.array([self.counts.get(label, 0) for label in labels])
        return np.asarray(np.log((both + 0.02) / (counts[:, None] + 10)), np.float32)
