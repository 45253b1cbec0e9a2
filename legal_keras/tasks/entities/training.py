"""How a tagger is trained: its optimizer, the data of each epoch, and its score on dev."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

import keras

from legal_keras.backbones.feature_cache import FeatureCache
from legal_keras.data.augmentation import augment as augmented
from legal_keras.data.background import negative_examples
from legal_keras.data.records import Document, filter_entities, labels_of
from legal_keras.evaluation import score_entities
from legal_keras.tasks.base import run_graph, text_function
from legal_keras.tasks.crf_models import is_trained, new_tags, rate_scales
from legal_keras.tasks.entities.batches import EncodedDocuments
from legal_keras.tasks.entities.fine_tuning import FineTuning
from legal_keras.tasks.entities.graph import Pipeline, entity_graph, span_finder
from legal_keras.tasks.entities.spec import ENTITIES
from legal_keras.training.checkpoints import History
from legal_keras.training.datasets import Batches
from legal_keras.training.loop import FitOptions, train_model
from legal_keras.training.optimizers import RateScales, adam_optimizer
from legal_keras.training.rates import default_rate, plain_fit_lr_scale

BACKBONE_RATE = 1e-5  # as in Legal_try
_WEIGHT_DECAY = 0.03

Predict = Callable[[Sequence[Document]], list[Document]]


def train_tagger(
    pipeline: Pipeline,
    labels: Sequence[str],
    train: Sequence[Document],
    dev: Sequence[Document],
    options: FitOptions,
    *,
    predict: Predict,
    fine_tuning: FineTuning | None,
    cache: FeatureCache | None,
    backbone_rate: float,
    augment: bool,
) -> History:
    """Trains a pipeline's model. `EntityTagger.fit` describes the arguments."""
    new_labels = fine_tuning.new_labels(labels) if fine_tuning else set()

    @lru_cache(maxsize=1)  # the first epoch's data is asked for twice: to count it, and to train
    def encode(seed: int, *, is_augmented: bool) -> EncodedDocuments:
        documents, background = train, negative_examples(new_labels, train, seed=seed)
        if is_augmented:
            documents, background = (augmented(x, seed=seed) for x in (documents, background))
        return EncodedDocuments(documents, pipeline, labels, cache, background)

    # A frozen backbone would have to run on each new augmented copy. So there is only one, and the
    # epochs alternate between it and the original documents.
    copies = [encode(options.seed, is_augmented=False)]
    copies[0].warn_of_misaligned_spans()
    if cache and augment:
        copies.append(encode(options.seed, is_augmented=True))

    def batches_for(epoch: int) -> Batches:
        seed = options.epoch_seed(epoch)
        if augment and not cache:
            return encode(seed, is_augmented=True).batches(shuffle=True, seed=seed)
        epochs_left = options.epochs - 1 - epoch  # the last epoch gets the plain copy
        return copies[epochs_left % len(copies)].batches(shuffle=True, seed=seed)

    if cache:
        predict = predict_from_cache(pipeline, labels, dev, cache)
    marked = labels_of([*train, *dev])

    def dev_f1() -> float:
        return score_entities(dev, filter_entities(predict(dev), marked)).overall.f1

    peak = options.peak_learning_rate(
        is_trained=bool(fine_tuning), has_backbone=bool(pipeline.backbone)
    )
    lr_scale = fine_tuning.lr_scale if fine_tuning else 1.0

    def compile_model(model: keras.Model, steps_per_epoch: int) -> None:
        steps = options.epochs * steps_per_epoch
        rates = (
            options.schedule(lr_scale * x, steps, final_fraction=0.01)
            for x in (peak, backbone_rate)
        )
        scales: RateScales = ()
        if fine_tuning:
            model.row_losses = partial(fine_tuning.row_losses, model.crf)
            scales = rate_scales(model.crf, fine_tuning.is_new, lr_scale)
        _compile(pipeline._replace(model=model), *rates, scales=scales)

    return train_model(
        pipeline.model,
        options,
        compile_model=compile_model,
        batches_for=batches_for,
        dev_score=dev_f1,
        metric=ENTITIES.metric,
        identity=(
            train,
            dev,
            labels,
            augment,
            lr_scale,
            backbone_rate,
            _backbone_identity(pipeline),
        ),
    )


def compile_for_plain_fit(pipeline: Pipeline) -> None:
    """Compiles the model with constant learning rates, for the user's own `model.fit`."""
    model, has_training = pipeline.model, is_trained(pipeline.model)
    rate = default_rate(is_trained=has_training, has_backbone=bool(pipeline.backbone))
    lr_scale = plain_fit_lr_scale(is_trained=has_training)
    scales = rate_scales(model.crf, new_tags(model), lr_scale) if has_training else ()
    _compile(pipeline, lr_scale * rate, lr_scale * BACKBONE_RATE, scales=scales)


def predict_from_cache(
    pipeline: Pipeline, labels: Sequence[str], documents: Sequence[Document], cache: FeatureCache
) -> Predict:
    """Fills the cache for `documents`, and returns a `predict` for them that runs no backbone."""
    EncodedDocuments([Document(x.text) for x in documents], pipeline, labels, cache)
    find_spans = span_finder([pipeline], cache)
    graph = text_function(entity_graph(lambda tokens: find_spans(tokens)[0], labels))
    return partial(ENTITIES.answers, run=partial(run_graph, graph))


def _compile(
    pipeline: Pipeline, learning_rate: Any, backbone_learning_rate: Any, *, scales: RateScales
) -> None:
    optimizer = adam_optimizer(
        learning_rate,
        backbone=pipeline.model.get_layer("backbone") if pipeline.trains_backbone else None,
        backbone_learning_rate=backbone_learning_rate,
        scales=scales,
        weight_decay=_WEIGHT_DECAY,
    )
    pipeline.model.compile(optimizer)


def _backbone_identity(pipeline: Pipeline) -> object:
    """Returns which backbone a model reads, and which layers, since its shapes do not tell."""
    if pipeline.backbone is None:
        return None
    layers = pipeline.frozen_layers or [*pipeline.model.get_layer("backbone").output]
    if pipeline.has_adapters:
        layers += pipeline.model.get_layer("adapters").output
    return pipeline.backbone.name, pipeline.backbone.digests, sorted(layers)
