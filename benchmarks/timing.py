"""Timing and printing that the benchmarks share."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable


def seconds(work: Callable[[], object], budget: float = 1.0, warm_up: bool = True) -> float:
    """Return the median time of as many calls as fit in `budget` seconds (one at least)."""
    if warm_up:  # compiles a peer, and fills caches
        work()
    times: list[float] = []
    while sum(times) < budget or not times:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def command(*arguments: object) -> tuple[float, float]:
    """Run `qmolprop` in a new process; return its seconds, and its largest process in GB."""
    start = time.perf_counter()
    line = [sys.executable, "-m", "qmolprop", *map(str, arguments)]
    _, status, usage = os.wait4(subprocess.Popen(line, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        raise RuntimeError(f"{line} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 2**20


def row(*cells: object) -> None:
    """Print one line of a Markdown table."""
    texts = (f"{c:,.0f}" if c >= 100 else f"{c:.3g}" for c in cells if isinstance(c, float))
    print(
        "|",
        " | ".join(next(texts) if isinstance(c, float) else str(c) for c in cells),
        "|",
        flush=True,
    )


def header(*names: str) -> None:
    """Start a Markdown table."""
    print()
    row(*names)
    row(*["---"] * len(names))
