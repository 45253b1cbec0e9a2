"""Metrics and reports for entities and charges. This package does not import TensorFlow."""

from legal_keras.evaluation.charges import ChargeReport, score_charges
from legal_keras.evaluation.entities import EntityReport, Score, score_entities

__all__ = ["ChargeReport", "EntityReport", "Score", "score_charges", "score_entities"]
