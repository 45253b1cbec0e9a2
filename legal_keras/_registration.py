"""Lets `keras.saving.load_model` find our classes and functions after a bare `import legal_keras`.

Keras knows a class only once its module is imported, and ours are imported late, since they import
Keras, which takes seconds. So each name gets a stand-in, which the real class replaces.
"""

import importlib
import inspect
from types import ModuleType
from typing import Any

import wrapt

CLASSES = {
    **dict.fromkeys(["HintLoss", "InWindows", "Runs", "Table"], "models.parts"),
    "AttentionPooling": "layers",
    "Bidirectional": "layers",
    "CRF": "layers",
    "CRFModel": "models",
    "CapsuleRouting": "layers",
    "EntityF1": "metrics",
    "IDCNN": "layers",
    "LayerFusion": "layers",
    "ScaledAdam": "_optimizers",
    "SelfAttentiveRouting": "layers",
    "SparseFocalLoss": "losses",
    "TfidfLinear": "layers",
    "WordDropout": "layers",
    "addons.CRF": "addons",
    "addons.CRFModelWrapper": "addons",
    "addons.CrfDecodeForwardRnnCell": "addons",
    "addons.SigmoidFocalCrossEntropy": "addons",
}
FOCAL_LOSS = "Addons>sigmoid_focal_crossentropy"  # the name that tensorflow-addons registers


class _StandIn:
    def __init__(self, name: str) -> None:
        self._name = name

    def from_config(self, config: dict[str, Any]) -> Any:
        module = importlib.import_module(f"legal_keras.{CLASSES[self._name]}")
        return getattr(module, self._name.removeprefix("addons.")).from_config(config)


def sigmoid_focal_crossentropy(*args: Any, **kwargs: Any) -> Any:
    """Stands in for the loss of this name in `legal_keras.addons`, and calls it."""
    return importlib.import_module("legal_keras.addons").sigmoid_focal_crossentropy(*args, **kwargs)


def _announce_focal_loss(keras: ModuleType) -> None:
    if FOCAL_LOSS not in keras.saving.get_custom_objects():
        # A model that was loaded with the stand-in is then saved under the same name again.
        keras.saving.register_keras_serializable(package="Addons")(sigmoid_focal_crossentropy)
    # Keras 3 looks up a string in `compile(loss=...)` in its table of built-in losses alone, and
    # has no public way to add to it. If that table moves, only the lookup by name is lost.
    built_in = getattr(inspect.getmodule(keras.losses.get), "ALL_OBJECTS_DICT", {})
    built_in.setdefault(FOCAL_LOSS, sigmoid_focal_crossentropy)


def announce_to_keras() -> None:
    """Takes effect at once if Keras is imported, and otherwise when it is."""

    def announce(keras: ModuleType) -> None:
        for name in CLASSES:
            keras.saving.get_custom_objects().setdefault(f"legal_keras>{name}", _StandIn(name))
        _announce_focal_loss(keras)

    wrapt.register_post_import_hook(announce, "keras")
