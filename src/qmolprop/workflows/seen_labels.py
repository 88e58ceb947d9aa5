"""Whether a model would be scored on labels that it starts out knowing."""

import warnings
from collections.abc import Sequence

import numpy as np

from qmolprop.errors import InputError
from qmolprop.features.graph_rows import graph_rows
from qmolprop.models.catalog import Recipe
from qmolprop.pretrained.encoder import shipped_encoder
from qmolprop.workflows.tasks import Task

_CHECKED_ROWS = 300
_SAME_LEVEL_KCAL_MOL = 0.7  # a median error; G4 values and measurements lie farther off


def check_unseen(task: Task, recipes: Sequence[Recipe]) -> str | None:
    """Raise `InputError` on the bond table itself. For a likely copy, warn, and return the text."""
    if not task.of_bonds or not any(recipe.starts_from_encoder for recipe in recipes):
        return None
    if task.name == "bde":
        raise InputError(
            "That starts from the shipped bond model, which was trained on this data set, so "
            "no error measured on it would be honest. Use bondnet from scratch."
        )
    for target in task.targets:
        known = task.table.dropna(subset=target)
        rows = known.sample(min(len(known), _CHECKED_ROWS), random_state=0)
        shipped = shipped_encoder().embed(graph_rows(rows)).member_energies.mean(axis=1)
        error = np.median(np.abs(shipped.T - rows[target].to_numpy()), axis=1).min()
        if error < _SAME_LEVEL_KCAL_MOL:
            text = (
                f"The shipped bond model already gives {target} to {error:.2f} kcal/mol, so these "
                "values may come from the table that it learnt. If so, the held-out errors of a "
                "model that starts from it are flattered. Use bondnet from scratch."
            )
            warnings.warn(text, stacklevel=2)
            return text
    return None
