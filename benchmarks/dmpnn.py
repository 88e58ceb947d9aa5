"""Our D-MPNN against Chemprop's: python -m benchmarks.dmpnn [FOLDS_FOLDER]

Both are 300 wide and 3 deep, train in batches of 64, and have their graphs made beforehand. With a
folder of tables (smiles, maybe temperature_K, a target, fold), ours is also scored on those folds.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import lightning
import pandas as pd
from chemprop import data, models, nn
from joblib import parallel_config

from benchmarks.timing import header, row
from qmolprop.features.graph_rows import graph_rows
from qmolprop.models import GNN
from qmolprop.models.catalog import Recipe
from qmolprop.workflows.compare import compare
from qmolprop.workflows.tasks import dataset_task, table_task

EPOCHS = 3


def chemprop_rate(smiles, y):
    points = [
        data.MoleculeDatapoint.from_smi(s, y=value[None])
        for s, value in zip(smiles, y, strict=True)
    ]
    dataset = data.MoleculeDataset(points)
    dataset.cache = True
    model = models.MPNN(nn.BondMessagePassing(), nn.NormAggregation(), nn.RegressionFFN())
    quiet = dict.fromkeys(
        ["logger", "enable_checkpointing", "enable_progress_bar", "enable_model_summary"], False
    )
    trainer = lightning.Trainer(max_epochs=EPOCHS, accelerator="cpu", **quiet)
    start = time.perf_counter()
    trainer.fit(model, data.build_dataloader(dataset, batch_size=64))
    return EPOCHS * len(y) / (time.perf_counter() - start)


def our_rate(table, y):
    rows, start = graph_rows(table), time.perf_counter()
    GNN("dmpnn", epochs=EPOCHS).fit(rows, y, validation=(rows[:1], y[:1]))
    return EPOCHS * len(y) / (time.perf_counter() - start)


def speed():
    header("Table", "qmolprop (molecules/s)", "Chemprop (molecules/s)", "Ratio")
    for name in ("boiling_point", "pka", "melting_point"):
        task = dataset_task(name).sample(2500, seed=0)
        y = task.table[task.targets[0]].to_numpy()
        y = (y - y.mean()) / y.std()
        ours, theirs = our_rate(task.table, y), chemprop_rate(task.table["smiles"], y)
        row(name, ours, theirs, ours / theirs)


def accuracy(folder):
    header("Table", "MAE over the folds", "Seconds a fold")
    for path in sorted(folder.glob("*.csv")):
        task = table_task(path, [pd.read_csv(path).columns[-2]], folds_column="fold")
        with TemporaryDirectory() as scratch, parallel_config(n_jobs=-1):
            scores = compare(task, [Recipe("dmpnn")], Path(scratch), controls=False).metrics
        row(path.stem, scores["mae"][0], scores["fit_seconds"][0])


if __name__ == "__main__":
    speed()
    if len(sys.argv) > 1:
        accuracy(Path(sys.argv[1]))
