"""What the commands share: results go to standard output, and all else to standard error."""

import gc
import io
import logging
import os
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TextIO, cast

from legal_keras import presets
from legal_keras.data.files import PathLike
from legal_keras.views.escaping import EscapingStream

# A lone surrogate, which JSON may hold and UTF-8 cannot, goes out as its JSON escape.
ENCODING: dict[str, Any] = {"encoding": "utf-8", "errors": "backslashreplace"}
# Keras imports these if it can, for its plots and its adapters, which no command uses.
_OPTIONAL_FOR_KERAS = ("IPython", "matplotlib", "pandas", "sklearn")


def say(message: str) -> None:
    """Prints one line on standard error, with any control characters escaped."""
    print("".join(c if c.isprintable() else ascii(c)[1:-1] for c in message), file=sys.stderr)


@contextmanager
def report_to_stderr() -> Iterator[None]:
    """Shows the package's progress and warnings, a line each."""
    logger = logging.getLogger("legal_keras")
    handler = logging.StreamHandler(EscapingStream(sys.stderr))
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
            yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        logger.propagate = True


def start_tensorflow() -> None:
    """Imports TensorFlow without the lines that it prints first, which no setting turns off."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    stderr = os.dup(2)
    try:
        with open(os.devnull, "w") as nowhere, _without_garbage_collection():
            os.dup2(nowhere.fileno(), 2)
            with _hiding(_OPTIONAL_FOR_KERAS):
                import tensorflow as tf

            tf.config.list_logical_devices()  # the search for GPUs has lines of its own
            tf.get_logger().setLevel(logging.ERROR)  # AutoGraph warns at length on a full disk
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)


@contextmanager
def _hiding(packages: Iterable[str]) -> Iterator[None]:
    """Makes packages look uninstalled within the block, which saves the time to import them."""
    hidden: dict[str, Any] = dict.fromkeys(x for x in packages if x not in sys.modules)
    sys.modules.update(hidden)  # Python refuses to import a name whose entry is None.
    try:
        yield
    finally:
        for name in hidden:
            del sys.modules[name]


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Keeps the garbage collector off what TensorFlow's import creates, now and at the exit.

    Those objects live as long as the process, and searching them would take over a second.
    """
    if "tensorflow" in sys.modules or not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def load_model(name: PathLike) -> Any:
    """Opens a preset or a saved folder. A damaged one is reported before TensorFlow starts."""
    presets.task_of(folder := presets.locate(name))
    start_tensorflow()
    return presets.load(folder)


@contextmanager
def results() -> Iterator[TextIO]:
    """Yields standard output, in UTF-8 and with any control characters escaped."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(**ENCODING)
    yield cast(TextIO, EscapingStream(sys.stdout))
