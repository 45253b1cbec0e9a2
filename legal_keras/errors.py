"""Errors that a user can fix. Each message is one line that gives the location and the cause."""

__all__ = ["InputError", "LegalKerasError", "ModelError", "ServingError"]


class LegalKerasError(Exception):
    """The base class of all the errors that this package defines."""


class InputError(LegalKerasError, ValueError):
    """Raised when a text, a file or an annotation cannot be used."""


class ModelError(LegalKerasError, ValueError):
    """Raised when a model cannot be found, loaded, saved or exported."""


class ServingError(LegalKerasError, RuntimeError):
    """Raised when a server cannot be started or reached, or when it rejects a request."""


def first_line(error: BaseException | str) -> str:
    """Returns the first line of another library's error, cut to fit in one of our messages."""
    lines = str(error).strip().splitlines()
    return lines[0][:300] if lines else type(error).__name__
