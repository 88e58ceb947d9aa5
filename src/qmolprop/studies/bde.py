"""`qmolprop reproduce bde`: the bond paper's comparison, by its recipe and by our defaults."""

import shutil
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qmolprop.datasets.bonds import curate_bonds, load_bonds, read_bonds, sample_by_class
from qmolprop.datasets.curation import Curated, outliers
from qmolprop.datasets.splits import assign_folds, molecule_groups
from qmolprop.errors import check_choice
from qmolprop.evaluation import kernel_checks
from qmolprop.evaluation.crossval import Entry, cross_validate, make_folds
from qmolprop.features.bond_features import paper_features, rich_features
from qmolprop.features.graph_rows import graph_rows
from qmolprop.models import MLP, QSVR, Search
from qmolprop.models.catalog import Recipe
from qmolprop.models.controls import STRONG_BASELINE, LineUp, line_up
from qmolprop.models.meta.reduced import Reduced
from qmolprop.storage.cache import CHECKPOINTS
from qmolprop.studies.bde_report import CLASSICAL, QUANTUM, bde_report
from qmolprop.studies.outcome import Outcome


@dataclass(frozen=True)
class Budget:
    """`molecules` limits how many are read and checked; `search` tunes the defaults too."""

    molecules: int | None
    bonds: int
    folds: int
    cobyla_steps: int
    forest_members: int
    search: str | None = None


BUDGETS = {
    "quick": Budget(molecules=3000, bonds=4200, folds=3, cobyla_steps=150, forest_members=2),
    "standard": Budget(molecules=None, bonds=5000, folds=5, cobyla_steps=1000, forest_members=3),
    "paper": Budget(
        None, bonds=5000, folds=10, cobyla_steps=1000, forest_members=10, search="small"
    ),
}
PAPER_CIRCUIT = {
    "recipe": "paper",
    "feature_map": "zz",
    "feature_reps": 10,
    "reps": 10,
    "bandwidth": 1.0,
}
_MLP_GRID: dict[str, list] = {
    "hidden": [(32,), (64, 64)],
    "activation": ["relu", "tanh"],
    "weight_decay": [0.0, 0.1],
}


def reproduce_bde(
    folder: Path, budget: str | Budget = "quick", *, split: str = "molecule", seed: int = 0
) -> Outcome:
    """Run the study and write its report into `folder`. An interrupted call continues."""
    if isinstance(budget, str):
        check_choice("budget", budget, BUDGETS)
        budget = BUDGETS[budget]
    folder.mkdir(parents=True, exist_ok=True)
    curated = _curated(budget, seed)
    table = sample_by_class(curated.table, budget.bonds, seed=seed)
    graphs, y, groups = graph_rows(table), table["bde"].to_numpy(), molecule_groups(table)
    features = {"paper": paper_features(graphs), "rich": rich_features(graphs)}
    folds = make_folds(assign_folds(table, split, budget.folds, seed=seed, target="bde"))
    # The paper trims outliers. Only training rows are trimmed here, or the test would get easier.
    trimmed = [
        fold._replace(train=fold.train[~outliers(rows["bde"], rows["bond_type"])])
        for fold in folds
        for rows in [table.iloc[fold.train]]
    ]

    by_paper = _paper_entries(features["paper"], budget, seed)
    defaults = [Recipe(name, search=budget.search) for name in (*CLASSICAL, *QUANTUM)]
    everyone = line_up(defaults, with_controls=True, of_bonds=True)
    by_default = _default_entries(features, everyone, seed)
    predictions = pd.concat(
        [
            cross_validate(by_paper, y, trimmed, groups, folder / CHECKPOINTS),
            cross_validate(by_default, y, folds, groups, folder / CHECKPOINTS),
        ],
        ignore_index=True,
    ).join(table[["smiles", "bond_index", "bond_type"]], on="row")

    first = folds[0].train
    kernels = {"paper": Recipe("qsvr", PAPER_CIRCUIT).estimator(), "default": QSVR()}
    sweeps = {
        name: kernel_checks.bandwidth_sweep(
            model, features["paper"][first], y[first], groups[first]
        )
        for name, model in kernels.items()
    }
    removed = np.mean([len(a.train) - len(b.train) for a, b in zip(folds, trimmed, strict=True)])
    steps = {"sampled by bond class": len(table), "outliers in a training fold": round(removed)}
    curation = pd.concat([curated.summary(), pd.DataFrame(steps.items(), columns=["step", "rows"])])
    settings = asdict(budget) | {"split": split, "seed": seed}
    report, metrics = bde_report(predictions, everyone.control_pairs, sweeps, curation, settings)
    models = {" ".join(e.labels): e.estimator.get_params() for e in (*by_paper, *by_default)}
    page = report.write(folder, settings | {"models": models})
    shutil.rmtree(folder / CHECKPOINTS, ignore_errors=True)
    return Outcome(metrics, page)


def _curated(budget: Budget, seed: int) -> Curated:
    if budget.molecules is None:
        return load_bonds()
    raw = read_bonds()
    molecules = raw["molecule"].drop_duplicates()
    chosen = molecules.sample(min(budget.molecules, len(molecules)), random_state=seed)
    return curate_bonds(raw[raw["molecule"].isin(chosen)])


def _paper_entries(X: NDArray, budget: Budget, seed: int) -> list[Entry]:
    seeded = {"random_state": seed}
    circuit = {
        "optimizer": "cobyla",
        "max_iter": budget.cobyla_steps,
        "n_estimators": budget.forest_members,
    }
    estimators = {
        "svr": Recipe("svr", seeded, search="paper").estimator(),
        "rf": Recipe("rf", seeded, search="paper").estimator(),
        "mlp": Search(
            MLP(
                recipe="paper",
                dropout=0.0,
                epochs=15,
                batch_size=200,
                learning_rate=1e-2,
                random_state=seed,
            ),
            _MLP_GRID,
        ),
        **{name: Recipe(name, PAPER_CIRCUIT | circuit | seeded).estimator() for name in QUANTUM},
    }
    return [Entry(name, "paper", "paper", estimator, X) for name, estimator in estimators.items()]


def _default_entries(features: dict[str, NDArray], everyone: LineUp, seed: int) -> list[Entry]:
    recipes = {label: recipe.seeded(seed) for label, recipe in everyone.recipes.items()}
    entries = []
    for label, recipe in recipes.items():
        estimator = recipe.estimator()
        entries.append(Entry(label, "default", "paper", estimator, features["paper"]))
        # Quantum models reduce the features themselves; the others get the same six components.
        on_six = estimator if recipe.model in (*QUANTUM, "angle-svr") else Reduced(estimator)
        entries.append(Entry(label, "default", "rich", on_six, features["rich"]))
    strong = recipes[STRONG_BASELINE].estimator()
    return [*entries, Entry(STRONG_BASELINE, "default", "rich-unreduced", strong, features["rich"])]
