"""Tagged documents, to look at."""

from legal_keras.views.html import entities_html
from legal_keras.views.terminal import entities_text

__all__ = ["entities_html", "entities_text"]
