"""Keras layers that know no law. They run on TensorFlow and JAX."""

from legal_keras.layers.crf import CRF
from legal_keras.layers.idcnn import IDCNN
from legal_keras.layers.word_dropout import WordDropout

__all__ = ["CRF", "IDCNN", "WordDropout"]
