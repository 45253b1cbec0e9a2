"""Criminal cases, the charges that are predicted for them, and the reasons."""

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from legal_keras.data.records import check_length
from legal_keras.errors import InputError

MAX_FACT_CHARACTERS = 200_000
DEFAULT_TOP_K = 5  # the length of a ranking
HAN = "\u3400-\u9fff"  # for a character class


@dataclass(frozen=True)
class Case:
    """The facts of a case and its charges; or any text and its labels.

    `defendants` are names to keep out of a model's vocabulary.
    """

    fact: str
    charges: list[str]
    articles: list[int] = field(default_factory=list)
    defendants: list[str] = field(default_factory=list)
    id: str | int | None = None


@dataclass(frozen=True)
class Charge:
    """A charge, the probability that it is among a case's, and its articles of the law."""

    name: str
    score: float
    articles: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class Prediction:
    """`charges` is the decision: one charge, several, or none. `ranking` is the likeliest few."""

    charges: list[Charge]
    ranking: list[Charge]
    id: str | int | None = None

    def to_dict(self) -> dict[str, Any]:
        return {"id": self.id} | asdict(self)


@dataclass(frozen=True, eq=False)
class Explanation:
    """What a model relied on for the first charge of its ranking. Arrays index `text`.

    Attributes:
        text: The facts.
        routed: `(capsules, characters)`, how much of each character's token reached each capsule.
        support: `(capsules,)`, what each capsule added to the charge's logit, above the mean's.
        weights: `(characters,)`, what each added through its n-grams; None without that path.
        ngrams: The n-grams that added most, each with its amount.
    """

    text: str
    routed: NDArray[np.float32]
    support: NDArray[np.float32]
    weights: NDArray[np.float32] | None = None
    ngrams: list[tuple[str, float]] = field(default_factory=list)


def charge_name(given: str) -> str:
    """A Chinese charge as CAIL2018's list spells it, with no brackets and no final 罪.

    >>> [charge_name(name) for name in ("[走私、贩卖]毒品罪", "无罪", "theft [petty]")]
    ['走私、贩卖毒品', '无罪', 'theft [petty]']
    """
    name = given.strip()
    if re.search(f"[{HAN}]", name):
        name = re.sub(r"(?<=..)(?<!犯)罪$", "", re.sub(r"[\[\]\s]|[.。]$", "", name))
    return name


def checked_case(case: Case, place: str) -> Case:
    if not isinstance(case, Case) or isinstance(case.charges, str):
        raise TypeError(f"Expected {place} to be a Case, with a list of charges; got {case!r:.60}.")
    check_length(len(case.fact), place, MAX_FACT_CHARACTERS)
    if not case.charges:
        raise InputError(f"{place}: the case has no charge")
    return replace(case, charges=list(dict.fromkeys(case.charges)))


def checked_cases(cases: Iterable[Case]) -> list[Case]:
    if result := [checked_case(case, f"case {index}") for index, case in enumerate(cases)]:
        return result
    raise InputError("there are no cases")


def charges_of(cases: Iterable[Case]) -> list[str]:
    return sorted({charge for case in cases for charge in case.charges})
