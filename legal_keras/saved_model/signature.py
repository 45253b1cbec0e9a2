"""The Python side of an export's signature: from a user's texts to the strings that it takes.

Local prediction and the client share this. It does not import TensorFlow.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from numpy.typing import NDArray

from legal_keras.data.batching import batch_by_size
from legal_keras.data.cases import Case
from legal_keras.data.defendants import (
    defendant_names,
    defendants_of,
    validate_names,
    with_defendants,
)
from legal_keras.data.fields import record_defendants, record_id, record_text
from legal_keras.data.files import lower_keys
from legal_keras.data.records import MAX_CHARACTERS, Document, check_length
from legal_keras.data.sentences import RoleDocument
from legal_keras.errors import InputError

SIGNATURE = "serving_default"
INPUT = "text"
# The name of a second input, and of the signature that has it. It holds one string for each text:
# the defendants' names with line feeds between them, or "" to have them found in the text.
DEFENDANTS = "defendants"
# Two tasks may have the same outputs. So a task's export lists its signature once more, under this
# prefix and the task's name, where a client can see it in the model's metadata.
TASK_PREFIX = "task_"

MAX_REQUEST_ROWS = 512
_MAX_REQUEST_CHARACTERS = 500_000
# A tensor may name a shape and leave its values to be repeated, so its bytes do not bound it.
MAX_INPUT_ELEMENTS = 1_000_000

Outputs = Mapping[str, NDArray[Any]]
Text = str | Document | RoleDocument | Case | Mapping[str, Any]
# For each text, a list of names, a string with several such as "某甲、某乙", or None.
NamesByText = Iterable[Iterable[str] | None]


def as_documents(texts: Iterable[Text], limit: int = MAX_CHARACTERS) -> list[Document]:
    """Returns the argument of a `predict` as documents, or says what is wrong with it."""
    if isinstance(texts, str | bytes | Document | RoleDocument | Case):
        raise TypeError("Expected a list of texts: pass [text] for one.")
    if hasattr(texts, "columns"):  # a table of pandas, Polars or Arrow, which yields no rows
        raise TypeError(
            'Expected a list of texts, not a table: pass a column, as in df["text"], '
            'or its rows, as in df.to_dict("records").'
        )
    if isinstance(texts, Mapping):
        raise TypeError(
            "Expected a list of texts, not a mapping: pass its values(), or [row] for one row."
        )
    documents = []
    for index, text in enumerate(texts):
        document = _as_document(text, f"text {index}")
        if not isinstance(document.text, str):
            kind = type(document.text).__name__
            raise TypeError(f"Expected text {index} to be a str, got {kind}.")
        check_length(len(document.text), _place(document, index), limit)
        documents.append(document)
    return documents


def _as_document(text: Text, place: str) -> Document:
    if isinstance(text, Case):
        names = [*defendant_names(text.defendants), *text.charges_by_defendant]
        return with_defendants(Document(text.fact, id=text.id), names)
    if isinstance(text, RoleDocument):
        return Document(text.text, id=text.id)
    if isinstance(text, Mapping):
        record = lower_keys({str(key): value for key, value in text.items()})
        document = Document(record_text(record, place, advice=""), id=record_id(record))
        return with_defendants(document, defendant_names(record_defendants(record)))
    return text if isinstance(text, Document) else Document(text)


def _place(document: Document, index: int) -> str:
    return f"text {index}" if document.id is None else str(document.id)


def name_defendants(documents: Sequence[Document], given: NamesByText | None) -> list[Document]:
    """Returns the documents with checked names: those `given` for each, or else its own."""
    advice = 'as in defendants=[["某甲", "某乙"], None] for two texts'
    if isinstance(given, str | Mapping) or not isinstance(given, Iterable | None):
        raise TypeError(f"Expected a list of names for each text, {advice}; got {given!r:.60}.")
    rows = [None] * len(documents) if given is None else list(given)
    if len(rows) != len(documents):
        raise InputError(
            f"expected a list of names for each text, {advice}; "
            f"got {len(rows):,} for {len(documents):,}"
        )
    named = []
    for index, (document, row) in enumerate(zip(documents, rows, strict=True)):
        names = defendants_of(document) if row is None else row
        named.append(with_defendants(document, validate_names(names, _place(document, index))))
    return named


def request_batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Yields batches of documents that are small enough to send at once. A long one goes alone."""
    return batch_by_size(
        documents,
        lambda document: len(document.text),
        max_size=_MAX_REQUEST_CHARACTERS,
        max_items=MAX_REQUEST_ROWS,
    )


def broken_limit(message: str) -> str | None:
    """Returns the limit that a graph found broken, given the message of TensorFlow's error."""
    found = re.search(r"assertion failed: \[(.+?)\]", message)
    return found[1] if found else None


def encode_texts(documents: Iterable[Document]) -> list[bytes]:
    """Returns the texts in UTF-8. A lone surrogate becomes one "?", so that the offsets hold."""
    return [document.text.encode(errors="replace") for document in documents]


def encode_inputs(documents: Sequence[Document]) -> dict[str, list[bytes]]:
    """Returns a request's inputs by name: the texts and, if any has some, their defendants."""
    names = ["\n".join(defendants_of(x)).encode(errors="replace") for x in documents]
    return {INPUT: encode_texts(documents)} | ({DEFENDANTS: names} if any(names) else {})
