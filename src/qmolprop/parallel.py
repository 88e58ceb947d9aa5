"""The one way that work is spread: joblib, over this machine's cores or a Dask cluster."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache, partial
from importlib import import_module
from typing import Any, NamedTuple

from qmolprop.errors import InputError, WorkerError, require_extra
from qmolprop.lazy import streamline_process

_CONNECT_SECONDS = 10
_WORKER_START_SECONDS = 3.0  # to import torch and scikit-learn
_WATCH_SECONDS = 0.25
# Torch's random state belongs to the process, so two jobs in a worker's threads would mix theirs.
_one_job_at_a_time = threading.RLock()
_LEAK_BYTES = 2**30
_confined: list[None] = []  # an entry for each open `in_this_process`
_spares: list[_Spare] = []  # that of any open `spare_worker`


class _Spare(NamedTuple):
    worker: Any
    started: Future[None]


def run_jobs[T](
    jobs: Iterable[Callable[[], T]], n_jobs: int | None = None, **options: Any
) -> Iterator[T]:
    """Yield each job's result, in order, using the active `joblib.parallel_config`."""
    from joblib import Parallel, delayed, effective_n_jobs

    if is_confined():
        yield from (job() for job in jobs)
        return
    if effective_n_jobs(n_jobs) > 1:
        _stop_spare()
    # A job carries its data. Arguments would be scattered to a Dask worker, and die with it.
    calls = (delayed(partial(_alone, job))() for job in jobs)
    worker = {"initializer": _start_worker, "initargs": (os.getpid(),)}
    with _explaining_killed_workers():
        yield from Parallel(n_jobs, return_as="generator", **worker, **options)(calls)


def run_short_jobs[T](jobs: Sequence[Callable[[], T]]) -> Iterator[T]:
    """Be `run_jobs`, but start in this process, and stay while that beats starting workers.

    Any `spare_worker` takes jobs from the end.
    """
    start, done = time.monotonic(), 0
    with _offered_to_spare(jobs) as offers:
        while done < len(jobs) and not is_on_cluster():
            spent = time.monotonic() - start
            left = spent / max(done, 1) * (len(jobs) - done)
            if spent > _WORKER_START_SECONDS / 2 and _pays_to_start_workers(left, bool(offers)):
                break
            is_ours = not offers or offers[done].cancel()
            yield _alone(jobs[done]) if is_ours else offers[done].result()
            done += 1
    if done < len(jobs):
        yield from run_jobs(jobs[done:])


@contextmanager
def spare_worker(module: str) -> Iterator[None]:
    """Let one worker import `module` while this process does, and then share its short jobs.

    Workers that start only when there are jobs for them come too late for a small table.
    """
    from joblib import effective_n_jobs
    from joblib.externals.loky import ProcessPoolExecutor

    if is_on_cluster() or effective_n_jobs(None) == 1:
        yield
        return
    one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    worker = ProcessPoolExecutor(
        1, initializer=_start_worker, initargs=(os.getpid(),), env=one_thread
    )
    _spares.append(_Spare(worker, started=worker.submit(_import, module)))
    try:
        yield
    finally:
        _stop_spare()


@contextmanager
def in_this_process() -> Iterator[None]:
    """Run all jobs inside here, one by one: ours, and those of joblib's default back end."""
    from joblib import parallel_config

    _confined.append(None)
    try:
        with parallel_config("sequential"):
            yield
    finally:
        _confined.pop()


def is_confined() -> bool:
    """Say whether any code is inside `in_this_process`."""
    return bool(_confined)


def is_on_cluster() -> bool:
    """Say whether `run_jobs` sends its jobs to Dask."""
    from joblib.parallel import get_active_backend

    return type(get_active_backend()[0]).__name__ == "DaskDistributedBackend"


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Run the jobs inside on the Dask scheduler at `address`, if one is given."""
    if address is None:
        yield
        return
    from joblib import parallel_config

    require_extra("cluster", "distributed")
    from distributed import Client

    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        if not client.nthreads():
            raise InputError(f"The Dask scheduler at {address} has no workers.")
        with parallel_config("dask", n_jobs=-1):
            yield


@cache
def thread_pools() -> Any:
    """Return threadpoolctl's controller of the libraries that are loaded at the first call."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager:
    """Limit NumPy's threads for small work: they wait by spinning, which holds up torch's."""
    return thread_pools().limit(limits=1, user_api="blas")


@contextmanager
def _offered_to_spare[T](jobs: Sequence[Callable[[], T]]) -> Iterator[list[Future[T]]]:
    """Give each job's place in the spare worker's queue, if that worker can be of use."""
    from joblib import effective_n_jobs

    if not _spares or len(jobs) == 1 or is_confined() or effective_n_jobs(None) == 1:
        yield []
        return
    spare = _spares[0]

    def send(job: Callable[[], T]) -> T:
        return spare.worker.submit(_alone, job).result()

    queue = ThreadPoolExecutor(1)  # the worker's own queue would commit it to three jobs at once
    queue.submit(spare.started.result)
    try:
        with thread_pools().limit(limits=1), _explaining_killed_workers():
            yield [queue.submit(send, job) for job in reversed(jobs)][::-1]
    finally:
        queue.shutdown(wait=False, cancel_futures=True)


def _pays_to_start_workers(seconds_left: float, has_spare: bool) -> bool:
    from joblib import effective_n_jobs

    with_workers = _WORKER_START_SECONDS + seconds_left / effective_n_jobs(None)
    return with_workers < seconds_left / (2 if has_spare else 1)


def _stop_spare() -> None:
    if _spares:
        _spares.pop().worker.shutdown(kill_workers=True)


def _import(module: str) -> None:
    import_module(module)


@contextmanager
def _explaining_killed_workers() -> Iterator[None]:
    from joblib.externals.loky.process_executor import TerminatedWorkerError

    try:
        yield
    except TerminatedWorkerError as error:
        raise WorkerError(
            "A worker process was killed, perhaps for want of memory. Try fewer jobs (-j 1)."
        ) from error


def _start_worker(parent_pid: int) -> None:
    from joblib.externals.loky import process_executor

    # loky replaces a worker that grows by 300 MB, as one does that imports torch for a later job.
    process_executor._MAX_MEMORY_LEAK_SIZE = _LEAK_BYTES
    streamline_process(exit_status=lambda: 0)
    threading.Thread(target=_end_with_parent, args=(parent_pid,), daemon=True).start()


def _end_with_parent(pid: int) -> None:
    """A parent that is killed cannot stop its workers, and each would hold its memory."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_WATCH_SECONDS)
    os._exit(1)


def _alone[T](job: Callable[[], T]) -> T:
    from joblib import parallel_config

    with _one_job_at_a_time, parallel_config("sequential", n_jobs=1):
        return job()
