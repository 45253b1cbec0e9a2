"""Downloads a saved folder from the Hugging Face hub, given a name such as "hf://owner/name"."""

import re
from pathlib import Path

from legal_keras.errors import ModelError, first_line
from legal_keras.saving.manifest import MANIFEST, SUFFIXES

HUB_PREFIX = "hf://"

_HUB_NAME = re.compile(r"hf://(?P<repository>[^/@]+/[^/@]+)(?:@(?P<revision>.+?))?/?")
# A repository may hold much else. The leading star also matches an ensemble's member folders.
_MODEL_FILES = [f"*{MANIFEST}", *(f"*{role}-*{suffix}" for role, suffix in SUFFIXES.items())]


def is_on_hub(name: object) -> bool:
    """Returns whether a model's name is that of a repository on the hub."""
    return isinstance(name, str) and name.startswith(HUB_PREFIX)


def parse_hub_name(name: str) -> tuple[str, str | None]:
    """Returns the repository and any revision of a name such as "hf://owner/name@v1"."""
    if not (parts := _HUB_NAME.fullmatch(name)):
        raise ModelError(f"{name}: expected hf://OWNER/NAME, or hf://OWNER/NAME@REVISION")
    return parts["repository"], parts["revision"]


def download_folder(name: str) -> Path:
    """Returns the folder in the hub's cache. Without a network, it is the last one downloaded."""
    from huggingface_hub import snapshot_download

    repository, revision = parse_hub_name(name)
    try:
        folder = Path(snapshot_download(repository, revision=revision, allow_patterns=_MODEL_FILES))
    except Exception as error:  # the hub's client also raises its HTTP library's errors
        raise ModelError(
            f"{name}: it could not be downloaded ({first_line(error)}). Check the name and any "
            "revision; a private repository needs `hf auth login`"
        ) from error
    if not (folder / MANIFEST).exists():
        raise ModelError(f"{name}: not a legal-keras model, since it has no {MANIFEST} at its top")
    return folder
