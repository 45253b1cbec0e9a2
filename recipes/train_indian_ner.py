"""Makes `indian_ner` from start to end: model-labelled judgments, word vectors, and the student.

    python -m recipes.train_indian_ner --data DATA --work WORK --out legal_keras/presets/indian_ner

Run it again after an interruption, and it goes on from what it left in WORK. Labelling needs the
TensorFlow backend. The student trains faster on JAX, so stop with `--labels-only`, and go on there.
"""

import argparse
import logging
from functools import partial
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import ops

import legal_keras as lk
from legal_keras.tasks.crf_models import distillation_loss
from legal_keras.text.features import split_words
from legal_keras.training.loop import FitOptions, train_model
from legal_keras.training.optimizers import adam_optimizer
from recipes.answers import write_answers
from recipes.label_judgments import Labelled, label, read_labels
from recipes.student_data import StudentData
from recipes.word_vectors import write_vectors

STUDENTS = {
    "bilstm": {"dropout": 0.12, "units": 64},
    "idcnn": {"dropout": 0.12, "units": 0, "dilations": (1, 2, 4, 8, 16, 32, 1)},
}
# Each stage has a cosine schedule of its own, and starts from the best weights of the last one.
STAGES = {
    "distilled": {"epochs": 21, "learning_rate": 3e-3},
    "restarted": {"epochs": 15, "learning_rate": 1.5e-3, "seed": 50},
}
WEIGHT_DECAY = 0.03


def row_losses(crf: lk.layers.CRF, soft_weight: float, _: Any, targets: Any, outputs: Any) -> Any:
    """The CRF's loss on the known tags, plus the divergence from any scores of the teachers."""
    tags, scores = ops.cast(targets[..., 0], "int32"), targets[..., 1:]
    divergence = distillation_loss(scores, outputs["potentials"], np.ones(crf.num_tags, bool))
    divergence = ops.sum(ops.where(ops.any(scores != 0, axis=-1), divergence, 0.0), axis=1)
    likelihood = crf.log_likelihood(outputs["potentials"], tags, outputs["mask"])
    return soft_weight * divergence - likelihood


def new_student(args: argparse.Namespace, train: list[lk.Document], parts: list[Labelled]) -> Any:
    # A word counts once in each judgment, so that the names of one case get no embeddings.
    words = split_words(judgment.text for part in parts for judgment in part.judgments)
    word_lists = [lk.Document(" ".join(sorted(set(x)))) for x in words]
    vectors = lk.data.read_vectors(args.work / "vectors.txt")
    options = {"vectors": vectors, **STUDENTS[args.student]}
    tagger = lk.EntityTagger.create("compact", train + word_lists, **options)
    tagger._training_size = 1_000_000  # as for every preset; it sets the rate of fine-tuning
    return tagger


def fit(data: StudentData, dev: list[lk.Document], soft_weight: float, **settings: Any) -> None:
    """Trains `data.tagger`, and keeps its best epoch. The settings are those of `FitOptions`."""
    distribution = keras.distribution.DataParallel() if keras.backend.backend() == "jax" else None
    options = FitOptions(distribution=distribution, verbose=0, **settings)

    def compile_model(model: lk.models.CRFModel, steps: int) -> None:
        model.row_losses = partial(row_losses, model.crf, soft_weight)
        model.compute_metrics = lambda *_, **__: model.get_metrics_result()  # which is the loss
        rate = options.schedule(options.learning_rate, options.epochs * steps, final_fraction=0.01)
        no_backbone = {"backbone": None, "backbone_learning_rate": None}
        model.compile(adam_optimizer(rate, weight_decay=WEIGHT_DECAY, **no_backbone))

    train_model(
        data.tagger.model,
        options,
        compile_model=compile_model,
        batches_for=lambda epoch: data.batches(options.epoch_seed(epoch)),
        dev_score=lambda: data.tagger.evaluate(dev).overall.f1,
        metric="dev_f1",
        identity=(len(data.judgments), soft_weight),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--data", "--work", "--out"):
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--quick", default="indian_ner", help="the teacher that reads everything")
    parser.add_argument("--large", default="indian_ner_roberta_lora", help="the one for doubts")
    parser.add_argument("--words", type=int, default=5_000_000)
    parser.add_argument("--student", choices=STUDENTS, default="bilstm")
    parser.add_argument("--soft-weight", type=float, default=0.5)
    parser.add_argument("--labels-only", action="store_true")
    args = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s", force=True)
    logging.getLogger("legal_keras").setLevel(logging.INFO)
    keras.utils.set_random_seed(0)

    label(args.data, args.work / "labels", words=args.words, quick=args.quick, large=args.large)
    if args.labels_only:
        return
    if not (args.work / "vectors.txt").exists():
        write_vectors(args.data, args.work / "vectors.txt")
    train = lk.data.read_entities(args.data / "train.jsonl.gz")
    dev = lk.data.read_entities(args.data / "dev.jsonl.gz")
    parts = list(read_labels(args.data, args.work / "labels"))

    previous = None
    for name, settings in STAGES.items():
        if not (folder := args.work / name).exists():
            student = lk.load(previous) if previous else new_student(args, train, parts)
            data = StudentData(student, train, parts)
            fit(data, dev, args.soft_weight, checkpoint=args.work / f"{name}.zip", **settings)
            student.save(folder, half_precision=True)
        previous = folder
    lk.load(previous).save(args.out, half_precision=True)

    found = lk.load(args.out).predict(dev)
    print(lk.evaluation.score_entities(dev, found))
    write_answers(args.work / f"{args.out.name}.jsonl", found)


if __name__ == "__main__":
    main()
