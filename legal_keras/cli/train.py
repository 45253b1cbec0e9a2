"""`legal-keras train`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from legal_keras.cli.console import results, say, start_tensorflow
from legal_keras.errors import InputError, ModelError

CHECKPOINT = "checkpoint.npz"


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
    epochs: Annotated[int, typer.Option(min=1, metavar="N", help="Passes over the data.")] = 20,
    learning_rate: Annotated[
        float | None,
        typer.Option(min=0, help="The peak rate. [default: 0.003, or 0.001 to fine-tune]"),
    ] = None,
    vectors: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Word vectors, in word2vec's text format.")
    ] = None,
    augment: Annotated[bool, typer.Option(help="Vary case, line breaks and names.")] = True,
    seed: Annotated[int, typer.Option(min=0, max=2**31, metavar="N")] = 0,
) -> None:
    """Train a tagger on your own labelled documents.

    The epoch with the best F1 on --dev is kept. After an interruption, the same command goes on
    from the last whole epoch.
    """
    from legal_keras import data, presets
    from legal_keras.data.records import labels_of

    training, dev = data.read_entities(train_file), data.read_entities(dev_file)
    for path, documents in ((train_file, training), (dev_file, dev)):
        if not labels_of(documents):
            raise InputError(f"{path}: no document has an entity")
    options = {} if vectors is None else {"vectors": data.read_vectors(vectors)}

    start_tensorflow()
    import keras

    from legal_keras.tasks import storage
    from legal_keras.tasks.entity_tagger import ARCHITECTURES, EntityTagger

    storage.check_destination(out)
    keras.utils.set_random_seed(seed)
    is_fresh = start in ARCHITECTURES
    if is_fresh:
        tagger = EntityTagger.create(start, training, **options)
    elif start not in presets.PRESETS and not Path(start).is_dir():
        known = ", ".join([*ARCHITECTURES, *presets.PRESETS])
        raise ModelError(f"{start}: neither a saved folder nor one of {known}")
    elif options:
        raise ModelError(f"{start}: a trained model keeps its own vectors; leave out --vectors")
    else:
        tagger = presets.load(start)
        if new := sorted(set(labels_of(training)) - set(tagger.labels)):
            say(f"New labels: {', '.join(new)}")

    out.mkdir(parents=True, exist_ok=True)
    say(f"Training on {len(training):,} documents for {epochs} epochs")
    try:
        with redirect_stdout(sys.stderr):  # where Keras draws its progress bar
            history = tagger.fit(
                training,
                dev,
                epochs=epochs,
                learning_rate=learning_rate or (3e-3 if is_fresh else 1e-3),
                augment=augment,
                checkpoint=out / CHECKPOINT,
                seed=seed,
                verbose=int(sys.stderr.isatty()),
            )
    except KeyboardInterrupt:
        say("Interrupted. The same command goes on from the last whole epoch.")
        raise typer.Exit(130) from None
    tagger.save(out)
    (out / CHECKPOINT).unlink()
    best = max(reversed(history), key=lambda epoch: epoch["dev_f1"])
    say(f"Saved epoch {best['epoch']} to {out}")
    with results() as stream:
        print(tagger.evaluate(dev), file=stream)
