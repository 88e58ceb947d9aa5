"""The commands that predict: `bde` and `predict`."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from qmolprop import progress
from qmolprop.cli import options, printing
from qmolprop.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def bde(
    molecules: options.Molecules = None,
    input_path: options.Input = None,
    output: options.OutputFile = None,
    smiles_column: options.SmilesColumn = None,
    all_bonds: Annotated[bool, Option("--all-bonds", help="List equivalent bonds too.")] = False,
    head: Annotated[str, Option(help="default, or quantum for the quantum head.")] = "default",
    noise: Annotated[
        str | None, Option(help="Device for the quantum head, such as ibm_fez.")
    ] = None,
    draw: Annotated[
        Path | None, Option(help="Also draw the molecules into this .svg or .png file.")
    ] = None,
    jobs: Annotated[
        int | None,
        Option("-j", "--jobs", min=-1, help="Processes. Default: one a core, up to four."),
    ] = None,
) -> None:
    """Predict each acyclic single bond's BDE and BDFE in kcal/mol, with 90% intervals."""
    from qmolprop.workflows import bde as workflow

    chunks = options.input_chunks(molecules, input_path, smiles_column, workflow.CHUNK_ROWS)
    work = partial(
        workflow.bond_table,
        smiles_column=smiles_column,
        all_bonds=all_bonds,
        head=head,
        noise=noise,
    )
    if draw is not None:
        first = list(islice(chunks, 2))
        if len(first) > 1:
            raise InputError(f"A drawing holds at most {workflow.MAX_DRAWN} molecules.")
        workflow.draw(work(first[0]), draw)
        chunks = chain(first, chunks)
    _emit(work, chunks, input_path, output, jobs, printing.print_bonds, "%.3f")


def predict(
    model_path: Annotated[Path, Option(help="A folder that `qmolprop train` wrote.")],
    molecules: options.Molecules = None,
    input_path: options.Input = None,
    output: options.OutputFile = None,
    smiles_column: options.SmilesColumn = None,
    temperature: Annotated[
        float | None,
        Option(help="In kelvin; 298.15 by default. A temperature_K column overrides it."),
    ] = None,
    jobs: options.Jobs = 1,
) -> None:
    """Predict with a trained model. Every row comes back, with values or a reason."""
    from qmolprop.workflows.predict import CHUNK_ROWS, load_predictor

    chunks = options.input_chunks(molecules, input_path, smiles_column, CHUNK_ROWS)
    work = partial(
        load_predictor(model_path).predict, smiles_column=smiles_column, temperature_K=temperature
    )
    _emit(work, chunks, input_path, output, jobs, printing.print_frame, "%.7g")


def _emit(
    work: Callable[["pd.DataFrame"], "pd.DataFrame"],
    chunks: Iterator["pd.DataFrame"],
    input_path: Path | None,
    output: Path | None,
    jobs: int | None,
    print_readably: Callable[["pd.DataFrame"], None],
    number_format: str,
) -> None:
    """Print the results in a terminal, and write them as CSV anywhere else."""
    from qmolprop.workflows.streaming import map_chunks, write_results

    if output is None and sys.stdout.isatty():
        for table in map_chunks(work, chunks, jobs):
            print_readably(table)
        return
    if input_path and output and output.resolve() == input_path.resolve():
        raise InputError("The output would replace the input. Choose another name.")
    with progress.show():
        failed = write_results(work, chunks, output, jobs, number_format)
    if failed:
        printing.note(f"No prediction for {failed:,} of the rows; the error column says why.")
