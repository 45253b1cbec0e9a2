"""Errors that a user can fix. Each message is one line that gives the location and the cause."""

import re

__all__ = ["InputError", "LegalKerasError", "ModelError", "ServingError"]

_GRAPH_ERROR = "Graph execution error:"
_FUNCTION_TAG = re.compile(r"\{\{function_node \S+\}\} ")
_CAUSE_IN_GRAPH = re.compile(r"^(.+)\n\t \[\[", re.MULTILINE)  # the line before "[[{{node NAME}}]]"


class LegalKerasError(Exception):
    """The base class of all the errors that this package defines."""


class InputError(LegalKerasError, ValueError):
    """Raised when a text, a file or an annotation cannot be used."""


class ModelError(LegalKerasError, ValueError):
    """Raised when a model cannot be found, loaded, saved or exported."""


class ServingError(LegalKerasError, RuntimeError):
    """Raised when a server cannot be started or reached, or when it rejects a request."""


def first_line(error: BaseException | str) -> str:
    """Returns the first line of another library's error, cut to fit in one of our messages.

    TensorFlow puts a stack trace before the cause when it traces or runs a graph. That is skipped.
    """
    text = str(error).strip()
    if text.startswith(_GRAPH_ERROR):
        cause = _CAUSE_IN_GRAPH.search(text)
        text = (cause[1] if cause else text.removeprefix(_GRAPH_ERROR)).strip()
    elif text.startswith("in user code"):
        text = text.rpartition("Error: ")[2].strip()
    lines = _FUNCTION_TAG.sub("", text).splitlines()
    return lines[0][:300] if lines else type(error).__name__


def root_cause(error: BaseException) -> BaseException:
    """Returns the error that set off `error`, since Keras wraps one for each enclosing layer."""
    while isinstance(error.__context__, TypeError | ValueError):
        error = error.__context__
    return error
