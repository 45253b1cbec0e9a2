"""Renders entities, roles, briefs and charges as terminal text, HTML or tables."""

from legal_keras.views.brief_page import briefs_html
from legal_keras.views.charge_page import charges_html
from legal_keras.views.entity_page import entities_html
from legal_keras.views.role_page import roles_html
from legal_keras.views.tables import briefs_csv
from legal_keras.views.terminal import brief_text, charges_text, entities_text, roles_text

__all__ = [
    "brief_text",
    "briefs_csv",
    "briefs_html",
    "charges_html",
    "charges_text",
    "entities_html",
    "entities_text",
    "roles_html",
    "roles_text",
]
