"""Finds a pretrained backbone's files: in a folder, in a local copy, or on the Hugging Face hub."""

import json
import logging
import os
import shutil
import textwrap
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file

from legal_keras.backbones.families import FAMILIES
from legal_keras.errors import ModelError, first_line

logger = logging.getLogger(__name__)

LOCAL_COPIES = "LEGAL_KERAS_BACKBONES"
WEIGHTS = "model.safetensors"
FILES = ["config.json", WEIGHTS, "tokenizer.json", "tokenizer_config.json", "vocab.txt"]

# keras-nlp supports no other values of these settings.
_SUPPORTED_SETTINGS = {"hidden_act": "gelu", "position_embedding_type": "absolute"}


def backbone_folder(name: str) -> Path:
    """Returns a backbone's folder after checking its files, and downloads it if necessary."""
    copies = os.environ.get(LOCAL_COPIES)
    local_copies = [Path(copies, Path(name).name)] if copies else []
    folder = next(filter(Path.is_dir, [Path(name), *local_copies]), None) or _download(name)
    if folder in local_copies:
        logger.info("Reading the backbone %s from %s", name, folder)
    if missing := _missing_file(folder):
        raise ModelError(
            f"{name}: this backbone has no {missing}; write it and its tokenizer to a folder "
            "with the `save_pretrained` of transformers, and use that"
        )
    try:
        config = json.loads((folder / "config.json").read_bytes())
        family = config["model_type"]
    except (ValueError, LookupError, TypeError) as error:
        raise ModelError(f"{name}: its config.json gives no model_type") from error
    if str(family) not in FAMILIES:
        known = ", ".join(FAMILIES)
        raise ModelError(f"{name}: a model of the type {family}; a backbone is one of {known}")
    for setting, supported in _SUPPORTED_SETTINGS.items():
        if not str(value := config.get(setting, supported)).startswith(supported):
            raise ModelError(f"{name}: its {setting} is {value}, and only {supported} is supported")
    return folder.resolve()


def prepare_for_keras_nlp(folder: Path, scratch: Path) -> Path:
    """Returns a folder that keras-nlp can load: `folder` itself, or an adjusted copy in `scratch`.

    keras-nlp needs the family's name as a prefix of each weight's name, the pooler's weights, and
    any changes from the family's `adjust_weights`.
    """
    config = json.loads((folder / "config.json").read_bytes())
    family, width = FAMILIES[config["model_type"]], config["hidden_size"]
    with safe_open(folder / WEIGHTS, "np") as file:
        prefix, in_file = f"{family.name}.", file.keys()
        stored_as = {prefix + name.removeprefix(prefix): name for name in in_file}
        changes = family.adjust_weights(lambda name: file.get_tensor(stored_as[name]))
        if family.pooler and f"{family.pooler}.weight" not in stored_as:
            zeros = np.zeros((width, width), np.float32)
            changes |= {f"{family.pooler}.weight": zeros, f"{family.pooler}.bias": zeros[0]}
        if not changes and any(name.startswith(prefix) for name in in_file):
            return folder
        weights = {name: file.get_tensor(stored) for name, stored in stored_as.items()}
    save_file(weights | changes, scratch / WEIGHTS)
    shutil.copy(folder / "config.json", scratch)
    return scratch


def _missing_file(folder: Path) -> str | None:
    """Returns the name of the first required file that `folder` lacks, or None."""
    for alternatives in (["config.json"], [WEIGHTS], ["tokenizer.json", "vocab.txt"]):
        if not any((folder / file).is_file() for file in alternatives):
            return " or ".join(alternatives)
    return None


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download, try_to_load_from_cache
    from huggingface_hub.errors import HFValidationError

    try:
        # A copy in the cache is kept, even if the hub has a newer one: heads were trained on it.
        weights = try_to_load_from_cache(name, WEIGHTS)
        if isinstance(weights, str) and not _missing_file(Path(weights).parent):
            return Path(weights).parent
        return Path(snapshot_download(name, allow_patterns=FILES))
    except Exception as error:  # the hub's client also raises its HTTP library's errors
        reason = textwrap.shorten(first_line(error), 120, placeholder="...")
        problem = (
            "there is no such folder"
            if isinstance(error, HFValidationError)  # not a name that the hub could have
            else f"it is no folder here and could not be downloaded ({reason})"
        )
        raise ModelError(
            f"the backbone {name} is needed, but {problem}. Put a copy in DIR/{Path(name).name} "
            f"and set {LOCAL_COPIES}=DIR"
        ) from error
