"""`legal-keras train`. Beyond the flags here, it has one for each option in the catalog."""

import json
import os
import shutil
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import typer

from legal_keras import catalog
from legal_keras.catalog import TrainPaths, resolve
from legal_keras.cli.console import results, say, start_tensorflow
from legal_keras.cli.flags import (
    Command,
    Encoding,
    TextColumn,
    count_option,
    labelled_reader,
    parameter_for,
    read_arguments,
    with_parameters,
)
from legal_keras.cli.gpu import unusable_gpu_warning
from legal_keras.cli.model_source import ModelSource, who_takes
from legal_keras.data.files import atomic_write
from legal_keras.errors import InputError, ModelError
from legal_keras.evaluation.agreement import BeforeAndAfter
from legal_keras.saving.manifest import MANIFEST
from legal_keras.training.rates import FINE_TUNING_RATE, NEW_MODEL_RATE

CHECKPOINT, HISTORY, SCRATCH = "checkpoint.zip", "history.json", ".scratch"  # in --out

_LEARNING_RATE_HELP = (
    f"The peak learning rate. [default: {NEW_MODEL_RATE}; {FINE_TUNING_RATE} to fine-tune, or on a "
    "backbone]"
)


def train_command() -> Command:
    """Returns the command, with a flag for each option of the tasks and the architectures."""
    default_epochs = ", ".join(f"{x.epochs} for {x.name}" for x in catalog.tasks().values())

    def train(
        start: Annotated[
            str,
            typer.Argument(
                metavar="ARCHITECTURE|PRESET",
                help="An architecture to train afresh, or a preset or saved folder to fine-tune.",
            ),
        ],
        train_file: Annotated[
            Path, typer.Option("--train", metavar="FILE", help="The data to learn from.")
        ],
        dev_file: Annotated[
            Path, typer.Option("--dev", metavar="FILE", help="The data that chooses the epoch.")
        ],
        out: Annotated[Path, typer.Option(metavar="DIR", help="Where to save the model.")],
        epochs: Annotated[int | None, count_option(f"[default: {default_epochs}]")] = None,
        learning_rate: Annotated[
            float | None, typer.Option(min=0, help=_LEARNING_RATE_HELP)
        ] = None,
        encoding: Encoding = None,
        text_column: TextColumn = None,
        seed: Annotated[int, typer.Option(min=0, max=2**31, metavar="N")] = 0,
        tensorboard: Annotated[
            Path | None, typer.Option(metavar="DIR", help="Write TensorBoard logs here.")
        ] = None,
        coordinator: Annotated[
            str | None,
            typer.Option(metavar="HOST:PORT", help="To share the work: the address of process 0."),
        ] = None,
        processes: Annotated[int, count_option("How many processes share it, on JAX.")] = 1,
        process_id: Annotated[int, count_option("The number of this process.", minimum=0)] = 0,
        **flags: Any,
    ) -> None:
        """Train a model on your own labelled documents or cases.

        The epoch that scores best on --dev is kept, and every epoch's scores go to history.json in
        --out. After an interruption, the same command goes on from the last whole epoch.
        """
        source = ModelSource(start)
        source.check_flags({name for name, value in flags.items() if value is not None})
        if bool(coordinator) != (processes > 1) or process_id >= processes:
            raise InputError(
                "to share the work, give --coordinator, --processes N, and a --process-id below N"
            )
        if tensorboard and not find_spec("tensorboard"):
            raise ModelError("--tensorboard needs the extra of that name: pip install tensorboard")
        if tensorboard and tensorboard.is_file():
            raise InputError(f"{tensorboard}: this is a file, and --tensorboard needs a folder")
        read = labelled_reader(source.task, encoding, text_column)
        train_data, dev_data = _read_data(source, read, train_file, dev_file)
        paths = TrainPaths(train_file, out / SCRATCH)
        create_arguments = read_arguments(source.create_options, flags, paths, encoding)
        fit_arguments = read_arguments(source.fit_options, flags, paths, encoding)

        distribution = _start_backend(coordinator, processes, process_id)
        import keras

        from legal_keras.saving.folder import check_destination
        from legal_keras.training.loop import best_epoch

        check_destination(out)
        if (out / MANIFEST).exists():
            say(f"warning: the model in {out} will be replaced when training ends")
        keras.utils.set_random_seed(seed)
        model, task = source.open(train_data, **create_arguments), source.task
        if new := sorted(set(task.labels_of(train_data)) - set(model.labels)):
            say(f"New labels: {', '.join(new)}")
        is_compared = source.labels and task.describe_agreement
        before = model.predict(dev_data) if is_compared else None

        out.mkdir(parents=True, exist_ok=True)
        say(f"Training on {len(train_data):,} {task.example_noun}")
        writes_logs = tensorboard and process_id == 0
        try:
            with redirect_stdout(sys.stderr):  # where Keras draws its progress bar
                history = model.fit(
                    train_data,
                    dev_data,
                    epochs=epochs or task.epochs,
                    learning_rate=learning_rate,
                    callbacks=[keras.callbacks.TensorBoard(tensorboard)] if writes_logs else [],
                    checkpoint=out / CHECKPOINT,
                    distribution=distribution,
                    seed=seed,
                    verbose=int(sys.stderr.isatty()),
                    **fit_arguments,
                )
        except KeyboardInterrupt:
            say("Interrupted. The same command goes on from the last whole epoch.")
            raise typer.Exit(130) from None
        if process_id == 0:
            model.save(out)
            with atomic_write(out / HISTORY) as draft:
                draft.write_text(json.dumps(history, indent=2) + "\n")
        (out / CHECKPOINT).unlink(missing_ok=True)
        shutil.rmtree(paths.scratch, ignore_errors=True)
        if process_id == 0:
            say(f"Saved epoch {best_epoch(history, task.metric)['epoch']} to {out}")
            _report(source, model, train_data, dev_data, before, dev_file)

    options = catalog.train_options().values()
    return with_parameters(
        train, (parameter_for(x, f"Applies to {who_takes(x)}.") for x in options)
    )


