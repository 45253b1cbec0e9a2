"""Chinese word segmentation, for models that were trained on segmented text."""

import contextlib
import functools
import io
import re
from typing import Any

from legal_keras.data.cases import HAN
from legal_keras.errors import ModelError


def segment(text: str) -> str:
    """Splits Chinese text into words with THULAC, to match the data of Le et al. (2020).

    Args:
        text: The text to segment.

    Returns:
        The text with a space between each two words.

    Raises:
        ModelError: If the optional `thulac` package is not installed.
    """
    chunks = re.findall(r"\S{1,2000}", text)  # THULAC fails on a very long line.
    return " ".join(_thulac().cut(chunk, text=True) for chunk in chunks)


def segment_if_needed(text: str) -> str:
    """Segments Chinese text unless it is already segmented, and returns other text unchanged.

    A text counts as unsegmented if its runs of Chinese characters average more than four.
    """
    runs = re.findall(f"[{HAN}]+", text)
    return segment(text) if sum(map(len, runs)) > 4 * len(runs) else text


@functools.cache
def _thulac() -> Any:
    """Loads the THULAC segmenter, once."""
    try:
        import thulac
    except ImportError as error:
        raise ModelError(
            "this model reads words with spaces between them; to have other text segmented, "
            "`pip install thulac` (the `segment` extra)"
        ) from error
    with contextlib.redirect_stdout(io.StringIO()):  # THULAC prints a message when it loads.
        return thulac.thulac(seg_only=True)
