"""Work through a table of any length in pieces, in order, on several cores."""

import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

import pandas as pd

from qmolprop import progress
from qmolprop.errors import InputError
from qmolprop.lazy import relax_collector
from qmolprop.parallel import is_on_cluster, run_jobs
from qmolprop.tables.writing import csv_text, write_text

T = TypeVar("T")
_MAX_LISTED = 20
_MAX_DEFAULT_WORKERS = 4  # each holds its own torch, about 0.4 GB
_CHUNKS_WORTH_WORKERS = 10  # starting a worker takes as long as a few chunks do


def map_chunks(
    work: Callable[[pd.DataFrame], T], chunks: Iterable[pd.DataFrame], n_jobs: int | None
) -> Iterator[T]:
    """Yield `work(chunk)` for each chunk. Only a bounded number are in memory at once."""
    chunks = iter(chunks)
    quantum = sys.modules.get("qmolprop.quantum.devices.active")  # importing it would load torch
    if quantum and quantum.active_device():  # other processes would not know of the device
        n_jobs = 1
    head = list(islice(chunks, _CHUNKS_WORTH_WORKERS))
    with progress.task("Rows", None) as advance:
        for rows, result in _results(
            work, chain(head, chunks), n_jobs if len(head) == _CHUNKS_WORTH_WORKERS else 1
        ):
            advance(rows)
            yield result


def map_table(
    work: Callable[[pd.DataFrame], T], table: pd.DataFrame, n_rows: int, n_jobs: int | None
) -> Iterator[T]:
    """Yield `work` of each `n_rows` of a table, or once of an empty table."""
    starts = range(0, max(len(table), 1), n_rows)
    return map_chunks(work, (table.iloc[at : at + n_rows] for at in starts), n_jobs)


def _results(work: Callable, chunks: Iterator[pd.DataFrame], n_jobs: int | None) -> Iterator[tuple]:
    if n_jobs == 1:
        yield from (_counted(work, chunk) for chunk in chunks)
        return
    from joblib import cpu_count, effective_n_jobs

    n_jobs = -1 if is_on_cluster() else n_jobs or min(cpu_count(), _MAX_DEFAULT_WORKERS)
    # joblib runs ahead of a slow reader without limit, so it gets one window at a time.
    while window := list(islice(chunks, 50 * effective_n_jobs(n_jobs))):
        jobs = (partial(_counted, work, chunk) for chunk in window)
        yield from run_jobs(jobs, n_jobs, batch_size=1, initializer=relax_collector)


def _counted(work: Callable[[pd.DataFrame], T], chunk: pd.DataFrame) -> tuple[int, T]:
    return len(chunk), work(chunk)


def write_results(
    work: Callable[[pd.DataFrame], pd.DataFrame],
    chunks: Iterable[pd.DataFrame],
    path: Path | None,
    n_jobs: int | None,
    number_format: str,
    *,
    keep_partial: bool = True,
) -> int:
    """Write each chunk's results as one CSV; return how many rows have an `error`."""
    failed = 0

    def pieces() -> Iterator[str]:
        nonlocal failed
        results = map_chunks(partial(_as_csv, work, number_format), chunks, n_jobs)
        for number, (header, body, errors) in enumerate(results):
            failed += errors
            yield body if number else header + body

    write_text(pieces(), path, keep_partial=keep_partial)
    return failed


def strictly(work: Callable[[pd.DataFrame], pd.DataFrame], chunk: pd.DataFrame) -> pd.DataFrame:
    """Return `work(chunk)`, or raise `InputError` if any row of it has an `error`."""
    table = work(chunk)
    check_no_errors(table)
    return table


def check_no_errors(table: pd.DataFrame) -> None:
    """Raise `InputError` that lists the first rows with an `error`, by their index."""
    errors = table["error"][table["error"] != ""]
    if len(errors):
        lines = [f"  row {row}: {reason}" for row, reason in errors.head(_MAX_LISTED).items()]
        raise InputError("\n".join(["--strict: not every row could be used.", *lines]))


def _as_csv(work: Callable, number_format: str, chunk: pd.DataFrame) -> tuple[str, str, int]:
    table = work(chunk)
    return (
        csv_text(table[:0]),
        csv_text(table, False, number_format),
        int((table["error"] != "").sum()),
    )
