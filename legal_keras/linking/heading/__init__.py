"""Reads what identifies a judgment from its heading and its closing lines."""

from legal_keras.linking.heading.layout import PROSE, VERSUS, Heading

__all__ = ["PROSE", "VERSUS", "Heading"]
