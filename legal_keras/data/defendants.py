"""Reads the defendants' names as users give them: in a list, in objects, or in one cell."""

import ast
import re
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from legal_keras.data.records import Document
from legal_keras.errors import InputError

MAX_DEFENDANTS = 200  # The most that one case may have.
MAX_NAME_CHARACTERS = 100

# What parts two names. "N/A" is taken out whole, or its slash would make two names of it.
_SEPARATOR = re.compile(r"(?i)#?\bn/a\b|[、，,;；/／|｜､\t\r\n]")  # noqa: RUF001
_WRAPPING = " \u3000[]'\"“”。"
# Spaces part Chinese names, as in "某甲 某乙". They also pad a short name, as in "张 三", and
# part the words of a foreign one, so each name must start in Chinese and have two characters.
_SPACED_NAMES = re.compile(r"[\u3400-\u9fff]\S+(\s+[\u3400-\u9fff]\S+)+")
# What a cell holds in place of a name.
_NO_NAME = re.compile(r"(?i)[-—]*|无|無|不详|不詳|未知|na|<na>|nan|none|null")


@dataclass(frozen=True)
class CaseDocument(Document):
    """The facts of a case, with the names of its defendants.

    Attributes:
        defendants: The names. A model that reads them checks them, and any other ignores them.
    """

    defendants: list[str] = field(default_factory=list)


def with_defendants(document: Document, names: list[str]) -> Document:
    """Returns a `CaseDocument` with these names, or a plain `Document` if there are none."""
    parts = document.text, document.entities, document.id
    return CaseDocument(*parts, names) if names else Document(*parts)


def defendants_of(document: Document) -> list[str]:
    """Returns the names that a document carries, if any."""
    return document.defendants if isinstance(document, CaseDocument) else []


def list_defendants(value: Any) -> list[Any]:
    """Returns the defendants in a cell or under a key, each as a name or an object, unchecked.

    >>> list_defendants("某甲、某乙 某丙"), list_defendants("['某甲']"), list_defendants(None)
    (['某甲', '某乙', '某丙'], ['某甲'], [])
    """
    if isinstance(value, str):
        return _split_cell(value)
    if isinstance(value, Mapping):  # It is one defendant, or the charges of each by name.
        if any(map(_is_name_key, value)):
            return [value]
        return [{"name": name, "charges": charges} for name, charges in value.items()]
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return list(value)
    return [] if _is_missing(value) else [value]


def defendant_names(value: Any) -> list[Any]:
    """Returns the names of the defendants that `list_defendants` finds, unchecked."""
    return [name_of(defendant) for defendant in list_defendants(value)]


def name_of(defendant: Any) -> Any:
    """Returns the name of an object such as `{"name": "某甲"}`, and any other value as it is."""
    if isinstance(defendant, Mapping):
        names = (value for key, value in defendant.items() if _is_name_key(key))
        return next(names, defendant)
    return getattr(defendant, "name", defendant)


def validate_names(value: Any, place: str) -> list[str]:
    r"""Returns the distinct names in order, without blank ones or spare whitespace.

    >>> validate_names([" 某甲", "", None, {"name": "某乙"}, "某甲\n"], "case 1")
    ['某甲', '某乙']

    Raises:
        InputError: If a name is no string or is too long, or there are too many. The message
            starts with `place`.
    """
    names: dict[str, None] = {}
    for given in defendant_names(value):
        if _is_missing(given):
            continue
        if not isinstance(given, str):
            raise InputError(
                f"{place}: expected a defendant's name, as a string; got {given!r:.60}"
            )
        # A page or an export often leaves invisible characters, such as U+200B or NUL.
        kept = (x for x in given if x.isspace() or unicodedata.category(x) not in ("Cc", "Cf"))
        name = " ".join("".join(kept).split())
        if len(name) > MAX_NAME_CHARACTERS:
            raise InputError(
                f"{place}: a defendant's name may have {MAX_NAME_CHARACTERS} characters at most, "
                f"but {name[:20]!r}... has {len(name):,}"
            )
        if name:
            names[name] = None
    if len(names) > MAX_DEFENDANTS:
        raise InputError(
            f"{place}: {len(names):,} defendants is over the limit of {MAX_DEFENDANTS} for one case"
        )
    return list(names)


def _split_cell(cell: str) -> list[Any]:
    if (cell := cell.strip()).startswith(
        ("[", "{")
    ):  # A data frame writes ['a', 'b'], or ['a' 'b'] for an array.
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return list_defendants(ast.literal_eval(re.sub(r"'\s+'", "', '", cell)))
    names: list[str] = []
    for part in (x.strip(_WRAPPING) for x in _SEPARATOR.split(cell)):
        names += part.split() if _SPACED_NAMES.fullmatch(part) else [part]
    return [name for name in names if not _NO_NAME.fullmatch(name)]


def _is_name_key(key: object) -> bool:
    return str(key).strip().lower() in ("name", "姓名", "defendant", "被告人")


def _is_missing(value: object) -> bool:
    """Returns whether a value is None, or what pandas has for an empty cell."""
    return value is None or (not isinstance(value, str) and str(value) in ("nan", "<NA>"))
