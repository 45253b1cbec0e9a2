"""Lets `keras.saving.load_model` find our classes after a bare `import legal_keras`.

Keras knows a class once the module that defines it is imported. Importing those modules imports
Keras, which takes seconds, and `legal-keras --help` and `legal_keras.data` must not wait for that.
So they are imported at once if Keras is already there, and otherwise right after Keras is.

That moment can come while one of our own packages is half imported. For this reason each package
below imports Keras on its first line, and its modules import a class from the module that defines
it (`legal_keras.layers.crf`), not from a package (`legal_keras.layers`).
"""

import importlib
import sys

import wrapt

_MODULES = ("layers", "models", "losses", "metrics", "addons", "training.optimizers")


def register_with_keras() -> None:
    """Registers every serializable class and function, now or when Keras is imported."""
    if "keras" in sys.modules:
        _import_modules()
    else:
        wrapt.register_post_import_hook(lambda keras: _import_modules(), "keras")


def _import_modules() -> None:
    for name in _MODULES:
        importlib.import_module(f"legal_keras.{name}")
