"""Keeps the control characters of a user's text from reaching a terminal."""

import io
import re
from typing import Any, TextIO

# All but tabs and line breaks. A carriage return with no line feed could overwrite a line.
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f]|\r(?!\n)")


def printable(text: str) -> str:
    """Replaces control characters, so that the text cannot send commands to a terminal."""
    return _CONTROL_CHARACTERS.sub("\ufffd", re.sub(r"\r\n?", "\n", text))


def as_character_references(html: str) -> str:
    """Writes the control characters of some HTML as references, such as `&#27;`."""
    # A browser reads a carriage return as a line feed, but not a reference to one.
    return _CONTROL_CHARACTERS.sub(lambda x: "\n" if x[0] == "\r" else f"&#{ord(x[0])};", html)


class EscapingStream(io.TextIOBase):
    r"""A text stream that writes each control character as an escape, such as `\u001b`.

    That is JSON's own escape, so JSON keeps its values. Any other format shows it as text.

    Attributes:
        unescaped: The stream below, for a writer that sends colours or bytes of its own.
    """

    def __init__(self, stream: TextIO) -> None:
        self.unescaped = stream

    def write(self, text: str) -> int:
        self.unescaped.write(_CONTROL_CHARACTERS.sub(lambda x: f"\\u{ord(x[0]):04x}", text))
        return len(text)

    def flush(self) -> None:
        if not self.unescaped.closed:
            self.unescaped.flush()

    def close(self) -> None:
        """Leaves the stream below to its owner."""

    @property
    def buffer(self) -> Any:
        """The binary stream below, for a format that is not text."""
        return self.unescaped.buffer


def unescaped(stream: TextIO) -> TextIO:
    """Returns the stream below an `EscapingStream`, or any other stream itself."""
    return getattr(stream, "unescaped", stream)
