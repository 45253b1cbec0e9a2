"""`legal-keras compare`."""

from pathlib import Path
from typing import Annotated

import typer

from legal_keras.catalog import TrainPaths
from legal_keras.cli.console import results, say, start_tensorflow
from legal_keras.cli.flags import (
    Encoding,
    TextColumn,
    count_option,
    labelled_reader,
    read_arguments,
)
from legal_keras.tasks.charges.spec import ATTRIBUTES, CHARGES, DEFAULT_MAX_TOKENS, SEGMENTED
from legal_keras.tasks.options import VECTORS


def compare(
    train_file: Annotated[
        Path, typer.Option("--train", metavar="FILE", help="The cases to learn from.")
    ],
    dev_file: Annotated[
        Path, typer.Option("--dev", metavar="FILE", help="The cases that choose the epoch.")
    ],
    test_file: Annotated[
        Path, typer.Option("--test", metavar="FILE", help="The cases to score on.")
    ],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Where the runs, the report and its plots go.")
    ],
    epochs: Annotated[int, count_option("The epochs of every network.")] = CHARGES.epochs,
    units: Annotated[
        int | None, count_option("The hidden size of every network. [default: its own]")
    ] = None,
    max_tokens: Annotated[
        int, count_option("The length of a training crop.", minimum=2)
    ] = DEFAULT_MAX_TOKENS,
    seeds: Annotated[int, count_option("The runs of each row.")] = 1,
    claim_seeds: Annotated[int, count_option("The runs of each row that a claim rests on.")] = 3,
    segmented: Annotated[bool, typer.Option("--segmented", help=SEGMENTED.help)] = False,
    vectors: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Vectors for those words.")
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ROW",
            help="Train just this row; may be repeated. The report names those not run.",
        ),
    ] = None,
    encoding: Encoding = None,
    text_column: TextColumn = None,
) -> None:
    """Train every model of the SAttCaps paper, and write its tables 2, 3 and 4 and its figure 4.

    After an interruption, the same command goes on from the last whole epoch.
    """
    from legal_keras.comparison import plan, report
    from legal_keras.comparison.results import Budget, Results
    from legal_keras.data.cases import charges_of

    runs = plan.runs(seeds, claim_seeds, only)
    read = labelled_reader(CHARGES, encoding, text_column)
    train = read(train_file)
    dev, test = (read(x, labels=charges_of(train)) for x in (dev_file, test_file))
    paths = TrainPaths(train_file, out)
    files = read_arguments([VECTORS, ATTRIBUTES], {"vectors": vectors}, paths, encoding)
    budget = Budget(epochs, units, max_tokens, segmented or bool(vectors), bool(vectors))
    found = Results(out, budget, train, dev, test)
    if pending := [run for run in runs if not found.has(*run)]:
        start_tensorflow()
        from legal_keras.comparison.runner import Runner

        runner = Runner(found, train, dev, files.get("vectors"), files.get("attributes"))
        for number, (row, seed) in enumerate(pending, start=1):
            say(f"Run {number} of {len(pending)}: {row}, seed {seed}")
            runner.run(row, seed)
            report.write(found)
    with results() as stream:
        stream.write(report.write(found))
