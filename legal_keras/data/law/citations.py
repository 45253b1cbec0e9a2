"""Corrects the articles that cases cite, which often leave out 之一 and add sentencing rules."""

from collections.abc import Iterable, Mapping, Sequence

from legal_keras.data.law.offence_table import find_offence

_PART_ONE = {str(number) for number in range(1, 102)}  # General rules, which define no offence.


def with_statute_articles(
    labels: Iterable[str], cited: Mapping[str, Sequence[str]]
) -> dict[str, list[str]]:
    """Returns `cited`, with the statute's articles for each label that is one of its offences.

    Another legal system may have offences of the same names. So unless most such labels cite the
    statute's numbers, those that cite other numbers keep them, and those that cite none get none.

    >>> with_statute_articles(["危险驾驶"], {"危险驾驶": ["67", "133"]})
    {'危险驾驶': ['133之一']}
    >>> with_statute_articles(["侵占"], {"侵占": ["335"]})  # as in Taiwan
    {'侵占': ['335']}
    """
    statute = {x: offence.articles for x in labels if (offence := find_offence(x))}
    agrees = {
        label: not numbers.isdisjoint(map(_number, articles))
        for label, articles in statute.items()
        if articles and (numbers := set(map(_number, cited.get(label, ()))) - _PART_ONE)
    }
    is_this_law = not agrees or 2 * sum(agrees.values()) > len(agrees)
    corrected = {x: articles for x, articles in statute.items() if is_this_law or agrees.get(x)}
    return {label: list(articles) for label, articles in {**cited, **corrected}.items()}


def exact_articles(cited: Iterable[str], charges: Iterable[str]) -> list[str]:
    """Returns the articles that a case cites, with any 之一 that its charges imply.

    >>> exact_articles(["133", "67"], ["危险驾驶"])
    ['133之一', '67']
    """
    implied = [x for name in charges if (offence := find_offence(name)) for x in offence.articles]
    exact = (y for x in cited for y in [a for a in implied if _number(a) == x] or [x])
    return list(dict.fromkeys(exact))


def _number(article: str) -> str:
    """Returns an article without any 之一."""
    return article.partition("之")[0]
