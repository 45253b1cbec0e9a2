"""General-purpose Keras layers. They run on TensorFlow, JAX and PyTorch."""

import keras  # noqa: F401  # first, as `registration.py` explains

from legal_keras.layers.attention_pooling import AttentionPooling
from legal_keras.layers.bidirectional import Bidirectional
from legal_keras.layers.capsules import CapsuleRouting, SelfAttentiveRouting
from legal_keras.layers.crf import CRF
from legal_keras.layers.idcnn import IDCNN
from legal_keras.layers.layer_fusion import LayerFusion
from legal_keras.layers.lora_dense import LoRADense
from legal_keras.layers.segment_pooling import SegmentPooling
from legal_keras.layers.tfidf_linear import TfidfLinear
from legal_keras.layers.word_dropout import WordDropout

__all__ = [
    "CRF",
    "IDCNN",
    "AttentionPooling",
    "Bidirectional",
    "CapsuleRouting",
    "LayerFusion",
    "LoRADense",
    "SegmentPooling",
    "SelfAttentiveRouting",
    "TfidfLinear",
    "WordDropout",
]
