"""Bundled data on China's Criminal Law: its text, and each offence's articles and attributes."""

from legal_keras.data.law.bundled import unrelated_texts
from legal_keras.data.law.citations import exact_articles, with_statute_articles
from legal_keras.data.law.offence_table import (
    Attributes,
    Offence,
    are_offences,
    attributes_of_charges,
    find_offence,
    offences,
)
from legal_keras.data.law.statute import article_text, paragraphs_by_article

__all__ = [
    "Attributes",
    "Offence",
    "are_offences",
    "article_text",
    "attributes_of_charges",
    "exact_articles",
    "find_offence",
    "offences",
    "paragraphs_by_article",
    "unrelated_texts",
    "with_statute_articles",
]
