"""The `legal-keras` command. A command imports TensorFlow only when it needs it."""

import sys
from contextlib import suppress

import typer

from legal_keras.analyses import analyses
from legal_keras.cli.app import run_app
from legal_keras.cli.compare import compare
from legal_keras.cli.console import report_to_stderr, say
from legal_keras.cli.evaluate import evaluate
from legal_keras.cli.export import export
from legal_keras.cli.models import models
from legal_keras.cli.predict import predict_command
from legal_keras.cli.serve import serve
from legal_keras.cli.train import train_command
from legal_keras.errors import LegalKerasError

__all__ = ["main"]


def make_app() -> typer.Typer:
    """Returns the application, with a command for each task in the catalog."""
    app = typer.Typer(
        help="Keras models for legal text: tag and brief judgments, predict charges, train, serve.",
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.command()(models)
    for analysis in analyses().values():
        app.command(analysis.command, help=analysis.help)(predict_command(analysis))
    for command in (train_command(), evaluate, compare, export, serve):
        app.command()(command)
    app.command("app")(run_app)
    return app


def main(arguments: list[str] | None = None) -> None:
    """Runs a command. An error that a user can mend ends it with one line and the status 2."""
    try:
        try:
            with report_to_stderr():
                make_app()(arguments, prog_name="legal-keras")
        finally:
            _flush_results()
    except BrokenPipeError:  # The reader, such as `head`, has all that it wants.
        sys.exit(1)
    except (LegalKerasError, OSError) as error:
        cause = str(error)
        if isinstance(error, OSError) and error.strerror:
            cause = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
        say(". ".join([f"error: {cause}", *getattr(error, "__notes__", ())]))
        sys.exit(2)


def _flush_results() -> None:
    """Flushes standard output now, since Python reports a failure at its exit as a traceback."""
    try:
        sys.stdout.flush()
    except OSError:
        with suppress(OSError):
            sys.stdout.close()
        raise
