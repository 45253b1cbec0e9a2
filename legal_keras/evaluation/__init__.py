"""Metrics and reports for entities, roles and charges. This package does not import TensorFlow."""

from legal_keras.evaluation.charges import ChargeReport, score_charges
from legal_keras.evaluation.entities import EntityReport, Score, score_entities
from legal_keras.evaluation.roles import RoleReport, score_roles

__all__ = [
    "ChargeReport",
    "EntityReport",
    "RoleReport",
    "Score",
    "score_charges",
    "score_entities",
    "score_roles",
]
