"""What a user's table has in common with the shipped property model: targets and molecules."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from qmolprop.chem.molecules import parse, skeleton
from qmolprop.errors import InputError
from qmolprop.features.graph_rows import GraphRows, graph_rows
from qmolprop.models.catalog import Recipe
from qmolprop.models.meta.shipped_baseline import ShippedTarget
from qmolprop.pretrained.properties.predictor import shipped_property_predictor, skeleton_hashes
from qmolprop.pretrained.properties.table import PROPERTIES
from qmolprop.tables.conditions import TEMPERATURE
from qmolprop.workflows.tasks import Task

_SHIPPED = {p.name.casefold(): p.name for p in PROPERTIES if not p.is_side}
_MAX_LISTED = 5


def shipped_target(task: Task, target: str) -> ShippedTarget | None:
    """Return the shipped property that a target is named after, at the task's temperatures."""
    if task.of_bonds or not task.has_molecules or target.casefold() not in _SHIPPED:
        return None
    found = ShippedTarget(_SHIPPED[target.casefold()])
    if TEMPERATURE.name in task.descriptors:  # the descriptors are the last columns of X
        column = task.descriptors.index(TEMPERATURE.name) - len(task.descriptors)
        return replace(found, temperature_column=column)
    return replace(
        found, temperature_K=task.fixed_conditions.get(TEMPERATURE.name, found.temperature_K)
    )


def shipped_errors(task: Task, target: str, graphs: GraphRows) -> NDArray[np.float64] | None:
    """Return the shipped model's absolute error on each row, if the target is one of its own."""
    if (shipped := shipped_target(task, target)) is None:
        return None
    rows = graphs.with_descriptors(task.table[list(task.descriptors)])
    values = shipped.estimate(shipped_property_predictor(), rows).values
    return np.abs(values - task.table[target].to_numpy())


def with_baselines(task: Task, recipes: Sequence[Recipe]) -> list[Recipe]:
    """Tell the recipes with a shipped baseline which property it is, or raise `InputError`."""
    if task.of_bonds or all(recipe.baseline != "shipped" for recipe in recipes):
        return list(recipes)
    target, *others = task.targets
    if others or (shipped := shipped_target(task, target)) is None:
        raise InputError(
            "The shipped baseline needs a bond_index column, or one target with the name and unit "
            f"of a shipped property: {', '.join(_SHIPPED.values())}."
        )
    errors = shipped_errors(task, target, graph_rows(task.table))
    assert errors is not None
    if len(lacking := task.table["smiles"][np.isnan(errors)].unique()):
        more = f" and {len(lacking) - _MAX_LISTED} more" if len(lacking) > _MAX_LISTED else ""
        raise InputError(
            f"The shipped model gives no {shipped.name} to start from for "
            f"{', '.join(lacking[:_MAX_LISTED])}{more}. Leave them out, or the baseline."
        )
    return [replace(r, shipped_target=shipped) if r.baseline == "shipped" else r for r in recipes]


def seen_by_trunk(task: Task, recipes: Sequence[Recipe]) -> NDArray[np.bool_]:
    """Mark the rows whose molecule the shipped network learnt, if a recipe starts from that."""
    if task.of_bonds or not task.has_molecules or not any(r.starts_from_encoder for r in recipes):
        return np.zeros(len(task.table), dtype=bool)
    keys = {smiles: skeleton(parse(smiles)) for smiles in task.table["smiles"].unique()}
    hashes = skeleton_hashes(task.table["smiles"].map(keys))
    return np.isin(hashes, shipped_property_predictor().seen_)


def seen_note(task: Task, is_seen: NDArray[np.bool_]) -> str:
    """Say how many of the molecules are seen ones."""
    smiles = task.table["smiles"]
    return (
        f"The shipped network that this starts from has learnt some property of "
        f"{smiles[is_seen].nunique():,} of these {smiles.nunique():,} molecules. That may flatter "
        "the errors on them, so the unseen ones are scored apart."
    )
