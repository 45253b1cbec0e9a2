"""`legal-keras train`."""

import os
import re
import shutil
import sys
from contextlib import redirect_stdout
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from legal_keras.cli.console import results, say, start_tensorflow
from legal_keras.cli.gpu import unusable_gpu_warning
from legal_keras.cli.train_flags import check_flags
from legal_keras.errors import InputError, ModelError

CHECKPOINT = "checkpoint.npz"
CACHE = ".backbone-outputs"


class Loss(StrEnum):
    focal = "focal"
    cross_entropy = "cross-entropy"


class Optimizer(StrEnum):
    adam = "adam"
    adam_sgd = "adam-sgd"


def _size(help_text: str) -> Any:
    return typer.Option(min=1, metavar="N", help=help_text)


def train(
    start: Annotated[
        str,
        typer.Argument(
            metavar="ARCHITECTURE|PRESET",
            help="An architecture to train afresh, or a preset or saved folder to fine-tune.",
        ),
    ],
    train_file: Annotated[Path, typer.Option("--train", metavar="FILE", help="To learn from.")],
    dev_file: Annotated[Path, typer.Option("--dev", metavar="FILE", help="To choose the epoch.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to save the model.")],
    epochs: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="[default: 20 for entities, 30 for charges]"),
    ] = None,
    learning_rate: Annotated[
        float | None,
        typer.Option(
            min=0, help="The peak rate. [default: 0.003; 0.001 to fine-tune, or on a backbone]"
        ),
    ] = None,
    vectors: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Word vectors, in word2vec's text format.")
    ] = None,
    backbone: Annotated[
        str | None,
        typer.Option(metavar="NAME|DIR", help="A BERT, RoBERTa or ALBERT of your choice."),
    ] = None,
    layers: Annotated[
        str | None, typer.Option(metavar="N,N...", help="The backbone's layers to fuse, from 1.")
    ] = None,
    frozen: Annotated[
        bool, typer.Option("--frozen", help="Run the backbone once, and train the head alone.")
    ] = False,
    cache: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep a frozen backbone's outputs here.")
    ] = None,
    segmented: Annotated[
        bool, typer.Option("--segmented", help="Charges: read words between spaces.")
    ] = False,
    ngrams: Annotated[
        bool, typer.Option("--ngrams", help="Charges: add SVMs on n-grams, as the preset has.")
    ] = False,
    augment: Annotated[
        bool, typer.Option(help="Entities: vary case, line breaks and names. Charges: join cases.")
    ] = True,
    seed: Annotated[int, typer.Option(min=0, max=2**31, metavar="N")] = 0,
    loss: Annotated[Loss | None, typer.Option(help="Charges. [default: its paper's]")] = None,
    optimizer: Annotated[
        Optimizer | None, typer.Option(help="Charges. [default: its paper's]")
    ] = None,
    units: Annotated[int | None, _size("The width of an LSTM, or a convolution's filters.")] = None,
    capsules: Annotated[int | None, _size("The number of capsules.")] = None,
    capsule_dim: Annotated[int | None, _size("The size of a capsule.")] = None,
    max_words: Annotated[
        int | None, _size("tfidf-svm: so many words, in place of n-grams.")
    ] = None,
    coordinator: Annotated[
        str | None,
        typer.Option(metavar="HOST:PORT", help="To share the work: process 0's address."),
    ] = None,
    processes: Annotated[int, _size("How many processes share it, on JAX.")] = 1,
    process_id: Annotated[int, typer.Option(min=0, metavar="N", help="This one's number.")] = 0,
) -> None:
    """Train a model on your own labelled documents or cases.

    The epoch that scores best on --dev is kept. After an interruption, the same command goes on
    from the last whole epoch.
    """
    from legal_keras import data, presets
    from legal_keras.cli.agreement import charge_agreement, entity_agreement
    from legal_keras.data.labelled import read_labelled
    from legal_keras.data.manifest import CHARGES, MANIFEST, read_manifest
    from legal_keras.data.records import only_labels
    from legal_keras.evaluation import score_entities

    task, is_fresh = _task(start), start in presets.ARCHITECTURES
    flags: dict[str, object] = {"segmented": segmented, "ngrams": ngrams, "vectors": vectors}
    flags |= {"cache": cache, "loss": loss, "optimizer": optimizer}
    flags |= {"backbone": backbone, "layers": layers, "frozen": frozen, "units": units}
    flags |= {"capsules": capsules, "capsule-dim": capsule_dim, "max-words": max_words}
    check_flags(start, task, {name for name, value in flags.items() if value})
    if bool(coordinator) != (processes > 1) or process_id >= processes:
        raise InputError(
            "to share the work, give --coordinator, --processes N, and a --process-id below N"
        )
    if layers is not None and not re.fullmatch(r" *\d+([, ]+\d+)*[, ]*", layers):
        raise InputError(f"--layers {layers}: expected numbers with commas, such as 3,6,9,12")
    known = [] if is_fresh else read_manifest(presets.locate(start))["labels"]
    training, labels = read_labelled(train_file, task, known)
    dev, dev_labels = read_labelled(dev_file, task, [*known, *labels])
    if not labels or not dev_labels:
        raise InputError(f"{dev_file if labels else train_file}: no document has an entity")
    if unknown := sorted(set(dev_labels) - {*known, *labels}):
        say(f"warning: {dev_file} has labels that the model will lack: {', '.join(unknown)}")
    given = {
        "segmented": segmented,
        "vectors": vectors and data.read_vectors(vectors),
        "backbone": backbone,
        "layers": layers and [*map(int, re.findall(r"\d+", layers))],
        "frozen": frozen,
        "units": units,
        "num_capsules": capsules,
        "capsule_dim": capsule_dim,
        "max_words": max_words,
        "attributes": start == "attribute-attentive" and _attributes(train_file),
    }
    options: dict[str, Any] = {name: value for name, value in given.items() if value}

    if coordinator:
        os.environ["KERAS_BACKEND"] = "jax"
    start_tensorflow()
    import keras

    settings: dict[str, Any] = {}
    if coordinator:  # before JAX has done anything
        say(f"Waiting for {processes} processes at {coordinator}")
        keras.distribution.initialize(coordinator, processes, process_id)
        settings["distribution"] = keras.distribution.DataParallel()
    if warning := unusable_gpu_warning():
        say(warning)
    if task == CHARGES:
        settings |= {"loss": loss and loss.value, "optimizer": optimizer and optimizer.value}
    else:
        settings["cache"] = cache or out / CACHE
    has_backbone = backbone or start.startswith(("albert-", "roberta-"))

    from legal_keras.tasks import ChargePredictor, EntityTagger, storage

    storage.check_destination(out)
    if (out / MANIFEST).exists():
        say(f"warning: the model in {out} will be replaced when training ends")
    keras.utils.set_random_seed(seed)
    kind = ChargePredictor if task == CHARGES else EntityTagger
    if is_fresh:
        say("Opening the backbone" if has_backbone else "Learning the vocabulary")
    model: Any = kind.create(start, training, **options) if is_fresh else presets.load(start)
    if new := sorted(set(labels) - set(model.labels)):
        say(f"New labels: {', '.join(new)}")
    if task != CHARGES and (unmarked := sorted(set(known) - set(labels))):
        say(f"Never marked in {train_file}, and so taken as unknown there: {', '.join(unmarked)}")
    before = None if is_fresh else model.predict(dev)

    out.mkdir(parents=True, exist_ok=True)
    epochs = epochs or (30 if task == CHARGES else 20)
    say(
        f"Training on {len(training):,} {'cases' if task == CHARGES else 'documents'}"
        + f" for {epochs} epoch{'s' * (epochs > 1)}" * (start != "tfidf-svm")
    )
    try:
        with redirect_stdout(sys.stderr):  # where Keras draws its progress bar
            history = model.fit(
                training,
                dev,
                epochs=epochs,
                learning_rate=learning_rate,
                augment=augment,
                checkpoint=out / CHECKPOINT,
                seed=seed,
                verbose=int(sys.stderr.isatty()),
                **settings,
            )
        ngrams &= process_id == 0
        if ngrams and "ngrams" in model.vocabulary:
            say("The model keeps the n-grams that it had")
        elif ngrams:
            say("Fitting the n-grams")
            model.add_ngrams(training, dev)
    except KeyboardInterrupt:
        say("Interrupted. The same command goes on from the last whole epoch.")
        raise typer.Exit(130) from None
    if process_id == 0:
        model.save(out)
    (out / CHECKPOINT).unlink(missing_ok=True)
    shutil.rmtree(out / CACHE, ignore_errors=True)
    if process_id:
        return
    metric = "dev_accuracy" if task == CHARGES else "dev_f1"
    say(f"Saved epoch {max(reversed(history), key=lambda x: x[metric])['epoch']} to {out}")
    after = model.predict(dev) if before or task != CHARGES else []
    with results() as stream:
        if task == CHARGES:
            print(model.evaluate(dev), file=stream)
            agreement = before and charge_agreement(dev, before, after, known)
        else:
            print(score_entities(dev, only_labels(after, {*labels, *dev_labels})), file=stream)
            agreement = before and entity_agreement(before, after, known, labels)
        if agreement:
            print(f"\nAgreement with {start} on {dev_file}: {agreement}.", file=stream)


def _attributes(train_file: Path) -> Any:
    from legal_keras.data.case_files import attributes_beside, read_attributes

    return (file := attributes_beside(train_file)) and read_attributes(file)


def _task(start: str) -> str:
    from legal_keras import presets
    from legal_keras.data.manifest import is_ensemble, task_of

    if start in presets.ARCHITECTURES:
        return presets.ARCHITECTURES[start][0]
    if start not in presets.PRESETS and not Path(start).is_dir():
        known = ", ".join([*presets.ARCHITECTURES, *presets.PRESETS])
        raise ModelError(f"{start}: neither a saved folder nor one of {known}")
    if is_ensemble(presets.locate(start)):
        raise ModelError(f"{start}: an ensemble is not trained; train the members in its folder")
    return task_of(presets.locate(start))
