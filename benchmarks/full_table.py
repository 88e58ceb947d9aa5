"""Each quantum model on all of the bond table: python -m benchmarks.full_table"""

import resource
from concurrent.futures import ProcessPoolExecutor

from benchmarks.timing import header, row, seconds
from qmolprop.datasets.bonds import load_bonds
from qmolprop.features.featurizer import Featurizer
from qmolprop.models.catalog import Recipe


def fit(name, X, y, train):
    model = Recipe(name).estimator()
    time = seconds(lambda: model.fit(X[train], y[train]), 0, warm_up=False)
    error = abs(model.predict(X[~train]) - y[~train]).mean()
    return time, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20, error


if __name__ == "__main__":
    table = load_bonds().table
    X, y = Featurizer("paper").transform(table), table["bde"].to_numpy()
    train = ~table["skeleton"].isin(table["skeleton"][table["set"] == "valid"]).to_numpy()
    header(
        f"Fit on {train.sum():,} bonds",
        "Seconds",
        "Peak memory (GB)",
        "MAE on the validation split",
    )
    for name in ("vqr", "qsvr", "qnn", "qcnn", "qrf"):
        with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
            row(name, *fresh.submit(fit, name, X, y, train).result())
