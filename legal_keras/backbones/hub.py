"""Finds a pretrained backbone's files: in a folder, in a local copy, or on the Hugging Face hub."""

import hashlib
import json
import logging
import os
import re
import shutil
import textwrap
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file

from legal_keras.backbones.families import FAMILIES
from legal_keras.errors import ModelError, first_line
from legal_keras.saving.access import allowed, is_allowed_path, refusal

logger = logging.getLogger(__name__)

LOCAL_COPIES = "LEGAL_KERAS_BACKBONES"
WEIGHTS = "model.safetensors"
FILES = ["config.json", WEIGHTS, "tokenizer.json", "tokenizer_config.json", "vocab.txt"]

# The presets' backbones, at the commits that they were trained on. Any saved folder may download
# these. Another commit of theirs is not trusted, since anyone can make one with a pull request.
PINNED_REVISIONS = {
    "albert/albert-base-v2": "8e2f239c5f8a2c0f253781ca60135db913e5c80c",
    "FacebookAI/roberta-base": "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
}

# keras-nlp supports no other values of these settings.
_SUPPORTED_SETTINGS = {"hidden_act": "gelu", "position_embedding_type": "absolute"}


class BackboneSource(NamedTuple):
    """Where a backbone comes from, and where its files are now."""

    name: str  # on the hub, or the absolute path of a folder
    revision: str | None  # the hash of its commit on the hub, if that is known
    folder: Path


def find_backbone(name: str) -> BackboneSource:
    """Finds a backbone that the user names, and downloads it if necessary."""
    if Path(name).is_dir():
        return BackboneSource(str(Path(name).resolve()), None, Path(name))
    revision = PINNED_REVISIONS.get(name)
    if copy := _local_copy(name):
        return BackboneSource(name, revision, copy)
    snapshot = _cached(name, revision) or _download(name, revision)
    return BackboneSource(name, snapshot.name, snapshot)


def find_saved_backbone(
    name: str, revision: str | None, weights: str, saved_folder: Path
) -> BackboneSource:
    """Finds a backbone that a saved folder names, and which the user may know nothing of.

    A local copy, or one in the hub's cache, is the user's own. Any other folder, and any download
    but that of a pinned revision, must be allowed.

    Args:
        name: Its name on the hub, or the absolute path of its folder.
        revision: Its commit on the hub, if the saved folder records one.
        weights: The SHA-256 of its weights.
        saved_folder: The folder that names it.
    """
    if revision is not None and not re.fullmatch("[0-9a-f]{40}", revision):
        raise ValueError(f"The revision {revision!r} is not the hash of a commit.")
    revision = revision or PINNED_REVISIONS.get(name)
    is_path = not _is_hub_name(name)
    if is_path and is_allowed_path(name):
        return find_backbone(name)
    if copy := _local_copy(name):
        return BackboneSource(name, revision, copy)
    if is_path:
        raise refusal(f"{saved_folder}: it needs the backbone in the folder {name!r}", name)

    snapshot = _cached(name, revision)
    if not snapshot and (latest := _cached(name, None)) and sha256(latest / WEIGHTS) == weights:
        snapshot = latest  # another commit with the same weights spares a download
    is_pinned = revision is not None and revision == PINNED_REVISIONS.get(name)
    if not (snapshot or is_pinned or name in allowed()):
        commit = f" at the revision {revision}" if revision else ""
        raise refusal(f"{saved_folder}: it needs to download the backbone {name!r}{commit}", name)
    snapshot = snapshot or _download(name, revision)
    return BackboneSource(name, snapshot.name, snapshot)


def sha256(path: Path) -> str:
    """Returns the SHA-256 of a file, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_files(source: BackboneSource) -> None:
    """Raises a `ModelError` if a backbone lacks a file, or is of a kind that is not supported."""
    name, folder = source.name, source.folder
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


def _is_hub_name(name: str) -> bool:
    from huggingface_hub.errors import HFValidationError
    from huggingface_hub.utils import validate_repo_id

    try:
        validate_repo_id(name)
    except HFValidationError:
        return False
    return True


def _local_copy(name: str) -> Path | None:
    """Returns the backbone's folder among the user's local copies, if it is there."""
    copies, last_part = os.environ.get(LOCAL_COPIES), Path(name).name
    if not copies or last_part in ("", "..") or not (copy := Path(copies, last_part)).is_dir():
        return None
    logger.info("Reading the backbone %s from %s", name, copy)
    return copy


def _cached(name: str, revision: str | None) -> Path | None:
    """Returns a whole snapshot from the hub's cache, without a request to the hub.

    With no revision it is the one that was last downloaded, even if the hub has a newer one.
    """
    from huggingface_hub import try_to_load_from_cache

    weights = _is_hub_name(name) and try_to_load_from_cache(name, WEIGHTS, revision=revision)
    if isinstance(weights, str) and not _missing_file(Path(weights).parent):
        return Path(weights).parent
    return None


def _download(name: str, revision: str | None) -> Path:
    """Downloads a snapshot to the hub's cache. Its folder is named after its commit."""
    from huggingface_hub import snapshot_download

    advice = f"Put a copy in DIR/{Path(name).name} and set {LOCAL_COPIES}=DIR"
    if not _is_hub_name(name):
        raise ModelError(f"the backbone {name} is needed, but there is no such folder. {advice}")
    try:
        return Path(snapshot_download(name, revision=revision, allow_patterns=FILES))
    except Exception as error:  # the hub's client also raises its HTTP library's errors
        reason = textwrap.shorten(first_line(error), 120, placeholder="...")
        raise ModelError(
            f"the backbone {name} is needed, but it is no folder here and could not be downloaded "
            f"({reason}). {advice}"
        ) from error
