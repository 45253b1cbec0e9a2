"""Refuses a `.keras` file that refers to other files, in the ways that Keras' safe mode lets pass.

Safe mode refuses Python code, and a layer whose config holds a path, such as a `StringLookup` with
a vocabulary file. But a config may still name most public functions of Keras, and have a layer call
one with any arguments. Some of those download or open files, as `keras.applications.VGG16` does.
"""

import io
import json
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py

from legal_keras.errors import ModelError

# The parts of Keras that a model is built from, such as "keras.layers.Dense" or "keras.Sequential".
_MODEL_PART = re.compile(
    r"""keras\.(
        \w+
        | (activations|constraints|dtype_policies|initializers|layers|losses|metrics|models
           |ops|optimizers|quantizers|random|regularizers)\..+
        | src\..+  # of these, Keras gives only classes such as layers and ops
    )""",
    re.VERBOSE,
)
# keras-hub registers all its public names with Keras. These ones open a path or a preset that they
# are given, even in safe mode.
_KERAS_HUB_TOOLS = {
    "KerasHubLLM",
    "PARSeqTokenizer",
    "WhisperTokenizer",
    "compute_sentence_piece_proto",
    "compute_word_piece_vocabulary",
    "upload_preset",
}


def check_self_contained(path: Path) -> None:
    """Raises a `ModelError` if loading the `.keras` file could open or download another file."""
    with zipfile.ZipFile(path) as archive:
        for name in _foreign_functions(json.loads(archive.read("config.json"))):
            raise ModelError(
                f"{path}: refused, since it calls {name!r}, which is no part of a model"
            )
        weights = io.BytesIO(archive.read("model.weights.h5"))
    with h5py.File(weights) as file:
        # Keras refuses such a link too, but only after HDF5 has followed it.
        name = file.visititems_links(lambda x, link: None if _is_stored(file, x, link) else x)
    if name is not None:
        raise ModelError(f"{path}: refused, since its weights {name!r} are stored elsewhere")


def _foreign_functions(config: Any) -> Iterator[str]:
    """Yields the functions that a model's config names, and that are not for building models."""
    match config:
        case str() if config.rpartition(">")[2] in _KERAS_HUB_TOOLS:
            yield config
        case list():
            for item in config:
                yield from _foreign_functions(item)
        case dict():
            module, kind = config.get("module"), config.get("class_name")
            name = f"{module}.{config.get('config') if kind == 'function' else kind}"
            if name.startswith("keras.") and not _MODEL_PART.fullmatch(name):
                yield name
            yield from _foreign_functions([*config.values()])


def _is_stored(file: h5py.File, name: str, link: Any) -> bool:
    """Tells whether an entry of an HDF5 file is a plain group, or an array with its own data."""
    if not isinstance(link, h5py.HardLink):
        return False
    item = file[name]
    return not (isinstance(item, h5py.Dataset) and (item.external or item.is_virtual))
