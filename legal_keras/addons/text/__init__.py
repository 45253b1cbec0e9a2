"""A replacement for the CRF functions and classes of `tfa.text`."""

from legal_keras.addons.text import crf, crf_wrapper
from legal_keras.addons.text.crf import (
    CrfDecodeForwardRnnCell,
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
from legal_keras.addons.text.crf_wrapper import CRFModelWrapper

__all__ = [
    "CRFModelWrapper",
    "CrfDecodeForwardRnnCell",
    "crf",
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
    "crf_wrapper",
    "viterbi_decode",
]
