"""Imports tensorflow-text on use, since it has no wheel for Windows."""

from types import ModuleType

from legal_keras.errors import ModelError


def import_tensorflow_text(needed_by: str) -> ModuleType:
    """Returns the package, whose import registers its kernels.

    Raises:
        ModelError: If it is not installed. The message starts with `needed_by`.
    """
    try:
        import tensorflow_text
    except ImportError as error:
        raise ModelError(
            f"{needed_by} needs tensorflow-text: `pip install tensorflow-text`, or use WSL on "
            "Windows, for which it has no wheel"
        ) from error
    module: ModuleType = tensorflow_text
    return module
