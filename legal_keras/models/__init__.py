"""Functions that build the Keras models. The models take and return tensors, not text."""

import keras  # noqa: F401  # first, as `registration.py` explains

from legal_keras.models.attribute_attentive import attribute_attentive
from legal_keras.models.baselines import cnn, cnn_capsule, lstm
from legal_keras.models.compact import compact
from legal_keras.models.crf_model import CRFModel
from legal_keras.models.fact_law_attention import fact_law_attention
from legal_keras.models.hierarchical import hierarchical
from legal_keras.models.legal_try import legal_try
from legal_keras.models.sattcaps import sattcaps
from legal_keras.models.secaps import secaps

__all__ = [
    "CRFModel",
    "attribute_attentive",
    "cnn",
    "cnn_capsule",
    "compact",
    "fact_law_attention",
    "hierarchical",
    "legal_try",
    "lstm",
    "sattcaps",
    "secaps",
]
