"""Sending a command's rows to the terminal or to a CSV file."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from qmolprop import progress
from qmolprop.cli import printing
from qmolprop.errors import InputError
from qmolprop.parallel import on_cluster

if TYPE_CHECKING:
    import pandas as pd

_NOT_CSV = (".xlsx", ".xls", ".ods", ".parquet", ".sdf")


def check_output(input_path: Path | None, output: Path | None) -> None:
    """Raise `InputError` if the CSV would replace the input, or be named as another format."""
    if input_path and output and output.resolve() == input_path.resolve():
        raise InputError("The output would replace the input. Choose another name.")
    if output and output.suffix.lower() in _NOT_CSV:
        raise InputError(f"The output is CSV: name it {output.with_suffix('.csv').name}.")
    if output and output.is_dir():
        raise InputError(f"{output} is a folder. Give -o the name of a CSV file.")


def emit(
    work: Callable[["pd.DataFrame"], "pd.DataFrame"],
    chunks: Iterator["pd.DataFrame"],
    output: Path | None,
    print_readably: Callable[["pd.DataFrame"], None],
    number_format: str,
    strict: bool,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Print the results in a terminal, and write them as CSV anywhere else."""
    from qmolprop.tables.streaming import map_chunks, strictly, write_results

    work = partial(strictly, work) if strict else work
    with on_cluster(scheduler):
        if output is None and sys.stdout.isatty():
            for table in map_chunks(work, chunks, jobs):
                print_readably(table)
            return
        with progress.show():
            failed = write_results(
                work, chunks, output, jobs, number_format, keep_partial=not strict
            )
    note_failures(failed)


def note_failures(count: int) -> None:
    """Say how many rows have an `error`, if any do."""
    if count:
        printing.note(f"No result for {count:,} of the rows; the error column says why.")
