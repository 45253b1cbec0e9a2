"""Chinese word segmentation, for a model that was trained on segmented text."""

import contextlib
import functools
import io
import re
from typing import Any

from legal_keras.data.cases import HAN
from legal_keras.errors import ModelError


def segment(text: str) -> str:
    """The text with spaces between its words, as THULAC finds them, like the paper's data."""
    stretches = re.findall(r"\S{1,2000}", text)  # THULAC fails on a very long line
    return " ".join(_thulac().cut(stretch, text=True) for stretch in stretches)


def as_words(text: str) -> str:
    """The text, segmented if it is Chinese whose runs of characters are too long to be words."""
    runs = re.findall(f"[{HAN}]+", text)
    return segment(text) if sum(map(len, runs)) > 4 * len(runs) else text


@functools.cache
def _thulac() -> Any:
    try:
        import thulac
    except ImportError as error:
        raise ModelError(
            "this model reads words with spaces between them; to have other text segmented, "
            "`pip install thulac` (the `segment` extra)"
        ) from error
    with contextlib.redirect_stdout(io.StringIO()):  # it announces itself
        return thulac.thulac(seg_only=True)
