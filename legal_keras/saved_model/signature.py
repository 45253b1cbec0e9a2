"""The Python side of an export's signature: from a user's texts to the strings that it takes.

Local prediction and the client share this. It does not import TensorFlow.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from numpy.typing import NDArray

from legal_keras.data.batching import batch_by_size
from legal_keras.data.cases import Case
from legal_keras.data.records import MAX_CHARACTERS, Document, check_length
from legal_keras.data.sentences import RoleDocument

SIGNATURE = "serving_default"
INPUT = "text"
# Two tasks may have the same outputs. So a task's export lists its signature once more, under this
# prefix and the task's name, where a client can see it in the model's metadata.
TASK_PREFIX = "task_"

MAX_REQUEST_ROWS = 512
_MAX_REQUEST_CHARACTERS = 500_000
# A tensor may name a shape and leave its values to be repeated, so its bytes do not bound it.
MAX_INPUT_ELEMENTS = 1_000_000

Outputs = Mapping[str, NDArray[Any]]
Text = str | Document | RoleDocument | Case


def as_documents(texts: Iterable[Text], limit: int = MAX_CHARACTERS) -> list[Document]:
    """Returns the argument of a `predict` as documents, or says what is wrong with it."""
    if isinstance(texts, Text | bytes):
        raise TypeError("Expected a list of texts: pass [text] for one.")
    if hasattr(texts, "columns"):  # a table of pandas, Polars or Arrow, which yields no rows
        raise TypeError('Expected a list of texts, not a table: pass a column, as in df["text"].')
    if isinstance(texts, Mapping):
        raise TypeError("Expected a list of texts, not a mapping: pass its values().")
    documents = []
    for index, text in enumerate(texts):
        if isinstance(text, Case):
            text = Document(text.fact, id=text.id)
        elif isinstance(text, RoleDocument):
            text = Document(text.text, id=text.id)
        document = text if isinstance(text, Document) else Document(text)
        if not isinstance(document.text, str):
            kind = type(document.text).__name__
            raise TypeError(f"Expected text {index} to be a str, got {kind}.")
        place = document.id if isinstance(document.id, str) else f"text {index}"
        check_length(len(document.text), place, limit)
        documents.append(document)
    return documents


def request_batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Yields batches of documents that are small enough to send at once. A long one goes alone."""
    return batch_by_size(
        documents,
        lambda document: len(document.text),
        max_size=_MAX_REQUEST_CHARACTERS,
        max_items=MAX_REQUEST_ROWS,
    )


def encode_texts(documents: Iterable[Document]) -> list[bytes]:
    """Returns the texts in UTF-8. A lone surrogate becomes one "?", so that the offsets hold."""
    return [document.text.encode(errors="replace") for document in documents]
