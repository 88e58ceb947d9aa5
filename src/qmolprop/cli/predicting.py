"""The commands that predict: `predict`, `screen` and `bde`."""

import sys
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from qmolprop import progress
from qmolprop.cli import options, printing
from qmolprop.cli.bond_printing import print_bonds, print_level
from qmolprop.cli.emitting import emit, note_failures
from qmolprop.errors import InputError
from qmolprop.files import check_outputs, replacing
from qmolprop.parallel import on_cluster

_RANKS_PRINTED = 10


def predict(
    molecules: options.Molecules = None,
    input_path: options.Input = None,
    output: options.OutputFile = None,
    smiles_column: options.SmilesColumn = None,
    temperature: Annotated[
        str | None,
        Option(help="In kelvin, or such as 40C; 298.15 by default. A column overrides it."),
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
    from qmolprop.tables.writing import check_table_output

    model_files = [model_path, *model_path.glob("*.safetensors")] if model_path else []
    check_table_output(output, input_path, *model_files)
    source = options.input_source(molecules, input_path, smiles_column)
    if model_path is None:
        from qmolprop.workflows.properties import property_job

        job = property_job(source, smiles_column, temperature, head=head, noise=noise)
        print_readably = printing.print_properties
    elif (head, noise) != ("default", None):
        raise InputError("--head and --noise are for the shipped model; yours keeps its own.")
    else:
        from qmolprop.workflows.predict import load_predictor

        job = load_predictor(model_path).job(source, smiles_column, temperature)
        print_readably = printing.print_frame
    emit(job, output, print_readably, strict=strict, jobs=jobs, scheduler=scheduler)


def screen(
    output: options.OutputFolder,
    molecules: options.Molecules = None,
    input_path: options.Input = None,
    smiles_column: options.SmilesColumn = None,
    criteria: Annotated[
        Path | None, Option(help="A TOML file. Edit the criteria.toml that a screen leaves.")
    ] = None,
    temperature: Annotated[
        str | None, Option(help="In kelvin, or such as 25C. Default: 40C, as in an absorber.")
    ] = None,
    strict: options.Strict = False,
    jobs: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Rank amines as CO2 solvents, in a CSV and an HTML page. Default: the industrial ones."""
    from qmolprop.workflows.screening.screen import screen as run

    given = None
    if molecules or input_path:
        given = options.input_source(molecules, input_path, smiles_column)
    with progress.show(), on_cluster(scheduler):
        table = run(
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
    bond_types: Annotated[
        list[str] | None, Option(metavar="C-H,O-H", help="List only these types of bond.")
    ] = None,
    weakest: Annotated[
        int | None, Option(min=1, help="List only this many bonds a molecule, the weakest first.")
    ] = None,
    neighbours: Annotated[
        int, Option(min=0, help="Show this many similar computed bonds. Downloads their table.")
    ] = 0,
    level: Annotated[
        str, Option(help="dft (M06-2X/def2-TZVP), g4, or experiment for a measured value.")
    ] = "dft",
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
    from qmolprop.tables.streaming import CHUNK_ROWS
    from qmolprop.tables.writing import check_table_output
    from qmolprop.workflows import bde as workflow

    check_table_output(output, input_path)
    check_outputs([draw], [input_path])
    source = options.input_source(molecules, input_path, smiles_column, with_atom_numbers=True)
    types, level = options.names(bond_types), level.lower()
    query = workflow.BondQuery(all_bonds, types, weakest, neighbours, level, head, noise)
    with progress.show():
        job = workflow.bde_job(source, smiles_column, query)
    with ExitStack() as unfinished:
        if draw is not None:
            assert isinstance(job.work, workflow.BondTable)
            given = source.whole(CHUNK_ROWS, "A drawing")
            table = job.work(given)
            picture = job.work.draw(given, table, draw.suffix.lower().removeprefix("."))
            unfinished.enter_context(replacing(draw)).write_bytes(picture)
            job = replace(job, work=lambda _: table)
        emit(job, output, print_bonds, strict=strict, jobs=jobs, scheduler=scheduler)
    if sys.stdout.isatty():
        print_level(level)
