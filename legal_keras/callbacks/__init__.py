"""General-purpose Keras callbacks."""

from legal_keras.callbacks.adam_to_sgd import AdamToSGD
from legal_keras.callbacks.batch_normalization import RefreshBatchNormalization

__all__ = ["AdamToSGD", "RefreshBatchNormalization"]
