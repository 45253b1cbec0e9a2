"""Reads a request's body, which is a file or a text, and writes a reply as JSON."""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from pydantic import BaseModel, ConfigDict, Field
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser

from legal_keras.app.guard import MAX_BYTES
from legal_keras.catalog import TaskSpec
from legal_keras.data.defendants import with_defendants
from legal_keras.data.inputs import read_upload
from legal_keras.data.records import Document
from legal_keras.errors import InputError

Reader = Callable[[], Iterator[Document | InputError]]

_EXPECTED = 'send a multipart form with one `file`, or JSON such as {"text": "..."}'


class Text(BaseModel):
    """A document that is sent as JSON."""

    model_config = ConfigDict(extra="forbid")

    text: str = Field(description="The whole text.")
    id: str | int | None = Field(None, description="Any identifier, which the answer repeats.")
    defendants: list[str] = Field(
        [], description="For charges, the defendants' names. By default they are found in the text."
    )

    def to_document(self) -> Document:
        """Returns the document, with any defendants."""
        return with_defendants(Document(self.text, id=self.id), self.defendants)


class FileOptions(BaseModel):
    """The query parameters that say how to read a file."""

    model_config = ConfigDict(extra="forbid")

    encoding: str | None = Field(
        None, description="A text file's encoding, such as gb18030. By default it is detected."
    )
    text_column: str | None = Field(
        None, description="The column of a table that holds the text. By default it is detected."
    )


class _InMemoryParser(MultiPartParser):
    spool_max_size = 2 * MAX_BYTES  # Starlette would put a file of over 1 MiB on the disk.


async def reader_of(request: Request, task: TaskSpec, options: FileOptions) -> Reader:
    """Returns a function that reads the documents of a request. It is slow, so run it as a job."""
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type == "application/json":
        document = Text.model_validate_json(await request.body()).to_document()
        return lambda: iter([document])
    if media_type != "multipart/form-data":
        raise HTTPException(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, _EXPECTED)
    try:
        parser = _InMemoryParser(request.headers, request.stream(), max_files=1, max_fields=0)
        file = (await parser.parse()).get("file")
    except MultiPartException as error:
        raise InputError(
            f"the form cannot be used; {_EXPECTED}, with any options in the URL"
        ) from error
    if not isinstance(file, UploadFile):
        raise InputError(f"the form has no `file`; {_EXPECTED}")
    data = await file.read()
    await file.close()
    return partial(
        read_upload,
        data,
        file.filename or "the file",
        max_bytes=MAX_BYTES,
        max_characters=task.max_characters,
        encoding=options.encoding,
        text_column=options.text_column,
    )


def in_app_terms(message: object) -> str:
    """Returns a reader's message, with the app's options in place of the command line's flags."""
    flags = "|".join(name.replace("_", "-") for name in FileOptions.model_fields)
    return re.sub(
        f"(?:its )?--({flags})", lambda x: f"the option {x[1].replace('-', '_')}", str(message)
    )


def json_reply(value: Any, status: int = HTTPStatus.OK) -> Response:
    """Returns a reply of JSON. A lone surrogate, which UTF-8 cannot hold, goes as its escape."""
    body = json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace")
    return Response(body, status, media_type="application/json")
