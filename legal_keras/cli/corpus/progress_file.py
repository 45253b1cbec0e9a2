"""The file in which a run keeps its finished work, so that the same command can go on from it."""

import fcntl
import json
import os
import sys
import zlib
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

from legal_keras.errors import InputError

_HEADER = b"Finished work of a legal-keras run. The same command goes on from it, and deletes it.\n"


class ProgressFile:
    """A mapping from keys to values, in a file that only grows and that one process holds.

    Each line after the header is `CHECKSUM KEY JSON`. A line that a kill has torn fails its
    checksum, and is passed over. Only the keys and their positions are held in memory. The file
    holds the user's texts, so no one else may read it.

    Raises:
        InputError: If another run holds the file, or if it is not a progress file.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.positions: dict[str, tuple[int, int]] = {}  # the start and the length of each value
        self._descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
        try:
            self._lock()
            self._read_positions()
        except BaseException:
            self.close()
            raise

    def get(self, key: str) -> Any:
        """Returns the last value that was put under a key, or None."""
        if key not in self.positions:
            return None
        start, length = self.positions[key]
        text = os.pread(self._descriptor, length, start).decode(errors="surrogatepass")
        try:
            return json.loads(text, object_hook=_from_json)
        except LookupError:  # It is of a class that this process does not have.
            return None

    def put(self, key: str, value: Any) -> None:
        """Saves a value, which must be one that `to_json` takes. A key has no spaces."""
        text = json.dumps(to_json(value), ensure_ascii=False)
        record = f"{key} {text}\n".encode(errors="surrogatepass")
        line = b"%08x %s" % (zlib.crc32(record), record)
        self._append(line if self._size else _HEADER + line)
        self._index(line, self._size - len(line))

    def close(self) -> None:
        """Closes the file, so that another run may open it."""
        os.close(self._descriptor)

    def _lock(self) -> None:
        try:
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # A run that has just ended may have deleted the file that was opened.
            if os.path.samestat(os.fstat(self._descriptor), self.path.stat()):
                return
        except (BlockingIOError, FileNotFoundError):
            pass
        raise InputError(f"{self.path}: another run is using it; wait, or give another --out")

    def _read_positions(self) -> None:
        with open(self._descriptor, "rb", closefd=False) as file:
            if not _HEADER.startswith(header := file.read(len(_HEADER))):
                raise InputError(f"{self.path}: a run needs this name for its progress; move it")
            self._size = len(header) if header == _HEADER else 0
            for line in file:
                if line.endswith(b"\n"):
                    self._index(line, self._size)
                    self._size += len(line)
        os.fchmod(self._descriptor, 0o600)
        os.ftruncate(self._descriptor, self._size)

    def _index(self, line: bytes, start: int) -> None:
        checksum, _, record = line.partition(b" ")
        if checksum == b"%08x" % zlib.crc32(record):
            key, _, value = record.partition(b" ")
            self.positions[key.decode()] = start + len(line) - len(value), len(value)

    def _append(self, data: bytes) -> None:
        try:
            while data:
                written = os.pwrite(self._descriptor, data, self._size)
                self._size, data = self._size + written, data[written:]
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self.path)) from error


def is_progress_file(path: str) -> bool:
    """Tells whether a file can be read, and starts as a progress file does."""
    try:
        with open(path, "rb") as file:
            return _HEADER.startswith(file.read(len(_HEADER)))
    except OSError:
        return False


def to_json(value: Any) -> Any:
    """Returns a value as JSON from which it can be rebuilt exactly. Unlike a pickle, it is no code.

    Raises:
        TypeError: If it holds more than JSON's values, tuples, dataclasses, and plain objects with
            a `to_dict`.
    """
    kind = type(value)
    if value is None or kind in (str, int, float, bool):
        return value
    if kind is list:
        return [to_json(item) for item in value]
    if kind is tuple:
        return {"tuple": [to_json(item) for item in value]}
    if kind is dict:
        return {"dict": [[to_json(key), to_json(item)] for key, item in value.items()]}
    if _is_record(kind):
        fields = [[name, to_json(item)] for name, item in vars(value).items()]
        return {"class": [kind.__module__, kind.__name__], "fields": fields}
    raise TypeError(f"a {kind.__name__} is neither JSON nor a dataclass")


def _from_json(tagged: dict[str, Any]) -> Any:
    """Undoes `to_json` for one object. It imports no module, and calls no constructor."""
    if "tuple" in tagged:
        return tuple(tagged["tuple"])
    if "dict" in tagged:
        return dict(tagged["dict"])
    module, name = tagged["class"]
    if not _is_record(kind := vars(sys.modules[module])[name]):
        raise LookupError(name)
    value = object.__new__(kind)
    vars(value).update(tagged["fields"])
    return value


def _is_record(kind: Any) -> bool:
    """Tells whether a class is for answers, and keeps all of its state in its attributes."""
    is_plain = getattr(kind, "__new__", None) is object.__new__ and isinstance(kind, type)
    return is_plain and (is_dataclass(kind) or hasattr(kind, "to_dict"))
