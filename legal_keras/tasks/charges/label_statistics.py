"""What the training cases say about each charge, apart from its texts."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import permutations
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from legal_keras.data import law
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
    articles: dict[str, list[str]] = field(default_factory=dict)
    pairs: dict[str, dict[str, int]] = field(default_factory=dict)

    @classmethod
    def from_cases(cls, cases: Sequence[Case]) -> Self:
        """Counts some cases.

        An offence of China's Criminal Law gets the articles that define it. Any other charge gets
        those in most of its cases that cite any.
        """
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
            cited = Counter(article for case in alone for article in {*map(str, case.articles)})
            usual = [article for article, count in cited.items() if 2 * count > len(alone)]
            articles[charge] = sorted(usual, key=_numerically)
        counts = Counter(charge for case in cases for charge in case.charges)
        articles = law.with_statute_articles(counts, articles)
        return cls(dict(counts), articles, {charge: dict(n) for charge, n in pairs.items()})

    @classmethod
    def from_format_1(cls, fields: Mapping[str, Any], labels: Sequence[str]) -> Self:
        """Reads the fields that format 1 stored, whose articles are integers and so lack 之一."""
        stored = {charge: [*map(str, numbers)] for charge, numbers in fields["articles"].items()}
        return cls(**{**fields, "articles": law.with_statute_articles(labels, stored)})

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


def _numerically(article: str) -> tuple[list[int], str]:
    """Returns a sort key that puts "67" before "133", and that before "133之一"."""
    return [*map(int, re.findall(r"\d+", article))], article
