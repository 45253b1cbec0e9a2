"""Loads a pretrained BERT, RoBERTa or ALBERT with its tokenizer.

This is the only module that imports keras-nlp.
"""

import json
import logging
import tempfile
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import keras
import tensorflow as tf
from keras import ops

from legal_keras.backbones.hub import (
    FILES,
    LOCAL_COPIES,
    WEIGHTS,
    BackboneSource,
    check_files,
    find_backbone,
    find_saved_backbone,
    prepare_for_keras_nlp,
    sha256,
)
from legal_keras.backbones.subwords import Spec, Subwords, tf_text
from legal_keras.errors import ModelError, first_line
from legal_keras.text.tokens import tokenize
from legal_keras.text.windows import WindowLayout

logger = logging.getLogger(__name__)

_WINDOW = 500  # subwords, as in the paper
_SUBWORDS_PER_BATCH = 2048
_SUBWORDS_PER_TOKEN = 40
_AT_SUBWORDS = "_subwords"
# The subword ids of this text are saved, to detect later that the tokenizer has changed.
_PROBE_TEXT = "The HIGH Court heard Ren\u00e9e's 302 appeals."

_frozen_backbones: WeakValueDictionary[tuple[str | None, ...], "Backbone"] = WeakValueDictionary()


class Backbone:
    """A backbone's tokenizer and window layout and, if the backbone is frozen, its network.

    The network of a fine-tuned backbone is part of the tagger's model instead.

    Args:
        name: The backbone's name on the Hugging Face hub, or its folder.
        spec: The contents of its tokenizer.json.
        window: The number of subwords in a window.
        revision: The hash of its commit on the hub, if that is known.
    """

    def __init__(self, name: str, spec: Spec, window: int, revision: str | None = None) -> None:
        self.name, self.spec, self.revision = name, spec, revision
        self.layout = WindowLayout(window, window // 4, _SUBWORDS_PER_BATCH)
        self.subwords = Subwords(spec, min(_SUBWORDS_PER_TOKEN, self.layout.overlap // 3))
        self.network: keras.Model | None = None
        self.encoders: list[keras.Layer] = []  # the network's layers, from the bottom up
        self.digests: dict[str, str] = {}  # the SHA-256 of each of its files, if it is frozen

    @classmethod
    def open(cls, name: str, *, frozen: bool) -> tuple["Backbone", keras.Model]:
        """Loads a backbone by its hub name or folder, and returns it and its network.

        A frozen backbone is loaded once, and shared by all the taggers that use it.
        """
        tf_text()  # fails before any download
        return cls._from_source(find_backbone(name), frozen=frozen)

    @classmethod
    def _from_source(
        cls, source: BackboneSource, *, frozen: bool
    ) -> tuple["Backbone", keras.Model]:
        check_files(source)
        name, folder = source.name, source.folder.resolve()
        digests = _digests(folder) if frozen else {}
        key = (name, source.revision, *digests.values())
        if (shared := _frozen_backbones.get(key)) is not None:
            return shared, shared.network
        logger.info("Opening the backbone")
        try:
            spec, (network, encoders, positions) = _load_tokenizer(folder), _load_network(folder)
            # On JAX, a window with its start and end tokens is padded to a power of two.
            window = min(_WINDOW, 2 ** (positions.bit_length() - 1) - 2)
            backbone = cls(name, spec, window, source.revision)
        except Exception as error:  # `tokenizers` and `safetensors` raise nothing narrower
            raise ModelError(f"{name}: not usable as a backbone: {first_line(error)}") from error
        if frozen:
            backbone.network, backbone.encoders, backbone.digests = network, encoders, digests
            _frozen_backbones[key] = backbone
        return backbone, network

    def to_details(self) -> dict[str, Any]:
        """Returns what a saved model must record to restore this backbone with `from_details`.

        That is its name and any revision. A frozen backbone adds fingerprints of its weights and
        tokenizer, and a fine-tuned one adds the tokenizer itself.
        """
        origin = {"name": self.name, **({"revision": self.revision} if self.revision else {})}
        if self.network is not None:
            return {**origin, "weights": self.digests[WEIGHTS], "probe": self._probe_ids()}
        return {**origin, "tokenizer": self.spec, "window": self.layout.size}

    @classmethod
    def from_details(cls, details: Mapping[str, Any], saved_folder: Path) -> "Backbone":
        """Restores the backbone of a saved folder.

        Raises a `ModelError` if a frozen one has changed since, or is not allowed.
        """
        name, revision = details["name"], details.get("revision")
        if "tokenizer" in details:
            return cls(name, details["tokenizer"], details["window"], revision)
        tf_text()  # fails before any download
        source = find_saved_backbone(name, revision, details["weights"], saved_folder)
        backbone, _ = cls._from_source(source, frozen=True)
        if backbone.digests[WEIGHTS] != details["weights"]:
            raise ModelError(
                f"the backbone {name} no longer has the weights that this tagger was "
                f"trained on, whose SHA-256 is {details['weights']}; point {LOCAL_COPIES} at a "
                "folder that holds a copy with those"
            )
        if backbone._probe_ids() != details["probe"]:
            raise ModelError(
                f"the backbone {name} no longer has the tokenizer that this tagger was "
                "trained with; a copy needs its tokenizer_config.json too"
            )
        return backbone

    def find_subword_layer(self, names: Collection[str]) -> int:
        """Returns the number of the layer whose `subword_layer_name` is one of `names`."""
        return next(n for n in range(len(self.encoders)) if subword_layer_name(n) in names)

    def _probe_ids(self) -> list[int]:
        """Returns the subword ids of a fixed text, as a fingerprint of the tokenizer."""
        pieces = self.subwords(tokenize(tf.constant([_PROBE_TEXT]))).numpy()
        return [*map(int, pieces[pieces > 0])]


def layer_name(number: int) -> str:
    """Returns the name of the network's output for an encoder layer, counting from 1."""
    return f"layer_{number:02}"


def subword_layer_name(number: int) -> str:
    """Returns the name of a layer's output at every subword. Layer 0 is the embedding."""
    return layer_name(number) + _AT_SUBWORDS


def steps_of(output: str) -> str:
    """Returns the name of the network's input that has the same time axis as one of its outputs."""
    return "subwords" if output.endswith(_AT_SUBWORDS) else "firsts"


def count_layers(network: keras.Model) -> int:
    """Returns the number of encoder layers in a whole network."""
    return sum(steps_of(output) == "firsts" for output in network.output)


def with_outputs(network: keras.Model, names: Iterable[str]) -> keras.Model:
    """Returns `network` with only the named outputs, and without the layers they do not need."""
    outputs = {name: network.output[name] for name in sorted(set(names))}
    inputs = {name: network.input[name] for name in sorted({"subwords", *map(steps_of, outputs)})}
    return keras.Model(inputs, outputs, name="backbone")


def _load_network(folder: Path) -> tuple[keras.Model, list[keras.Layer], int]:
    """Returns the network in `folder`, its encoder layers, and the most subwords that it accepts.

    The network takes the outputs of `Subwords.pack`. It returns a dict with each encoder layer's
    hidden state at the first subword of each token, and with each layer's input at every subword.
    """
    import keras_nlp

    with tempfile.TemporaryDirectory() as scratch:
        pretrained = keras_nlp.models.Backbone.from_preset(
            str(prepare_for_keras_nlp(folder, Path(scratch)))
        )
    inputs = {x: keras.Input((None,), dtype="int32", name=x) for x in ("subwords", "firsts")}
    backbone_inputs = {
        "token_ids": ops.maximum(inputs["subwords"] - 1, 0),
        "padding_mask": ops.minimum(inputs["subwords"], 1),
        "segment_ids": inputs["subwords"] * 0,
    }
    encoders: list[keras.Layer] = []
    states: list[keras.KerasTensor] = []

    def call_and_record(layer: keras.Layer, *args: Any, **kwargs: Any) -> Any:
        output = layer(*args, **kwargs)
        if isinstance(layer, keras_nlp.layers.TransformerEncoder):  # ALBERT calls one many times
            encoders.append(layer)
            states.extend([output] if states else [args[0], output])
        return output

    copy = keras.models.clone_model(pretrained, None, lambda layer: layer, call_and_record)
    # Using `call` inlines the layers instead of nesting a model, so unused ones can be dropped.
    encoder = keras.Model(copy.input, states)
    outputs = keras.tree.flatten(encoder.call({name: backbone_inputs[name] for name in copy.input}))
    firsts = ops.expand_dims(inputs["firsts"], -1)
    by_name = {
        layer_name(number): ops.take_along_axis(state, firsts, axis=1)
        for number, state in enumerate(outputs[1:], start=1)
    }
    by_name |= {subword_layer_name(number): state for number, state in enumerate(outputs[:-1])}
    return keras.Model(inputs, by_name), encoders, pretrained.max_sequence_length


def _load_tokenizer(folder: Path) -> Spec:
    """Returns the contents of tokenizer.json, or their equivalent built from vocab.txt."""
    import tokenizers

    if (folder / "tokenizer.json").exists():
        return dict(json.loads(tokenizers.Tokenizer.from_file(f"{folder}/tokenizer.json").to_str()))
    path = folder / "tokenizer_config.json"
    config = json.loads(path.read_bytes()) if path.exists() else {}
    tokenizer = tokenizers.BertWordPieceTokenizer(
        f"{folder}/vocab.txt",
        lowercase=config.get("do_lower_case", True),
        strip_accents=config.get("strip_accents"),
    )
    return dict(json.loads(tokenizer.to_str()))


def _digests(folder: Path) -> dict[str, str]:
    """Returns the SHA-256 of each of the backbone's files, by file name."""
    return {name: sha256(folder / name) for name in FILES if (folder / name).exists()}
