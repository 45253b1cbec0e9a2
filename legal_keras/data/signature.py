"""The Python side of the SavedModel signatures, shared by local prediction and the client."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from numpy.typing import NDArray

from legal_keras.data.cases import Case, Charge, Prediction
from legal_keras.data.records import MAX_CHARACTERS, Document, Entity, check_length

SIGNATURE = "serving_default"
INPUT = "text"
ENTITY_OUTPUTS = {"starts", "ends", "labels", "texts", "scores", "count"}
CHARGE_OUTPUTS = {"charges", "articles", "scores", "count"}

_BATCH_CHARACTERS = 500_000
_BATCH_TEXTS = 512

Outputs = Mapping[str, NDArray[Any]]
Text = str | Document | Case


def as_documents(texts: Iterable[Text], limit: int = MAX_CHARACTERS) -> list[Document]:
    if isinstance(texts, str | bytes | Document | Case):
        raise TypeError("Expected a list of texts: pass [text] for one.")
    if hasattr(texts, "columns"):  # a table of pandas, Polars or Arrow, which yields no rows
        raise TypeError('Expected a list of texts, not a table: pass a column, as in df["text"].')
    if isinstance(texts, Mapping):
        raise TypeError("Expected a list of texts, not a mapping: pass its values().")
    documents = []
    for index, text in enumerate(texts):
        if isinstance(text, Case):
            text = Document(text.fact, id=text.id)
        document = text if isinstance(text, Document) else Document(text)
        if not isinstance(document.text, str):
            kind = type(document.text).__name__
            raise TypeError(f"Expected text {index} to be a str, got {kind}.")
        place = document.id if isinstance(document.id, str) else f"text {index}"
        check_length(len(document.text), place, limit)
        documents.append(document)
    return documents


def answers(
    documents: Iterable[Document], run: Callable[[list[bytes]], Outputs], top_k: int = 5
) -> list[Any]:
    """Sends documents through `run`, a batch at a time, and reads entities or charges off it."""
    if top_k < 1:
        raise ValueError(f"Expected a top_k of at least 1, got {top_k}.")
    found: list[Document | Prediction] = []
    for batch in batches(documents):
        # A lone surrogate has no UTF-8 form. It becomes one "?", so the offsets hold.
        outputs = run([document.text.encode(errors="replace") for document in batch])
        for row, document in enumerate(batch):
            if "charges" in outputs:
                found.append(_prediction(document, outputs, row, top_k))
            else:
                found.append(_with_entities(document, outputs, row))
    return found


def batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Runs of documents that are small enough to send at once. A long one goes alone."""
    batch: list[Document] = []
    characters = 0
    for document in documents:
        characters += len(document.text)
        if batch and (characters > _BATCH_CHARACTERS or len(batch) == _BATCH_TEXTS):
            yield batch
            batch, characters = [], len(document.text)
        batch.append(document)
    if batch:
        yield batch


def _with_entities(document: Document, outputs: Outputs, row: int) -> Document:
    count = outputs["count"][row]
    columns = (
        outputs[name][row, :count].tolist() for name in ("starts", "ends", "labels", "scores")
    )
    entities = [
        Entity(start, end, label.decode(), document.text[start:end], score)
        for start, end, label, score in zip(*columns, strict=True)
    ]
    return replace(document, entities=entities)


def _prediction(document: Document, outputs: Outputs, row: int, top_k: int) -> Prediction:
    count = int(outputs["count"][row])
    needed = max(count, top_k) if outputs["scores"][row].any() else 0  # no text, so no ranking
    columns = (outputs[name][row, :needed].tolist() for name in ("charges", "scores", "articles"))
    ranked = [
        Charge(name.decode(), score, [int(article) for article in articles.split(b",") if article])
        for name, score, articles in zip(*columns, strict=True)
    ]
    return Prediction(ranked[:count], ranked[:top_k], document.id)
