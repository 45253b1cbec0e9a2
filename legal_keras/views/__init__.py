"""Entities and charges, to look at."""

from legal_keras.views.charge_page import charges_html
from legal_keras.views.entity_page import entities_html
from legal_keras.views.terminal import charges_text, entities_text

__all__ = ["charges_html", "charges_text", "entities_html", "entities_text"]
