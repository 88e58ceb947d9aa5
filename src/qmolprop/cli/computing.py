"""The commands that get better labels: `suggest` and `compute`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from qmolprop import progress
from qmolprop.cli import options, printing
from qmolprop.cli.emitting import note_failures
from qmolprop.parallel import on_cluster

if TYPE_CHECKING:
    import pandas as pd

_LONG_SECONDS = 30
_MAX_LISTED = 10


def suggest(
    molecules: options.Molecules = None,
    input_path: options.Input = None,
    output: options.OutputFile = None,
    smiles_column: options.SmilesColumn = None,
    count: Annotated[int, Option("-n", min=1, help="How many bonds.")] = 20,
    strategy: Annotated[str, Option(help="both, uncertainty or diversity.")] = "both",
    known: Annotated[Path | None, Option(help="Bonds that you have values for already.")] = None,
    level: Annotated[str, Option(help="Whose uncertainty counts: dft, g4 or experiment.")] = "dft",
    strict: options.Strict = False,
    jobs: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Choose the bonds most worth computing. The output is the input of `compute`."""
    from qmolprop.tables.sources import TableFile
    from qmolprop.tables.writing import check_table_output
    from qmolprop.workflows import suggest as workflow

    check_table_output(output, input_path, known)
    pool = options.input_source(molecules, input_path, smiles_column)
    with progress.show(), on_cluster(scheduler):
        table = workflow.suggest(
            pool,
            count,
            strategy=strategy,
            known=None if known is None else TableFile(known).whole(),
            level=level.lower(),
            smiles_column=smiles_column,
            strict=strict,
            n_jobs=jobs,
        )
    _write(table, output)
    if unusable := table.attrs["unusable"]:
        printing.note(f"{len(unusable):,} rows of the pool were left out:")
        for row, reason in list(unusable.items())[:_MAX_LISTED]:
            printing.note(f"  row {row}: {reason}")


def compute(
    molecules: options.Molecules = None,
    input_path: options.Input = None,
    output: options.OutputFile = None,
    smiles_column: options.SmilesColumn = None,
    method: Annotated[str, Option(help="xtb, dft or ccsd(t).")] = "dft",
    functional: Annotated[str, Option(help="DFT functional, as PySCF names it.")] = "m06-2x",
    basis: Annotated[str, Option(help="DFT basis set.")] = "def2-tzvp",
    cache: Annotated[
        Path | None, Option(help="Folder of finished species. Default: your cache folder.")
    ] = None,
    estimate: Annotated[bool, Option("--estimate", help="Show the cost, and stop.")] = False,
    strict: options.Strict = False,
    jobs: options.Jobs = -1,
    scheduler: options.Scheduler = None,
) -> None:
    """Compute BDEs at 298 K by quantum chemistry. Run it again to resume."""
    from qmolprop.tables.writing import check_table_output
    from qmolprop.workflows.compute import compute_bde

    def announce(count: int, seconds: float) -> None:
        if estimate or seconds > _LONG_SECONDS:
            printing.note(f"{count} species to compute: roughly {_duration(seconds)} on one core.")
        if estimate:
            sys.exit(0)

    check_table_output(output, input_path)
    given = options.input_source(molecules, input_path, smiles_column).whole()
    with options.working(jobs, scheduler):
        table = compute_bde(
            given,
            method=method,
            functional=functional,
            basis=basis,
            cache=cache,
            smiles_column=smiles_column,
            strict=strict,
            announce=announce,
        )
    _write(table, output)
    note_failures(int((table["error"] != "").sum()))


def _write(table: pd.DataFrame, output: Path | None) -> None:
    from qmolprop.tables.writing import write_csv

    if output is None and sys.stdout.isatty():
        printing.print_frame(table.loc[:, (table != "").any()])
    else:
        write_csv(table, output, "%.3f")


def _duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{seconds:.0f} seconds"
