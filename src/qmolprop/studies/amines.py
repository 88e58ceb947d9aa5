"""`qmolprop reproduce amines`: the amine paper's experiments, and the controls that it lacks."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from qmolprop import progress
from qmolprop.datasets.splits import assign_folds, molecule_groups
from qmolprop.errors import check_choice
from qmolprop.evaluation.crossval import Entry, make_folds
from qmolprop.features.featurizer import Featurizer
from qmolprop.models.catalog import Recipe
from qmolprop.models.controls import STRONG_BASELINE
from qmolprop.models.neural.hybrid import HEADS
from qmolprop.models.presets import PRESETS
from qmolprop.parallel import run_jobs
from qmolprop.quantum import DEVICES
from qmolprop.studies import amine_heads
from qmolprop.studies.amine_cells import STRATEGIES, TEST_DEVICE, Job, Variant
from qmolprop.studies.amine_report import amine_report
from qmolprop.studies.outcome import Outcome
from qmolprop.workflows.tasks import Task, dataset_task


@dataclass(frozen=True)
class Budget:
    """`narrowing` divides Table S2's widths; `rows` limits each property's table."""

    rows: int | None
    folds: int
    epochs: int
    narrowing: int
    learning_rate: float
    batch_size: int = 64
    scale_targets: bool = True  # a graph network needs the paper's 300 epochs to do without
    scanned_qubits: tuple[int, ...] = (4, 9, 16, 49, 156)


class Protocol(NamedTuple):
    """How folds are made, the epoch is picked, and networks are trained."""

    split: str
    picks_epoch_on_test: bool
    training: str


BUDGETS = {
    "quick": Budget(rows=600, folds=3, epochs=12, narrowing=32, learning_rate=5e-3),
    "standard": Budget(rows=2500, folds=5, epochs=20, narrowing=16, learning_rate=3e-3),
    "paper": Budget(
        rows=None,
        folds=5,
        epochs=300,
        narrowing=1,
        learning_rate=1e-3,
        batch_size=128,
        scale_targets=False,
    ),
}
# The paper's protocol, then one step at a time to ours. Only our training sees the temperature.
PROTOCOLS = {
    "paper": Protocol("stratified", True, "paper"),
    "paper+inner-epoch": Protocol("stratified", False, "paper"),
    "paper+inner-epoch+molecule-folds": Protocol("molecule", False, "paper"),
    "default+row-folds": Protocol("stratified", False, "default"),
    "default": Protocol("molecule", False, "default"),
}
# The paper builds its hybrids on each property's best classical network.
_HYBRID_ENCODERS = {"viscosity": ("mlp", "dmpnn"), "melting_point": ("egc",)}
PARTS = ("tables", "noise", "controls", "heads")
_QUBITS = (4, 9)
_NARROWEST = 32
Plan = dict[tuple[str, str], list[Variant]]  # a protocol and a model, and the hybrids on it


def reproduce_amines(
    folder: Path,
    budget: str | Budget = "quick",
    *,
    properties: Sequence[str] = (),
    parts: Sequence[str] = (),
    device: str = "cpu",
    seed: int = 0,
) -> Outcome:
    """Run the study and write its report into `folder`.

    All five properties and all `PARTS` are the default. The first property gets the scan over
    qubit counts.
    """
    if isinstance(budget, str):
        check_choice("budget", budget, BUDGETS)
        budget = BUDGETS[budget]
    for name in properties:
        check_choice("property", name, PRESETS)
    for part in parts:
        check_choice("part", part, PARTS)
    parts = [part for part in PARTS if part in (parts or PARTS)]
    folder.mkdir(parents=True, exist_ok=True)
    tasks = [
        _limited(dataset_task(name), budget, seed) for name in dict.fromkeys(properties or PRESETS)
    ]
    shared = {"device": device, "random_state": seed}
    tables = []
    for task in tasks:
        plan = _plan(task.name, parts, budget.scanned_qubits if task is tasks[0] else ())
        jobs = list(_jobs(task, plan, budget, shared, folder / "cells"))
        jobs.sort(key=lambda job: -len(job.variants))  # long ones first, so no core waits long
        results = run_jobs((job.run for job in jobs), batch_size=1)
        found = pd.concat(progress.track(results, task.name, len(jobs)), ignore_index=True)
        tables.append(found.join(task.table["smiles"], on="row"))
    settings = asdict(budget) | {"properties": [task.name for task in tasks]}
    settings |= {"parts": parts, "seed": seed}
    settings["networks"] = {
        f"{task.name} {name}": _recipe(task.name, name, budget, {}).estimator().get_params()
        for task in tasks
        for name in PRESETS[task.name]
    }
    report, metrics = amine_report(pd.concat(tables, ignore_index=True), tasks, settings)
    return Outcome(metrics, report.write(folder, settings))


def _limited(task: Task, budget: Budget, seed: int) -> Task:
    share = 1 if budget.rows is None else budget.rows / len(task.table)
    return task.sample(round(task.table["smiles"].nunique() * share), seed)


def _jobs(task: Task, plan: Plan, budget: Budget, shared: dict, cells: Path) -> Iterator[Job]:
    target = task.targets[0]
    y, groups = task.table[target].to_numpy(), molecule_groups(task.table)
    features = cache(lambda names, columns: Featurizer(names, columns).transform(task.table))
    seed = shared["random_state"]
    folds = cache(
        lambda split: make_folds(
            assign_folds(task.table, split, budget.folds, seed=seed, target=target)
        )
    )
    for (name, model), variants in plan.items():
        protocol = PROTOCOLS[name]
        recipe = _recipe(task.name, model, budget, shared | {"recipe": protocol.training})
        names = recipe.feature_names(bond_task=False)
        X = features(names, task.descriptors if protocol.training == "default" else ())
        entry = Entry(model, name, names, recipe.estimator(), X)
        for fold in folds(protocol.split):
            yield Job(
                task.name, entry, variants, y, groups, fold, protocol.picks_epoch_on_test, cells
            )


def _plan(name: str, parts: Sequence[str], scanned_qubits: tuple[int, ...]) -> Plan:
    encoders, (mlp, gnn) = _HYBRID_ENCODERS.get(name, ("mlp",)), PRESETS[name]
    plan: Plan = {}

    def add(protocol: str, models: Sequence[str], variants: Sequence[Variant] = ()) -> None:
        for model in models:
            plan[protocol, model] = [*dict.fromkeys([*plan.get((protocol, model), []), *variants])]

    if "tables" in parts:
        add("paper", [mlp, gnn, f"{mlp}+{gnn}"])
        add("paper", encoders, [Variant(strategy, n) for n in _QUBITS for strategy in STRATEGIES])
    if "noise" in parts:
        for noise in (None, TEST_DEVICE):
            add("paper", encoders, [Variant(strategy, 4, noise=noise) for strategy in STRATEGIES])
        if name == "pka":
            add("paper", encoders, [Variant("finetune", 4, noise=device) for device in DEVICES])
    if "controls" in parts:
        for protocol in PROTOCOLS:
            add(protocol, encoders[:1])
        add("default", encoders[:1], _controlled_variants(scanned_qubits))
        add("default", [STRONG_BASELINE, "median"])
    if "heads" in parts:
        ladder = Variant("finetune", amine_heads.N_QUBITS)
        designs = [ladder._replace(design=design) for design in amine_heads.DESIGNS]
        add("default", encoders[:1], [ladder, ladder._replace(head="classical"), *designs])
    return plan


def _controlled_variants(scanned_qubits: tuple[int, ...]) -> list[Variant]:
    variants = [Variant(s, n, head) for n in _QUBITS for s in STRATEGIES for head in HEADS]
    for n in scanned_qubits:
        frozen = Variant("frozen", n)
        variants += [frozen, frozen._replace(noise=TEST_DEVICE), frozen._replace(head="classical")]
    return variants


def _recipe(name: str, model: str, budget: Budget, settings: dict) -> Recipe:
    """Return Table S2's network, narrowed, or a baseline with its defaults."""
    if model in (STRONG_BASELINE, "median"):
        return Recipe(model, settings)
    mlp, gnn = PRESETS[name].values()
    sizes = asdict(budget)
    sizes["width"] = max(_NARROWEST, gnn["width"] // budget.narrowing)
    if "mlp" in model:
        sizes["hidden"] = tuple(
            max(_NARROWEST, width // budget.narrowing) for width in mlp["hidden"]
        )
    recipe = Recipe(model, sizes | settings, preset=name)
    if "pcfp" in recipe.feature_names(False) and find_spec("skfp") is None:
        return replace(recipe, features="maccs+avalon")  # the report names the features used
    return recipe
