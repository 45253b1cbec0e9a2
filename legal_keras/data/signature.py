"""The Python side of the SavedModel signature, shared by local prediction and the client."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from numpy.typing import NDArray

from legal_keras.data.records import Document, Entity, check_length

SIGNATURE = "serving_default"
INPUT = "text"
ENTITY_OUTPUTS = ("starts", "ends", "labels", "texts", "scores", "count")

_BATCH_CHARACTERS = 500_000
_BATCH_TEXTS = 512

Outputs = Mapping[str, NDArray[Any]]


def tag_documents(
    texts: Iterable[str | Document], run: Callable[[list[bytes]], Outputs]
) -> list[Document]:
    """Sends `texts` through `run`, a batch at a time, and reads the entities off its outputs."""
    if isinstance(texts, str | bytes | Document):
        raise TypeError("Expected a list of texts: pass [text] to tag one.")
    documents = [_as_document(text, index) for index, text in enumerate(texts)]
    tagged = []
    for batch in batches(documents):
        # A lone surrogate has no UTF-8 form. It becomes one "?", so the offsets hold.
        outputs = run([document.text.encode(errors="replace") for document in batch])
        tagged += [_with_entities(document, outputs, row) for row, document in enumerate(batch)]
    return tagged


def batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Runs of documents that are small enough to tag at once. A long one goes alone."""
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


def _as_document(text: str | Document, index: int) -> Document:
    document = text if isinstance(text, Document) else Document(text)
    if not isinstance(document.text, str):
        raise TypeError(f"Expected text {index} to be a str, got {type(document.text).__name__}.")
    check_length(document.text, f"text {index}")
    return document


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
