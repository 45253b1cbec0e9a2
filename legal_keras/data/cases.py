"""The records for charge prediction: cases, predicted charges and explanations."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from itertools import chain
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from legal_keras.data.articles import parse_articles
from legal_keras.data.defendants import defendant_names, validate_names
from legal_keras.data.records import check_length
from legal_keras.display import Displayable
from legal_keras.errors import InputError

MAX_FACT_CHARACTERS = 200_000
DEFAULT_TOP_K = 5  # The default number of charges in a ranking.
HAN = "\u3400-\u9fff"  # The range of Chinese characters, for use in a regex character class.

# Why a text gets no charge.
Reason = Literal["no_text", "not_chinese", "civil_or_administrative", "no_offence", "uncertain"]
# What the verdict in a text says. "mixed" convicts of some charges and acquits of others, and
# "other" is any ruling that does neither, such as one that dismisses an appeal.
Verdict = Literal["conviction", "acquittal", "mixed", "other"]


@dataclass(frozen=True)
class Case:
    """The facts of a criminal case and its charges, or any other text and its labels.

    Attributes:
        fact: The description of the facts, which is the text to classify.
        charges: The names of the true charges.
        articles: The relevant articles of the law, such as "264" or "133之一", if they are known.
            A model also reads 264, "133-1" and "第一百三十三条之一".
        defendants: The defendants' names. A prediction has an answer for each, and training keeps
            them out of the vocabulary.
        id: An optional identifier.
        charges_by_defendant: Each defendant's own charges, by name, if they are known. They
            count among the case's `charges` and `defendants` without being repeated there.
    """

    fact: str
    charges: list[str]
    articles: list[str] = field(default_factory=list)
    defendants: list[str] = field(default_factory=list)
    id: str | int | None = None
    charges_by_defendant: dict[str, list[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Charge:
    """A predicted charge.

    Attributes:
        name: The charge's name.
        score: The probability that it is one of the case's charges.
        articles: The articles of the law that define it, such as "264" or "133之一".
        current_name: The offence's name in today's law, if it has been renamed.
    """

    name: str
    score: float
    articles: list[str] = field(default_factory=list)
    current_name: str | None = None


@dataclass(frozen=True)
class Defendant:
    """A model's prediction for one defendant of a case.

    Attributes:
        name: The name, as it was given or as it stands in the facts.
        charges: The charges that the model decides on for this defendant.
        ranking: This defendant's most likely charges, with the most likely first.
    """

    name: str
    charges: list[Charge]
    ranking: list[Charge]


@dataclass(frozen=True)
class Prediction(Displayable):
    """A model's prediction for one case.

    Attributes:
        charges: The charges that the model decides on. There may be one, several or none.
        ranking: The few most likely charges, with the most likely first.
        id: The id of the input, if it had one.
        defendants: The prediction for each defendant who was named, or else found in the facts.
        reason: Why there is no charge, or None if there is one.
        verdict: What the text's own verdict says, or None if it holds none. The model does not
            read the verdict or the court's reasons for it.
    """

    charges: list[Charge]
    ranking: list[Charge]
    id: str | int | None = None
    defendants: list[Defendant] = field(default_factory=list)
    reason: Reason | None = None
    verdict: Verdict | None = None

    def to_dict(self) -> dict[str, Any]:
        """Returns the prediction as a dictionary that can be written as JSON."""
        return {"id": self.id} | asdict(self)


@dataclass(frozen=True, eq=False)
class Explanation:
    """The evidence that a model used for the top charge of its ranking.

    The `characters` axis of each array has one position for each character of `text`.

    Attributes:
        text: The facts of the case.
        routed: How much of each character's token was routed to each capsule, with the shape
            `(capsules, characters)`.
        support: How much each capsule added to this charge's logit, relative to the mean over all
            charges, with the shape `(capsules,)`.
        weights: How much each character added through its n-grams, with the shape `(characters,)`.
            It is None if the model has no n-gram classifier.
        ngrams: The n-grams that added the most, each with its contribution.
    """

    text: str
    routed: NDArray[np.float32]
    support: NDArray[np.float32]
    weights: NDArray[np.float32] | None = None
    ngrams: list[tuple[str, float]] = field(default_factory=list)


def normalize_charge_name(given: str) -> str:
    """Spells a Chinese charge as CAIL2018's list does, with no brackets and no final 罪 ("crime").

    >>> [normalize_charge_name(name) for name in ("[走私、贩卖]毒品罪", "无罪", "theft [petty]")]
    ['走私、贩卖毒品', '无罪', 'theft [petty]']
    """
    name = given.strip()
    if re.search(f"[{HAN}]", name):
        name = re.sub(r"[\[\]\s]|[.。]$", "", name)
        # The suffix stays in a two-character name such as 无罪, and in the word 犯罪.
        name = re.sub(r"(?<=..)(?<!犯)罪$", "", name)
    return name


def validate_case(case: Case, place: str) -> Case:
    """Validates a case, and returns it in its standard form. Errors start with `place`.

    That has no duplicates, its articles are spelled as "133之一" is, and its `charges` and
    `defendants` include those of `charges_by_defendant`.
    """
    if not isinstance(case, Case) or isinstance(case.charges, str):
        raise TypeError(f"Expected {place} to be a Case, with a list of charges; got {case!r:.60}.")
    check_length(len(case.fact), place, MAX_FACT_CHARACTERS)
    by_defendant = _validate_charges_by_defendant(case.charges_by_defendant, place)
    if not (charges := [*dict.fromkeys(chain(case.charges, *by_defendant.values()))]):
        raise InputError(f"{place}: the case has no charge")
    return replace(
        case,
        charges=charges,
        articles=_validate_articles(case.articles, place),
        defendants=validate_names([*defendant_names(case.defendants), *by_defendant], place),
        charges_by_defendant=by_defendant,
    )


def _validate_charges_by_defendant(given: object, place: str) -> dict[str, list[str]]:
    if not isinstance(given, Mapping) or not all(
        isinstance(charges, list | tuple) and all(isinstance(x, str) for x in charges)
        for charges in given.values()
    ):
        raise TypeError(
            f"Expected the charges_by_defendant of {place} to map each name to a list of charges; "
            f"got {given!r:.60}."
        )
    by_defendant: dict[str, list[str]] = {}
    for key, charges in given.items():
        if not (names := validate_names([key], place)):
            raise InputError(f"{place}: a defendant has charges but no name")
        if not charges:
            raise InputError(f"{place}: the defendant {key} has no charge; list them in defendants")
        by_defendant[names[0]] = [*dict.fromkeys([*by_defendant.get(names[0], ()), *charges])]
    return by_defendant


def _validate_articles(given: Any, place: str) -> list[str]:
    articles = []
    for citation in map(str, [given] if isinstance(given, str | int) else given):
        # Another law's citation, such as "18 U.S.C. 1343", keeps its own spelling.
        is_foreign = re.search("[A-Za-z]", citation)
        if not (found := [citation.strip()] if is_foreign else parse_articles(citation)):
            raise InputError(f"{place}: found no article's number in {citation[:40]!r}")
        articles += found
    return list(dict.fromkeys(articles))


def validate_cases(cases: Iterable[Case]) -> list[Case]:
    """Validates each case with `validate_case`, and raises `InputError` if there are none."""
    if result := [validate_case(case, f"case {index}") for index, case in enumerate(cases)]:
        return result
    raise InputError("there are no cases")


def charges_of(cases: Iterable[Case]) -> list[str]:
    """Returns the distinct charges of the cases, sorted."""
    return sorted({charge for case in cases for charge in case.charges})
