"""Sending a command's rows to the terminal or to a CSV file."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from qmolprop import progress
from qmolprop.cli import printing
from qmolprop.parallel import on_cluster

if TYPE_CHECKING:
    import pandas as pd

    from qmolprop.tables.streaming import TableJob


def emit(
    job: TableJob,
    output: Path | None,
    print_readably: Callable[[pd.DataFrame], None],
    *,
    strict: bool,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Print the results in a terminal, and write them as CSV anywhere else."""
    job = job.strictly() if strict else job
    with on_cluster(scheduler):
        if output is None and sys.stdout.isatty():
            for table in job.results(jobs):
                print_readably(table)
            return
        with progress.show():
            n_errors = job.write(output, jobs)
    note_failures(n_errors)


def note_failures(count: int) -> None:
    """Say how many rows have an `error`, if any do."""
    if count:
        printing.note(f"No result for {count:,} of the rows; the error column says why.")
