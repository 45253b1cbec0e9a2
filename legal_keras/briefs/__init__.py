"""Builds a judgment's brief from its text, by tagging its entities and then linking them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from legal_keras import presets
from legal_keras.data.formats.headers_footers import mask_headers_footers
from legal_keras.data.records import Document, validate_document
from legal_keras.errors import ModelError
from legal_keras.linking import Brief, link
from legal_keras.saved_model.signature import as_documents
from legal_keras.tasks.entities.spec import ENTITIES

__all__ = ["brief"]

_load_preset = cache(presets.load)


def brief(document: Document | str, model: Any = ENTITIES.default_model) -> Brief:
    """Extracts the court, judges, parties, statutes and precedents of a judgment.

    Args:
        document: The judgment, as a string or a `Document`. A document that already has entities is
            not tagged again.
        model: A tagger, a `serving.Client`, the path of a saved model, or the name of a preset. A
            preset is loaded only once. The model must predict the labels of `indian_ner`.

    Returns:
        The brief, as a dictionary that can be written as JSON.

    Raises:
        InputError: If the document is too long, or its entities are invalid.
        ModelError: If the model cannot be loaded, or does not tag entities.
    """
    [document] = as_documents([document])
    if document.entities:
        return link(validate_document(document, "the document"))
    if not hasattr(model, "predict"):
        model = _load_preset(model) if model in presets.PRESETS else presets.load(model)
    return make_briefs(model, [document])[0]


def make_briefs(tagger: Any, documents: Sequence[Document]) -> list[Brief]:
    """Tags the documents in one call, and returns their briefs."""
    # Text that was copied from a PDF keeps its headers and footers, which would split entities.
    cleaned = [replace(x, text=mask_headers_footers(x.text)) for x in documents]
    briefs = []
    for document, tagged in zip(documents, tagger.predict(cleaned), strict=True):
        if not isinstance(tagged, Document):
            kind = type(tagged).__name__
            raise ModelError(
                f"a brief needs a model that predicts entities, but this one gives a {kind}"
            )
        briefs.append(link(replace(document, entities=tagged.entities)))
    return briefs
