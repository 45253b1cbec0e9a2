"""Functional Keras models: tensors in, tensors out."""

from legal_keras.models.compact import compact
from legal_keras.models.crf_model import CRFModel
from legal_keras.models.legal_try import legal_try
from legal_keras.models.sattcaps import sattcaps

__all__ = ["CRFModel", "compact", "legal_try", "sattcaps"]
