"""Writes a saved folder's README.md, which the Hugging Face hub shows as its model card."""

import hashlib
import json
import textwrap
from pathlib import Path
from typing import Any

from legal_keras.data.files import atomic_write

CARD = "README.md"

_TEXT = """\
---
library_name: keras
tags: [legal, legal-keras]
---

# A legal-keras model that predicts {task}

Install the package legal-keras, and then run:

```python
import legal_keras as lk

model = lk.load("hf://OWNER/NAME")  # or the path of this folder
answers = model.predict(["Your text."])
```

It is saved in format {version}, as {contents}.
It aids research and triage, makes mistakes, and decides nothing about a person.

## Labels

{labels}

## Data, scores and licence

These are not stated yet. A model's vocabulary holds words of its training data, so check that
those may be published before you share it. A model that began as a preset keeps the credit and the
terms on that preset's card, which `legal-keras models` points to. Those of `indian_roles` are
CC BY-SA 4.0.

"""
_CHECKSUM_LINE = "<!-- `save` rewrites this card until you edit it. Checksum: {} -->\n"


def write_card(folder: Path, manifest: dict[str, Any]) -> None:
    """Writes the card of a manifest, unless the folder has one that its user wrote or edited."""
    path = folder / CARD
    if path.exists() and not _is_unedited(path.read_bytes()):
        return
    members = len(manifest.get("members", ()))
    text = _TEXT.format(
        task=manifest["task"],
        version=manifest["format_version"],
        contents=f"{members} models that vote" if members else "a Keras model and its vocabulary",
        # In an indented block, a label cannot be read as Markdown or as HTML.
        labels=textwrap.indent(_label_lines(manifest["labels"]), "    "),
    ).encode(errors="backslashreplace")
    with atomic_write(path) as draft:
        draft.write_bytes(text + _checksum_line(text))


def _label_lines(labels: list[str]) -> str:
    return "\n".join(json.dumps(label, ensure_ascii=False)[1:-1] for label in labels)


def _checksum_line(text: bytes) -> bytes:
    return _CHECKSUM_LINE.format(hashlib.sha256(text).hexdigest()[:16]).encode()


def _is_unedited(card: bytes) -> bool:
    text = card[: -len(_checksum_line(b""))]
    return card == text + _checksum_line(text)
