"""Rule-based entity linking, which turns a judgment's tagged entities into a structured brief.

This package does not import TensorFlow.
"""

from legal_keras.data.records import Document
from legal_keras.linking.heading import Heading
from legal_keras.linking.heading.case_numbers import find_case_numbers
from legal_keras.linking.heading.courts import find_court
from legal_keras.linking.heading.decision_date import find_decision_date
from legal_keras.linking.heading.own_citations import find_own_citations
from legal_keras.linking.heading.title import make_title
from legal_keras.linking.items import Brief, Item, Precedent, Statute
from legal_keras.linking.normalized_text import NormalizedText
from legal_keras.linking.people import find_people
from legal_keras.linking.precedents.cases import find_precedents
from legal_keras.linking.statutes.pairing import pair_provisions_with_statutes

__all__ = ["Brief", "Item", "Precedent", "Statute", "link"]


def link(document: Document) -> Brief:
    """Builds the brief of a judgment whose entities are already tagged.

    It groups the mentions of each person, statute and cited case, and pairs each provision with
    its statute. It uses rules only, and runs no model.

    Args:
        document: The judgment, with entities that have the labels of the `indian_ner` preset.

    Returns:
        The brief, as a dictionary that can be written as JSON.
    """
    judgment = NormalizedText(document)
    heading = Heading(judgment)
    people = find_people(judgment, heading)
    own_citations = find_own_citations(judgment, heading)
    court = find_court(judgment, heading, own_citations)
    case_numbers = find_case_numbers(judgment, heading, court)
    date = find_decision_date(judgment, heading, case_numbers)
    year = int(date.name[:4]) if date else None
    statutes, unpaired = pair_provisions_with_statutes(judgment, year)
    return {
        "id": document.id,
        "text": document.text,
        "title": make_title(judgment, heading, people["PETITIONER"], people["RESPONDENT"]),
        "citations": judgment.to_items(own_citations.values()),
        "date": judgment.to_item(date) if date else None,
        "outcome": None,
        "issues": [],
        "holding": [],
        "summary": [],
        "sentences": [],
        "court": judgment.to_item(court) if court else None,
        "case_numbers": judgment.to_items(case_numbers),
        "judges": judgment.to_items(people["JUDGE"]),
        "petitioners": judgment.to_items(people["PETITIONER"]),
        "respondents": judgment.to_items(people["RESPONDENT"]),
        "lawyers": judgment.to_items(people["LAWYER"]),
        "witnesses": judgment.to_items(people["WITNESS"]),
        "statutes": statutes,
        "unpaired_provisions": unpaired,
        "precedents": find_precedents(judgment, heading, own_citations),
    }
