"""What the terminal, the page and the tables say of a prediction of charges, and leave out."""

from typing import NamedTuple

from legal_keras.data import law
from legal_keras.data.cases import Charge, Defendant, Prediction, Reason, Verdict

REASONS: dict[Reason, str] = {
    "no_text": "No charge is given, because there are no facts to read.",
    "not_chinese": "No charge is given, because the text is not in Chinese.",
    "civil_or_administrative": (
        "No charge is given, because the text reads as a civil or administrative case."
    ),
    "no_offence": "No charge is given, because the model finds no offence in the text.",
    "uncertain": "No charge is likely enough to decide on.",
}
NOT_MENTIONED = "The facts do not mention this name."
NEAREST = "The nearest charges, none of which is predicted"

_VERDICTS: dict[Verdict, str] = {
    "conviction": "which is a conviction",
    "acquittal": "which is an acquittal",
    "mixed": "which convicts in part and acquits in part",
    "other": "which neither convicts nor acquits",
}


class Article(NamedTuple):
    """An article of the Criminal Law, with a title that names the charges that it defines."""

    title: str
    text: str


def reason_of(prediction: Prediction) -> Reason | None:
    """Returns why a case has no charge, or None if it has one."""
    return None if prediction.charges else prediction.reason or "uncertain"


def notices(prediction: Prediction) -> list[str]:
    """Returns a sentence on any verdict in the text, and one on why there is no charge."""
    sentences = []
    if prediction.verdict:
        sentences.append(
            f"The text already holds a verdict, {_VERDICTS[prediction.verdict]}; "
            "the prediction comes from the facts alone."
        )
    if reason := reason_of(prediction):
        sentences.append(REASONS[reason])
    return sentences


def listed_charges(prediction: Prediction) -> list[Charge]:
    """Returns the ranking with the whole decision, or nothing for a text that is no crime."""
    if _is_no_criminal_case(prediction):
        return []
    return max(prediction.ranking, prediction.charges, key=len)


def sole_defendant(prediction: Prediction) -> str | None:
    """Returns the name of a lone defendant whose charges are the case's, and need no repeating."""
    match accused(prediction):
        case [only]:
            is_same = {x.name for x in only.charges} == {x.name for x in prediction.charges}
            return only.name if is_same else None
    return None


def accused(prediction: Prediction) -> list[Defendant]:
    """Returns all the defendants, or none for a text that is no crime."""
    return [] if _is_no_criminal_case(prediction) else prediction.defendants


def listed_defendants(prediction: Prediction) -> list[Defendant]:
    """Returns the defendants whose charges are shown apart from the case's."""
    return [] if sole_defendant(prediction) else accused(prediction)


def why_undecided(defendant: Defendant) -> str:
    """Returns a sentence on why a listed defendant has no charge."""
    return REASONS["uncertain"] if defendant.ranking else NOT_MENTIONED


def statute_articles(charges: list[Charge]) -> list[Article]:
    """Returns each article of these charges once, unless it belongs to some other law."""
    names: dict[str, dict[str, None]] = {}
    for charge in charges:
        if offence := law.find_offence(charge.name):
            since = f", an offence since {offence.in_force_since}" if offence.in_force_since else ""
            for article in (x for x in charge.articles if x in offence.articles):
                names.setdefault(article, {})[f"{charge.name}{since}"] = None
    return [
        Article(f"Article {article} ({'; '.join(own)})", law.article_text(article) or "")
        for article, own in names.items()
    ]


def decided_charges(prediction: Prediction) -> list[Charge]:
    """Returns the charges of the case's decision, and then those of each listed defendant's."""
    return prediction.charges + [x for one in listed_defendants(prediction) for x in one.charges]


def _is_no_criminal_case(prediction: Prediction) -> bool:
    return reason_of(prediction) not in (None, "uncertain")
