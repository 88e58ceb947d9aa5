"""The `auto` model's accuracy on tables with fixed folds.

    python -m benchmarks.auto FOLDER [GROUP...]

FOLDER holds pka.csv, viscosity.csv and so on, each with `smiles`, perhaps `temperature_K`, one
value and `fold`. A group such as `viscosity+vapor_pressure` is learnt together. A molecule has one
fold in every table, so no label of a test molecule reaches training.
"""

import sys
from pathlib import Path

import pandas as pd
from joblib import parallel_config

from qmolprop.models.catalog import Recipe
from qmolprop.workflows.compare import compare
from qmolprop.workflows.tasks import table_task

GROUPS = ("pka", "viscosity+vapor_pressure+boiling_point+melting_point")


def joined(folder, names):
    tables = [pd.read_csv(folder / f"{name}.csv") for name in names]
    table = pd.concat(
        t.rename(columns={t.columns[-2]: n}) for t, n in zip(tables, names, strict=True)
    )
    return table.fillna({"temperature_K": 298.15})


def main(folder, *groups):
    for group in groups or GROUPS:
        names = group.split("+")
        task = table_task(joined(Path(folder), names), names, folds_column="fold")
        with parallel_config(n_jobs=-1):
            outcome = compare(task, [Recipe("auto")], f"results/auto/{group}", controls=False)
        scores = outcome.metrics[["target", "mae", "mae_sd", "rmse", "r2", "fit_seconds"]]
        print(scores.to_string(index=False), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
