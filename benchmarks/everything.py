"""Every command and public function, on one molecule, a usual input, and ten times that.

    python -m benchmarks.everything [WORD...]

Words choose the lines that start with them. A command is timed from a cold start, and a function
warm, in a process of its own. Memory is the peak of the largest process. The molecules are drawn
from the melting-point table. `rebuild` is left out: the model cards give its times.
"""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from multiprocessing import get_context
from tempfile import TemporaryDirectory, mkdtemp

from benchmarks.timing import command, header, row, seconds

LEARN = "-i {table} --target-columns y"
# A command -> the numbers of molecules. Ten is the fewest that learning makes sense with.
COMMANDS = {
    "predict -i {table} -o out.csv": (1, 1000, 10_000),
    "predict -i {table} --head quantum --noise ibm_fez -o out.csv": (1, 1000, 10_000),
    "predict -i {table} --model-path vqr -o out.csv": (1, 1000, 10_000),
    "screen -i {table} -o {new}": (1, 1000, 10_000),
    "bde -i {table} -o out.csv": (1, 1000, 10_000),
    "bde -i {table} --level g4 -o out.csv": (1, 1000, 10_000),
    "suggest -i {table} -o out.csv": (1, 1000, 10_000),
    "compute -i {small} --method xtb --cache {new} -o out.csv": (1, 2, 20),
    f"train {LEARN} --model vqr -o {{new}}": (10, 1000, 10_000),
    f"train {LEARN} --model auto -j 2 -o {{new}}": (10, 100, 1000),
    f"compare {LEARN} --models qsvr,svr -o {{new}}": (10, 300, 3000),
    "export -i {table} --model-path vqr -o {new}": (1, 100, 1000),
    "models": (0,),
    "datasets": (0,),
    "datasets pka": (0,),
    "reproduce bde -o {new}": (0,),
    "reproduce amines --properties pka -o {new}": (0,),
}
FUNCTIONS = {
    "predict_properties(smiles)": (1, 1000, 10_000),
    "screen(smiles)": (1, 1000, 10_000),
    "predict_bde(smiles)": (1, 1000, 10_000),
    "suggest(smiles)": (1, 1000, 10_000),
    "compute_bde(small, method='xtb', cache=mkdtemp(dir='.'))": (1, 2, 20),
    "load('vqr').predict(smiles)": (1, 1000, 10_000),
    "circuit_angles(load('vqr'), smiles)": (1, 100, 1000),
    "export(load('vqr'))['y'].to_qasm3()": (0,),
    "save(load('vqr'), mkdtemp(dir='.'))": (0,),
    "models.VQR().fit(X, X.sum(1)).predict(X)": (1, 1000, 10_000),
    "models.QSVR().fit(X, X.sum(1)).predict(X)": (1, 1000, 10_000),
    "quantum.fidelity_kernel(X)": (1, 1000, 10_000),
    "nn.QuantumHead(9, 2, 'ibm_fez')(torch.rand(len(X), 9)).sum().backward()": (1, 1000, 10_000),
}


def write_tables():
    from qmolprop.datasets.melting_points import load_all_melting_points

    table = load_all_melting_points().table.rename(columns={"melting_point_degC": "y"})
    table = table[["smiles", "y"]].sort_values("smiles")
    table = table.sample(frac=1, random_state=0)
    small = table[table["smiles"].str.fullmatch("[CNO]{3,5}|[CNO()]{7}")]
    for count in {n for counts in (*COMMANDS.values(), *FUNCTIONS.values()) for n in counts}:
        table[:count].to_csv(f"table{count}.csv", index=False)
        small[:count].to_csv(f"small{count}.csv", index=False)


def time_command(line, count):
    names = {"table": f"table{count}.csv", "small": f"small{count}.csv", "new": mkdtemp(dir=".")}
    return command(*line.format(**names).split())


def time_function(code, count):
    import numpy as np
    import pandas as pd
    import torch
    from joblib.externals.loky import get_reusable_executor

    import qmolprop

    def call(n):
        names = {
            name: getattr(qmolprop, name)
            for name in (*qmolprop.__all__, "models", "nn", "quantum")
            if name in code
        }
        names |= {"torch": torch, "mkdtemp": mkdtemp, "X": np.random.default_rng(0).random((n, 6))}
        names |= {"smiles": pd.read_csv(f"table{n}.csv"), "small": pd.read_csv(f"small{n}.csv")}
        return lambda: eval(code, names)

    call(1)()
    time = seconds(call(count), 0.3, warm_up=False)
    get_reusable_executor().shutdown()  # or this process would wait for its idle workers
    return time, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def apart(work, *arguments):
    """A child's peak memory counts that of its parent, so this process has to stay small."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def main(*words):
    apart(write_tables)
    time_command(f"train {LEARN} --model vqr -o vqr", 1000)
    for title, lines, measure in (
        ("Command", COMMANDS, time_command),
        ("Function", FUNCTIONS, lambda *arguments: apart(time_function, *arguments)),
    ):
        header(title, "Rows", "Smallest (s)", "Usual (s)", "Ten times (s)", "Peak (GB)")
        for line, counts in lines.items():
            if line.startswith(words or ""):
                times, peaks = zip(*(measure(line, count) for count in counts), strict=True)
                name = line.replace(f" {LEARN}", "").split(" -o ")[0].split(" --cache")[0]
                name = name.replace(" -i {table}", "").replace(" -i {small}", "")
                sizes = ", ".join(f"{count:,}" for count in counts if count)
                row(f"`{name}`", sizes, *times, *[""] * (3 - len(times)), max(peaks))


if __name__ == "__main__":
    with TemporaryDirectory() as folder, chdir(folder):
        main(*sys.argv[1:])
