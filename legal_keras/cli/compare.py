"""`legal-keras compare`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from legal_keras.cli.console import results, say, start_tensorflow


def _count(help_text: str) -> Any:
    return typer.Option(min=1, metavar="N", help=help_text)


def compare(
    train_file: Annotated[Path, typer.Option("--train", metavar="FILE", help="To learn from.")],
    dev_file: Annotated[Path, typer.Option("--dev", metavar="FILE", help="To choose the epoch.")],
    test_file: Annotated[Path, typer.Option("--test", metavar="FILE", help="To score on.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the runs, the report and plots.")],
    epochs: Annotated[int, _count("For every network.")] = 30,
    units: Annotated[int | None, _count("The width of every network. [default: its own]")] = None,
    max_tokens: Annotated[int, typer.Option(min=2, metavar="N", help="A training crop.")] = 500,
    seeds: Annotated[int, _count("Runs of each row.")] = 1,
    claim_seeds: Annotated[int, _count("Runs of each row that a claim rests on.")] = 2,
    segmented: Annotated[
        bool, typer.Option("--segmented", help="Read words between spaces.")
    ] = False,
    vectors: Annotated[Path | None, typer.Option(metavar="FILE", help="For those words.")] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ROW",
            help="Train just this row; may be repeated. The report names those not run.",
        ),
    ] = None,
) -> None:
    """Train every model of the SAttCaps paper, and write its tables 2, 3 and 4 and its figure 4.

    After an interruption, the same command goes on from the last whole epoch.
    """
    from legal_keras import data
    from legal_keras.comparison import plan, report
    from legal_keras.comparison.results import Budget, Results
    from legal_keras.data.case_files import attributes_beside
    from legal_keras.data.cases import charges_of

    runs = plan.runs(seeds, claim_seeds, only)
    train = data.read_cases(train_file)
    dev, test = (data.read_cases(x, labels=charges_of(train)) for x in (dev_file, test_file))
    table = data.read_vectors(vectors) if vectors else None
    budget = Budget(epochs, units, max_tokens, segmented or bool(vectors), bool(vectors))
    found = Results(out, budget, train, dev, test)
    if pending := [run for run in runs if not found.has(*run)]:
        start_tensorflow()
        from legal_keras.comparison.runner import Runner

        file = attributes_beside(train_file)
        runner = Runner(found, train, dev, table, data.read_attributes(file) if file else None)
        for number, (row, seed) in enumerate(pending, start=1):
            say(f"Run {number} of {len(pending)}: {row}, seed {seed}")
            runner.run(row, seed)
            report.write(found)
    with results() as stream:
        stream.write(report.write(found))
