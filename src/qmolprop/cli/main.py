"""The `qmolprop` command."""

import io
import signal
import sys
import warnings
from typing import Annotated

import typer

from qmolprop import __version__
from qmolprop.cli import computing, exporting, learning, listing, predicting, printing, studies
from qmolprop.cli.parsing import Command
from qmolprop.errors import InputError
from qmolprop.lazy import streamline_process

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
reproduce = typer.Typer(no_args_is_help=True, help="Redo a paper's study.")
reproduce.command("bde", cls=Command)(studies.reproduce_bde)
reproduce.command("amines", cls=Command)(studies.reproduce_amines)
app.add_typer(reproduce, name="reproduce")
for command in (
    predicting.predict,
    predicting.screen,
    predicting.bde,
    computing.suggest,
    computing.compute,
    learning.train,
    learning.compare,
    exporting.export,
    listing.datasets,
    listing.models,
    studies.rebuild,
):
    app.command(cls=Command)(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Molecular properties from quantum, hybrid and classical models."""


def execute(arguments: list[str]) -> int:
    """Run one command line; return its exit status. A mistake ends in one message and status 1."""
    try:
        app(arguments, prog_name="qmolprop")
    except (InputError, OSError) as error:
        printing.note(f"Error: {error}")
        return 1
    except SystemExit as stop:
        return int(stop.code or 0)
    return 0


def run() -> None:
    """Be the `qmolprop` program."""
    status = 1
    streamline_process(exit_status=lambda: status)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # as Ctrl-C: work is cleaned up
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a Greek name on a Windows code page
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    status = execute(sys.argv[1:])
    sys.exit(status)
