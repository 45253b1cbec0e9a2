"""Tasks join text, a model and labels: they fit, predict, save, load and export."""

from legal_keras.tasks.charge_predictor import ChargePredictor
from legal_keras.tasks.entity_ensemble import EntityEnsemble
from legal_keras.tasks.entity_tagger import EntityTagger

__all__ = ["ChargePredictor", "EntityEnsemble", "EntityTagger"]
