"""The trained models that ship with the package, each a saved folder with a model card."""

import os
import warnings
from pathlib import Path
from typing import Any

from legal_keras import catalog
from legal_keras.data.files import PathLike
from legal_keras.errors import ModelError
from legal_keras.saving.access import Allow, allowing
from legal_keras.saving.hub_folders import download_folder, is_on_hub, parse_hub_name
from legal_keras.saving.manifest import MANIFEST, is_ensemble, read_manifest

__all__ = ["PRESETS", "load"]

PRESETS = {
    "indian_ner": "14 types of entity in Indian court judgments, in English",
    "indian_ner_large": "the same, best and slow: indian_ner and indian_ner_roberta_lora vote",
    "indian_ner_roberta_lora": "the same, by adapters on RoBERTa, which is downloaded",
    "indian_ner_ensemble": "the same, by the vote of the next four",
    "indian_ner_albert_bilstm": "the same, by a BiLSTM on ALBERT, which is downloaded",
    "indian_ner_albert_idcnn": "the same, by an IDCNN on ALBERT, which is downloaded",
    "indian_ner_roberta_bilstm": "the same, by a BiLSTM on RoBERTa, which is downloaded",
    "indian_ner_roberta_idcnn": "the same, by an IDCNN on RoBERTa, which is downloaded",
    "indian_roles": "13 rhetorical roles of the sentences of Indian court judgments, in English",
    "chinese_charges": "230 charges from the facts of Chinese criminal cases",
}


def load(name: PathLike, *, allow: Allow = ()) -> Any:
    """Opens a preset, given its name, or a saved folder, which may be on the Hugging Face hub.

    A folder cannot download any backbone but those of the presets, nor read a path outside itself,
    unless you allow it.

    Args:
        name: A preset's name, a saved folder, or "hf://OWNER/NAME" with an optional "@REVISION".
        allow: The hub repositories that the folder may download, by name, and the outside paths
            that it may read, each with everything in it. Those in the environment variable
            `LEGAL_KERAS_ALLOW`, separated as in `PATH`, are allowed too.

    Returns:
        The model, as its task's class: an `EntityTagger`, an `EntityEnsemble`, a `RoleTagger` or a
        `ChargePredictor`.

    Raises:
        ModelError: If the folder is damaged, or needs something that is not allowed.
    """
    folder = locate(name)
    with allowing(allow):
        task = task_of(folder)
        task_class = (is_ensemble(folder) and task.ensemble_class) or task.task_class
        return catalog.resolve(task_class).load(folder)


def task_of(name: PathLike) -> catalog.TaskSpec:
    """Returns the spec of the task that a preset or a saved folder is for."""
    task = read_manifest(locate(name))["task"]
    try:
        return catalog.get_task(task)
    except ModelError as error:
        raise ModelError(f"{name}: {error}") from None


def locate(name: PathLike) -> Path:
    """Returns the folder of a preset or of a saved model. A preset's bare name means the preset."""
    if isinstance(name, str) and name in PRESETS:
        if Path(name, MANIFEST).exists():
            warnings.warn(f"using the preset {name}; write ./{name} for the folder", stacklevel=3)
        return Path(__file__).with_name(name)
    if is_on_hub(name):
        return download_folder(str(name))
    if not Path(name).is_dir():
        raise ModelError(f"{name}: neither a saved folder nor a preset ({', '.join(PRESETS)})")
    return Path(name)


def mebibytes(name: str) -> float:
    """Returns a preset's size in the package, with any members."""
    folder = locate(name)
    folders = [folder, *(folder / member for member in read_manifest(folder).get("members", ()))]
    return sum(file.stat().st_size for x in folders for file in x.iterdir()) / 2**20


def served_name(name: str) -> str:
    """Returns the name under which a preset or a saved folder is exported and served."""
    return os.path.basename(parse_hub_name(name)[0] if is_on_hub(name) else os.path.abspath(name))
