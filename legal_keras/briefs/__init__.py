"""Builds a judgment's brief from its text, with an entity model and a role model."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from numbers import Integral
from typing import Any, TypeVar, cast

from legal_keras import presets
from legal_keras.briefs.assembly import assemble
from legal_keras.briefs.decision.law_report import blank_editorial_matter, read_law_report
from legal_keras.briefs.language import check_english
from legal_keras.data.formats.headers_footers import mask_headers_footers
from legal_keras.data.records import Document, validate_document
from legal_keras.data.sentences import RoleDocument
from legal_keras.display import DisplayableBrief
from legal_keras.errors import InputError, ModelError
from legal_keras.linking import Brief
from legal_keras.saved_model.signature import as_documents
from legal_keras.tasks.entities.spec import ENTITIES
from legal_keras.tasks.roles.spec import ROLES

__all__ = ["brief"]

DEFAULT_ROLES = ROLES.default_model
DEFAULT_SUMMARY_WORDS = 300

Answer = TypeVar("Answer")

_load_preset = cache(presets.load)


def brief(
    document: Document | str,
    model: Any = ENTITIES.default_model,
    summary_words: int = DEFAULT_SUMMARY_WORDS,
    *,
    roles: Any = DEFAULT_ROLES,
) -> Brief:
    """Tells what a judgment decides, summarises it, and lists its parties and its authorities.

    Args:
        document: The judgment, in English, as a string or a `Document`. A document that already has
            entities keeps them, and `model` is not used.
        model: A tagger, a `serving.Client`, the path of a saved model, or the name of a preset. A
            preset is loaded only once. The model must predict the labels of `indian_ner`.
        summary_words: The most words that the summary may have.
        roles: The role model, given in any of the same ways. It must predict the labels of
            `indian_roles`.

    Returns:
        The brief, as a dictionary that can be written as JSON.

    Raises:
        InputError: If the document is too long or not in English, its entities are invalid, or
            `summary_words` is not a whole number above 0.
        ModelError: If a model cannot be loaded, or is for another task.
    """
    [document] = as_documents([document])
    if document.entities:
        document = validate_document(document, "the document")
    [made] = make_briefs(model, [document], summary_words, roles, tag=not document.entities)
    return cast(Brief, DisplayableBrief(made))


def make_briefs(
    tagger: Any,
    documents: Sequence[Document],
    summary_words: int = DEFAULT_SUMMARY_WORDS,
    roles: Any = DEFAULT_ROLES,
    *,
    tag: bool = True,
) -> list[Brief]:
    """Returns the documents' briefs, and calls each model once.

    The arguments are as for `brief`. Without `tag`, the documents keep their own entities.
    """
    check_summary_words(summary_words)
    for document in documents:
        check_english(document.text, "the text" if document.id is None else str(document.id))
    # Text that was copied from a PDF keeps its headers and footers, which would split entities.
    masked = [Document(mask_headers_footers(x.text), id=x.id) for x in documents]
    if tag:
        pairs = zip(documents, _predict(tagger, masked, Document, "entities"), strict=True)
        documents = [replace(document, entities=found.entities) for document, found in pairs]
    # A law report's headnotes are not the court's words, so they get no role.
    judgments = [blank_editorial_matter(x.text, read_law_report(x.text)) for x in masked]
    labelled = _predict(roles, judgments, RoleDocument, "roles")
    return [
        assemble(document, cleaned.text, found.sentences, summary_words)
        for document, cleaned, found in zip(documents, masked, labelled, strict=True)
    ]


def check_summary_words(summary_words: Any) -> None:
    """Raises an `InputError` unless the length of a summary is a whole number above 0."""
    is_whole = isinstance(summary_words, Integral) and not isinstance(summary_words, bool)
    if not is_whole or summary_words < 1:
        raise InputError(f"summary_words must be a whole number above 0, got {summary_words!r}")


def _predict(model: Any, texts: Sequence[Any], expected: type[Answer], task: str) -> list[Answer]:
    """Opens a model if it is given by name, and checks that its answers are for the task."""
    if not hasattr(model, "predict"):
        model = _load_preset(model) if model in presets.PRESETS else presets.load(model)
    answers = list(model.predict(texts))
    for answer in answers:
        if not isinstance(answer, expected):
            kind = type(answer).__name__
            raise ModelError(
                f"a brief needs a model that predicts {task}, but this one gives a {kind}"
            )
    return answers
