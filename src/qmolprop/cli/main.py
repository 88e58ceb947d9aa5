"""The `qmolprop` command."""

import atexit
import gc
import sys
from typing import Annotated

import typer

from qmolprop import __version__
from qmolprop.cli import learning, listing, predicting, printing, studies
from qmolprop.errors import InputError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
reproduce = typer.Typer(no_args_is_help=True, help="Redo a paper's study.")
reproduce.command("bde")(studies.reproduce_bde)
reproduce.command("amines")(studies.reproduce_amines)
app.add_typer(reproduce, name="reproduce")
for command in (
    predicting.bde,
    predicting.predict,
    learning.train,
    learning.compare,
    listing.datasets,
    listing.models,
    studies.rebuild,
):
    app.command()(command)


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


def run(arguments: list[str] | None = None) -> None:
    """Run the command line. A user's mistake ends in one message and exit status 1."""
    # Importing torch makes a million lasting objects, which the collector would scan many times.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        app(arguments, prog_name="qmolprop")
    except (InputError, OSError) as error:
        printing.note(f"Error: {error}")
        sys.exit(1)
