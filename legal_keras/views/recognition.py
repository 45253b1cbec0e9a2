"""Tells the output of an earlier run from a user's own file, by how the writers start each."""

import re
import zipfile
import zlib
from contextlib import suppress

from legal_keras.data.files import open_input
from legal_keras.errors import InputError

GENERATOR = "legal-keras"  # Pages and workbooks name this as the program that made them.

_READ_ERRORS = (OSError, InputError, zipfile.BadZipFile, zlib.error, KeyError, RuntimeError)
_HEAD_BYTES = 1024
_JSON_BYTES = 2**24  # The first object's text comes before the keys that tell.
_START = re.compile(
    rf"""
    ==>[ ].*[ ]<==\n                                                # the text format
    | \ufeff?id,(?:start,end,label,text,score|part,name,statute|rank,charge,score)  # CSV
    | <!DOCTYPE[ ]html>(?s:.*)<meta[ ]name="generator"[ ]content="{GENERATOR}">
    """,
    re.VERBOSE,
)
_JSON_START = re.compile(r'(?:\[\n)?\{"id": ')
# A quotation mark in a text is escaped, so these match only keys. Labelled data has no scores.
_ANSWER_KEY = re.compile(
    rb', "score": \d|, "charges": \[\], "ranking": \[|, "unpaired_provisions": \['
)
_SPANS_KEY = re.compile(rb', "(?:entities|sentences)": \[(.)')


def holds_results(file: str) -> bool:
    """Returns whether a regular file can be read, and looks like the output of a command."""
    with (
        suppress(*_READ_ERRORS),
        open_input(file) as (_, content),
    ):
        head = content.read(_HEAD_BYTES)
        if head.startswith(b"PK"):
            with zipfile.ZipFile(content) as workbook, workbook.open("docProps/core.xml") as part:
                return f">{GENERATOR}<".encode() in part.read(_HEAD_BYTES)
        text = head.decode(errors="replace")
        if _JSON_START.match(text):
            head += content.read(_JSON_BYTES)
            has_only_empty_lists = set(_SPANS_KEY.findall(head)) == {b"]"}
            return has_only_empty_lists or bool(_ANSWER_KEY.search(head))
        return bool(_START.match(text))
    return False
