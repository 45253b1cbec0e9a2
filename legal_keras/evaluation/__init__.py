"""Scores and reports. Nothing here imports TensorFlow."""

from legal_keras.evaluation.entities import EntityReport, Score, score_entities

__all__ = ["EntityReport", "Score", "score_entities"]
