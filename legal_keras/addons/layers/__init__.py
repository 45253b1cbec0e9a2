"""A replacement for the CRF layer of `tfa.layers`."""

from legal_keras.addons.layers.crf import CRF

__all__ = ["CRF"]