def _read_data(
    source: ModelSource, read: Callable[..., list[Any]], train_file: Path, dev_file: Path
) -> tuple[list[Any], list[Any]]:
    """Reads both files, with their labels spelled as the starting model spells them."""
    task = source.task
    train = read(train_file, labels=source.labels)
    labels = [*source.labels, *task.labels_of(train)]
    dev = read(dev_file, labels=labels)
    for file, examples in ((train_file, train), (dev_file, dev)):
        if not task.labels_of(examples):
            raise InputError(f"{file}: none of its {task.example_noun} has a label")
    if unknown := sorted(set(task.labels_of(dev)) - set(labels)):
        say(f"warning: {dev_file} has labels that the model will lack: {', '.join(unknown)}")
    return train, dev


def _start_backend(coordinator: str | None, processes: int, process_id: int) -> Any:
    """Imports Keras, joins any other processes, and returns the `distribution` for `fit`."""
    if coordinator:
        os.environ["KERAS_BACKEND"] = "jax"
    start_tensorflow()
    import keras

    distribution = None
    if coordinator:  # before JAX has done anything
        say(f"Waiting for {processes} processes at {coordinator}")
        keras.distribution.initialize(coordinator, processes, process_id)
        distribution = keras.distribution.DataParallel()
    if warning := unusable_gpu_warning():
        say(warning)
    return distribution


def _report(
    source: ModelSource, model: Any, train: list[Any], dev: list[Any], before: Any, dev_file: Path
) -> None:
    """Prints the scores on dev, and how far a fine-tuned model agrees with its starting point."""
    task = source.task
    report = resolve(task.dev_report)(model, train, dev) if task.dev_report else model.evaluate(dev)
    with results() as stream:
        print(report, file=stream)
        if before and task.describe_agreement:
            after, trained = model.predict(dev), task.labels_of(train)
            comparison = BeforeAndAfter(dev, before, after, source.labels, trained)
            agreement = resolve(task.describe_agreement)(comparison)
            print(f"\nAgreement with {source.name} on {dev_file}: {agreement}.", file=stream)
