"""The one graph from strings to entities, which local prediction runs and an export holds."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import keras
import tensorflow as tf

from legal_keras.backbones.backbone import Backbone, steps_of, with_outputs
from legal_keras.data.records import MAX_CHARACTERS
from legal_keras.models import CRFModel
from legal_keras.tasks.host import call_in_graph
from legal_keras.text.broken_words import join_broken_words
from legal_keras.text.feature_ids import PADDING
from legal_keras.text.features import Featurizer
from legal_keras.text.spans import Spans, Tagging, continuations, tags_to_spans, to_entities
from legal_keras.text.tokens import Tokens, tokenize
from legal_keras.text.windows import Features, WindowLayout, tag_in_windows

RunBackbone = Callable[[Features], Features]  # from packed subwords to a frozen backbone's layers


class Pipeline(NamedTuple):
    """A model, and what turns tokens into its inputs."""

    model: CRFModel
    featurizer: Featurizer
    backbone: Backbone | None = None

    @property
    def frozen_layers(self) -> list[str]:
        """The names of the model's inputs that come from a frozen backbone."""
        network = self.backbone.network if self.backbone else None
        return [] if network is None else [x for x in self.model.input if x in network.output]

    @property
    def trains_backbone(self) -> bool:
        """Whether the backbone is a part of the model, as its layer named "backbone"."""
        return self.backbone is not None and not self.frozen_layers

    @property
    def has_adapters(self) -> bool:
        """Whether the model holds the backbone's upper layers, as `lora.with_adapters` makes it."""
        return any(steps_of(name) == "subwords" for name in self.frozen_layers)

    def select_inputs(self, features: Features) -> Features:
        """Returns those of the features that the model takes."""
        return {name: features[name] for name in self.model.input}

    def lookup_tables(self) -> list[tf.Module]:
        """Returns the modules that hold the vocabularies."""
        return [self.featurizer, *([self.backbone.subwords] if self.backbone else [])]


def entity_graph(
    find_spans: Callable[[Tokens], Spans], labels: Sequence[str]
) -> Callable[[tf.Tensor], dict[str, tf.Tensor]]:
    """Returns a function from strings to the outputs of the entity signature."""

    def tag(text: tf.Tensor) -> dict[str, tf.Tensor]:
        size = tf.reduce_sum(tf.cast(tf.strings.length(text, unit="UTF8_CHAR"), tf.int64))
        problem = f"a request may hold {MAX_CHARACTERS:,} characters at most; split it"
        with tf.control_dependencies([tf.Assert(size <= MAX_CHARACTERS, [problem])]):
            tokens = join_broken_words(tokenize(tf.identity(text)))
        return to_entities(tokens, find_spans(tokens), labels)

    return tag


def span_finder(
    pipelines: Sequence[Pipeline], run_backbone: RunBackbone | None = None
) -> Callable[[Tokens], list[Spans]]:
    """Returns a function that finds each pipeline's spans.

    A frozen backbone that several pipelines share runs once. `run_backbone`, such as a cache of its
    outputs, takes its place.
    """
    groups = defaultdict(list)
    for index, pipeline in enumerate(pipelines):
        groups[pipeline.backbone].append(index)
    taggers = [_Group([pipelines[i] for i in group], run_backbone) for group in groups.values()]

    def find_spans(tokens: Tokens) -> list[Spans]:
        found: dict[int, Spans] = {}
        for group, tagger in zip(groups.values(), taggers, strict=True):
            # The groups run one at a time, so that their memory does not add up.
            with tf.control_dependencies(tf.nest.flatten(found)):
                tokens = tokens._replace(words=tf.identity(tokens.words))
            found |= zip(group, map(tags_to_spans, tagger(tokens)), strict=True)
        return [found[index] for index in range(len(pipelines))]

    return find_spans


def window_plan(
    tokens: Tokens, backbone: Backbone | None
) -> tuple[Features, WindowLayout, tf.Tensor | None]:
    """Returns any subwords of the tokens, the size of a window, and the room that each token takes.

    With a backbone a window is measured in subwords, and otherwise in tokens.
    """
    if backbone is None:
        return {}, WindowLayout(), None
    pieces = backbone.subwords(tokens)
    costs = tf.maximum(tf.math.count_nonzero(pieces, axis=1, dtype=tf.int32), 1)
    return {"pieces": pieces}, backbone.layout, costs


class _Group:
    """Pipelines with the same backbone, or with none, which can share their windows."""

    def __init__(self, pipelines: Sequence[Pipeline], run_backbone: RunBackbone | None) -> None:
        self._pipelines, self._backbone = pipelines, pipelines[0].backbone
        self._decoders = [_Decoder(pipeline.model) for pipeline in pipelines]
        layers = [name for pipeline in pipelines for name in pipeline.frozen_layers]
        if self._backbone and layers and not run_backbone:
            run_backbone = partial(_run_backbone, with_outputs(self._backbone.network, layers))
        self._run_backbone = run_backbone

    def __call__(self, tokens: Tokens) -> list[Tagging]:
        subwords, layout, costs = window_plan(tokens, self._backbone)
        features = {"per_pipeline": [x.featurizer(tokens) for x in self._pipelines], **subwords}
        count = len(self._pipelines)
        return tag_in_windows(features, tokens.row_splits, self._tag_batch, count, layout, costs)

    def _tag_batch(self, batch: dict[str, Any]) -> list[Tagging]:
        shared: Features = {}
        if self._backbone:
            mask = batch["per_pipeline"][0]["gaps"] != PADDING
            shared = self._backbone.subwords.pack(batch["pieces"], mask)
        if self._run_backbone:
            shared |= self._run_backbone(shared)
        specs = [tf.TensorSpec((None, None), dtype) for dtype in Tagging.dtypes()]
        shape = tf.shape(batch["per_pipeline"][0]["gaps"])
        parts = zip(self._pipelines, self._decoders, batch["per_pipeline"], strict=True)
        return [
            Tagging(*call_in_graph(decoder, pipeline.select_inputs(own | shared), specs, shape))
            for pipeline, decoder, own in parts
        ]


def _run_backbone(network: keras.Model, packed: Features) -> Features:
    names = sorted(network.output)
    specs = [tf.TensorSpec(network.output[name].shape, tf.float32) for name in names]
    inputs = {name: packed[name] for name in network.input}
    longest = tf.reduce_max([tf.shape(ids) for ids in inputs.values()], axis=0)
    states = call_in_graph(network, inputs, specs, longest)
    return {
        name: state[:, : tf.shape(packed[steps_of(name)])[1]]
        for name, state in zip(names, states, strict=True)
    }


class _Decoder(keras.Model):
    """Gives a model's best tags, with the factors of their spans' probabilities."""

    def __init__(self, model: CRFModel) -> None:
        super().__init__()
        self.model = model
        self.built = True

    def call(self, features: Features) -> tuple[Any, Any, Any]:
        outputs, crf = self.model(features, training=False), self.model.crf
        chain = crf.chain(outputs["potentials"], outputs["mask"])
        return outputs["tags"], *chain.span_factors(outputs["tags"], continuations(crf.num_tags))
