"""The CRF and the focal loss of tensorflow-addons 0.23, for Keras 3, under the same names.

Replace `import tensorflow_addons as tfa` with `from legal_keras import addons as tfa`.
"""

import keras  # noqa: F401  # first, as `registration.py` explains

from legal_keras.addons import layers, losses, text
from legal_keras.addons.layers import CRF
from legal_keras.addons.losses import SigmoidFocalCrossEntropy, sigmoid_focal_crossentropy
from legal_keras.addons.text import (
    CrfDecodeForwardRnnCell,
    CRFModelWrapper,
    crf_binary_score,
    crf_constrained_decode,
    crf_decode,
    crf_decode_backward,
    crf_decode_forward,
    crf_filtered_inputs,
    crf_forward,
    crf_log_likelihood,
    crf_log_norm,
    crf_multitag_sequence_score,
    crf_sequence_score,
    crf_unary_score,
    viterbi_decode,
)

__all__ = [
    "CRF",
    "CRFModelWrapper",
    "CrfDecodeForwardRnnCell",
    "SigmoidFocalCrossEntropy",
    "crf_binary_score",
    "crf_constrained_decode",
    "crf_decode",
    "crf_decode_backward",
    "crf_decode_forward",
    "crf_filtered_inputs",
    "crf_forward",
    "crf_log_likelihood",
    "crf_log_norm",
    "crf_multitag_sequence_score",
    "crf_sequence_score",
    "crf_unary_score",
    "layers",
    "losses",
    "sigmoid_focal_crossentropy",
    "text",
    "viterbi_decode",
]
