"""The commands that predict: `predict`, `screen` and `bde`."""

from functools import partial
from itertools import islice
from pathlib import Path
from typing import Annotated

from typer import Option

from qmolprop import progress
from qmolprop.cli import options, printing
from qmolprop.cli.emitting import check_output, emit, note_failures
from qmolprop.errors import InputError
from qmolprop.parallel import on_cluster

_RANKS_PRINTED = 10


def predict(
    molecules: options.Molecules = None,
    input_path: options.Input = None,
    output: options.OutputFile = None,
    smiles_column: options.SmilesColumn = None,
    temperature: Annotated[
        float | None,
        Option(help="In kelvin; 298.15 by default. A temperature_K column overrides it."),
    ] = None,
    model_path: Annotated[
        Path | None, Option(help="Use the model that `qmolprop train` wrote here.")
    ] = None,
    head: options.Head = "default",
    noise: options.HeadNoise = None,
    strict: options.Strict = False,
    jobs: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Predict pKa, viscosity, vapour pressure, boiling and melting point, with 90% intervals."""
    from qmolprop.workflows import properties

    check_output(input_path, output)
    shared: dict = {"smiles_column": smiles_column, "temperature_K": temperature}
    if model_path is None:
        work = partial(properties.property_table, **shared, head=head, noise=noise)
        n_rows, print_readably = properties.CHUNK_ROWS, printing.print_properties
    elif (head, noise) != ("default", None):
        raise InputError("--head and --noise are for the shipped model; yours keeps its own.")
    else:
        from qmolprop.workflows.predict import CHUNK_ROWS, load_predictor

        work = partial(load_predictor(model_path).predict, **shared)
        n_rows, print_readably = CHUNK_ROWS, printing.print_frame
    chunks = options.input_chunks(molecules, input_path, smiles_column, n_rows)
    number_format = "%.6g" if model_path is None else "%.7g"
    emit(work, chunks, output, print_readably, number_format, strict, jobs, scheduler)


def screen(
    output: options.OutputFolder,
    molecules: options.Molecules = None,
    input_path: options.Input = None,
    smiles_column: options.SmilesColumn = None,
    criteria: Annotated[
        Path | None, Option(help="A TOML file. Edit the criteria.toml that a screen leaves.")
    ] = None,
    temperature: Annotated[float, Option(help="In kelvin. Absorbers run near 40 C.")] = 313.15,
    strict: options.Strict = False,
    jobs: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Rank amines as CO2 solvents, in a CSV and an HTML page. Default: the industrial ones."""
    from qmolprop.workflows.screening import screen as workflow

    check_output(input_path, output / "candidates.csv")
    given = None
    if molecules or input_path:
        limit = workflow.MAX_CANDIDATES + 1
        given = next(options.input_chunks(molecules, input_path, smiles_column, limit))
    with progress.show(), on_cluster(scheduler):
        table = workflow.screen(
            given,
            criteria=criteria,
            temperature_K=temperature,
            output=output,
            smiles_column=smiles_column,
            strict=strict,
            n_jobs=jobs,
        )
    printing.print_ranking(table, _RANKS_PRINTED)
    note_failures(int((table["error"] != "").sum()))
    print(f"\nReport: {output / 'report.html'}")


def bde(
    molecules: options.Molecules = None,
    input_path: options.Input = None,
    output: options.OutputFile = None,
    smiles_column: options.SmilesColumn = None,
    all_bonds: Annotated[bool, Option("--all-bonds", help="List equivalent bonds too.")] = False,
    level: Annotated[str, Option(help="dft (M06-2X/def2-TZVP), or g4.")] = "dft",
    head: options.Head = "default",
    noise: options.HeadNoise = None,
    draw: Annotated[
        Path | None, Option(help="Also draw the molecules into this .svg or .png file.")
    ] = None,
    strict: options.Strict = False,
    jobs: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Predict each acyclic single bond's BDE and BDFE in kcal/mol, with 90% intervals."""
    from qmolprop.workflows import bde as workflow

    check_output(input_path, output)
    chunks = options.input_chunks(molecules, input_path, smiles_column, workflow.CHUNK_ROWS)
    work = partial(
        workflow.bond_table,
        smiles_column=smiles_column,
        all_bonds=all_bonds,
        level=level.lower(),
        head=head,
        noise=noise,
    )
    if draw is not None:
        first, *more = islice(chunks, 2)
        if more:
            raise InputError(f"A drawing holds at most {workflow.MAX_DRAWN} molecules.")
        workflow.draw(work(first), draw)
        chunks = iter([first])
    emit(work, chunks, output, printing.print_bonds, "%.3f", strict, jobs, scheduler)
