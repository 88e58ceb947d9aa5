"""The `qmolprop` command."""

import sys
from typing import Annotated

import typer

from qmolprop import __version__
from qmolprop.cli import computing, exporting, learning, listing, predicting, printing, studies
from qmolprop.errors import InputError
from qmolprop.lazy import relax_collector

_LIST_FLAGS = ("--target-columns", "--descriptors-columns", "--models", "--properties")

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
reproduce = typer.Typer(no_args_is_help=True, help="Redo a paper's study.")
reproduce.command("bde")(studies.reproduce_bde)
reproduce.command("amines")(studies.reproduce_amines)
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


def _repeat_list_flags(arguments: list[str]) -> list[str]:
    """Let a list be given as Chemprop takes it, `--target-columns a b`, which Typer cannot."""
    result: list[str] = []
    for argument in arguments:
        if result[-2:-1] and result[-2] in _LIST_FLAGS and not argument.startswith("-"):
            result.append(result[-2])
        result.append(argument)
    return result


def run(arguments: list[str] | None = None) -> None:
    """Run the command line. A user's mistake ends in one message and exit status 1."""
    relax_collector()
    try:
        app(
            _repeat_list_flags(sys.argv[1:] if arguments is None else arguments),
            prog_name="qmolprop",
        )
    except (InputError, OSError) as error:
        printing.note(f"Error: {error}")
        sys.exit(1)
