"""Finds a pretrained backbone's files: in a folder, in a local copy, or on the Hugging Face hub."""

import json
import os
from pathlib import Path

from legal_keras.errors import ModelError, first_line

LOCAL_COPIES = "LEGAL_KERAS_BACKBONES"
FAMILIES = ("albert", "bert", "roberta")
WEIGHTS = "model.safetensors"
FILES = ["config.json", WEIGHTS, "tokenizer.json", "tokenizer_config.json", "vocab.txt"]


def backbone_folder(name: str) -> Path:
    """The folder of the backbone `name`, which is downloaded if it is not at hand."""
    copies = os.environ.get(LOCAL_COPIES)
    places = [Path(copies, Path(name).name)] if copies else []
    folder = next(filter(Path.is_dir, [Path(name), *places]), None) or _download(name)
    if lacking := _lacking(folder):
        raise ModelError(
            f"{name}: this backbone has no {lacking}; write it and its tokenizer to a folder "
            "with the `save_pretrained` of transformers, and use that"
        )
    try:
        family = json.loads((folder / "config.json").read_bytes())["model_type"]
    except (ValueError, LookupError, TypeError) as error:
        raise ModelError(f"{name}: its config.json gives no model_type") from error
    if family not in FAMILIES:
        raise ModelError(f"{name}: a model of the type {family}; a backbone is one of {FAMILIES}")
    return folder.resolve()


def _lacking(folder: Path) -> str | None:
    needs = (["config.json"], [WEIGHTS], ["tokenizer.json", "vocab.txt"])
    unmet = (files for files in needs if not any((folder / file).is_file() for file in files))
    return next(map(" or ".join, unmet), None)


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    try:
        # A copy in the cache is kept, even if the hub has a newer one: heads were trained on it.
        weights = try_to_load_from_cache(name, WEIGHTS)
        if isinstance(weights, str) and not _lacking(Path(weights).parent):
            return Path(weights).parent
        return Path(snapshot_download(name, allow_patterns=FILES))
    except (OSError, ValueError) as error:
        raise ModelError(
            f"the backbone {name} is needed, but it is no folder here and could not be downloaded "
            f"({first_line(error)[:120]}). Put a copy in DIR/{Path(name).name} and set "
            f"{LOCAL_COPIES}=DIR"
        ) from error
