"""`qmolprop bde` on a million rows, and the memory of all its processes together.

python -m benchmarks.million
"""

import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import psutil

from benchmarks.timing import header, row
from qmolprop.datasets.bonds import read_bonds
from qmolprop.datasets.registry import curated_dataset

N_ROWS = 1_000_000


def write_input(path):
    """Draw from the bond and melting-point tables. Nothing is kept from one piece to the next."""
    small = read_bonds()["molecule"].drop_duplicates()
    pool = pd.concat([small, curated_dataset("melting_point").table["smiles"]])
    pool.sample(N_ROWS, replace=True, random_state=0).to_csv(path, index=False, header=["smiles"])


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        write_input(given := Path(folder, "in.csv"))
        output, peak, start = Path(folder, "out.csv"), 0, time.perf_counter()
        run = psutil.Popen([sys.executable, "-m", "qmolprop", "bde", "-i", given, "-o", output])
        while run.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(p.memory_info().rss for p in [run, *run.children(True)]))
            time.sleep(0.5)
        seconds = time.perf_counter() - start
        assert run.returncode == 0
        with output.open("rb") as lines:
            n_lines = sum(1 for _ in lines) - 1
    header("Molecules", "Lines", "Minutes", "Molecules/s", "All processes (GB)")
    row(f"{N_ROWS:,}", f"{n_lines:,}", seconds / 60, N_ROWS / seconds, peak / 2**30)
