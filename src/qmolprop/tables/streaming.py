"""Work through a table of any length in pieces, in order, on several cores."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, Self

import pandas as pd

from qmolprop import progress
from qmolprop.errors import InputError
from qmolprop.parallel import is_confined, is_on_cluster, run_jobs
from qmolprop.tables.sources import TableSource
from qmolprop.tables.writing import csv_text, separator_for, write_text

Work = Callable[[pd.DataFrame], pd.DataFrame]

CHUNK_ROWS = 250
_MAX_LISTED = 20
_MAX_DEFAULT_WORKERS = 4  # each holds its own torch, about 0.4 GB
_CHUNKS_WORTH_WORKERS = 10  # starting a worker takes as long as a few chunks do
_CHUNKS_AHEAD = 50  # for each worker


@dataclass(frozen=True)
class TableJob:
    """`work` turns each piece of `source` into its results, which have an `error` column."""

    work: Work
    source: TableSource
    number_format: str = "%.7g"
    is_strict: bool = False

    def strictly(self) -> Self:
        """Return the job that raises `InputError` if any row gets an `error`."""
        return replace(self, work=partial(_without_errors, self.work), is_strict=True)

    def results(self, n_jobs: int | None) -> Iterator[pd.DataFrame]:
        """Yield each piece's results."""
        return map_chunks(self.work, self.source, n_jobs)

    def write(self, path: Path | None, n_jobs: int | None) -> int:
        """Write all results as one table; return how many rows have an `error`."""
        work = partial(_as_text, self.work, self.number_format, separator_for(path))
        n_errors = 0

        def pieces() -> Iterator[str]:
            nonlocal n_errors
            for number, piece in enumerate(map_chunks(work, self.source, n_jobs)):
                n_errors += piece.n_errors
                yield piece.body if number else piece.header + piece.body

        write_text(pieces(), path, keep_part=not self.is_strict)
        return n_errors


def map_chunks[T](
    work: Callable[[pd.DataFrame], T], source: TableSource, n_jobs: int | None
) -> Iterator[T]:
    """Yield `work(chunk)` for each piece. Only a bounded number are in memory at once."""
    chunks = source.chunks(CHUNK_ROWS)
    head = list(islice(chunks, _CHUNKS_WORTH_WORKERS))
    if len(head) < _CHUNKS_WORTH_WORKERS or is_confined():
        n_jobs = 1
    with progress.task("Rows", None) as advance:
        for n_rows, result in _results(work, chain(head, chunks), n_jobs):
            advance(n_rows)
            yield result


def check_no_errors(table: pd.DataFrame) -> None:
    """Raise `InputError` that lists the first rows with an `error`, by their index."""
    errors = table["error"][table["error"] != ""]
    if len(errors):
        lines = [f"  row {row}: {reason}" for row, reason in errors.head(_MAX_LISTED).items()]
        raise InputError("\n".join(["--strict: not every row could be used.", *lines]))


class _Text(NamedTuple):
    header: str
    body: str
    n_errors: int


def _results[T](
    work: Callable[[pd.DataFrame], T], chunks: Iterable[pd.DataFrame], n_jobs: int | None
) -> Iterator[tuple[int, T]]:
    if n_jobs == 1:
        yield from (_counted(work, chunk) for chunk in chunks)
        return
    from joblib import cpu_count, effective_n_jobs

    n_jobs = -1 if is_on_cluster() else n_jobs or min(cpu_count(), _MAX_DEFAULT_WORKERS)
    # joblib runs ahead of a slow reader without limit, so it gets one window at a time.
    while window := list(islice(chunks, _CHUNKS_AHEAD * effective_n_jobs(n_jobs))):
        yield from run_jobs((partial(_counted, work, c) for c in window), n_jobs, batch_size=1)


def _counted[T](work: Callable[[pd.DataFrame], T], chunk: pd.DataFrame) -> tuple[int, T]:
    return len(chunk), work(chunk)


def _without_errors(work: Work, chunk: pd.DataFrame) -> pd.DataFrame:
    table = work(chunk)
    check_no_errors(table)
    return table


def _as_text(work: Work, number_format: str, separator: str, chunk: pd.DataFrame) -> _Text:
    table = work(chunk)
    return _Text(
        csv_text(table[:0], separator=separator),
        csv_text(table, header=False, number_format=number_format, separator=separator),
        int((table["error"] != "").sum()),
    )
