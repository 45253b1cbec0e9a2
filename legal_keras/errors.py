"""The errors that a user can mend. Each message is one line that names the place and the cause."""

__all__ = ["InputError", "LegalKerasError", "ModelError", "ServingError"]


class LegalKerasError(Exception):
    """The base of the package's own errors."""


class InputError(LegalKerasError, ValueError):
    """A text, a file or an annotation cannot be used."""


class ModelError(LegalKerasError, ValueError):
    """A model cannot be found, opened, saved or exported."""


class ServingError(LegalKerasError, RuntimeError):
    """A server cannot be started or reached, or it refused a request."""


def first_line(error: BaseException | str) -> str:
    """A library's error, cut to a length that fits in a message of ours."""
    lines = str(error).strip().splitlines()
    return lines[0][:300] if lines else type(error).__name__
