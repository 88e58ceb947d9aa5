"""Who takes part in a comparison: the user's models, their controls, and the pairs to judge."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from qmolprop.errors import InputError
from qmolprop.models.catalog import Recipe

STRONG_BASELINE, BEST = "gbm", "best"
_MAX_MODELS_IN_ALL_PAIRS = 8
Pair = tuple[str, str]


class LineUp(NamedTuple):
    """Recipes by label. `controls` lists those of each quantum or hybrid model."""

    recipes: dict[str, Recipe]
    entered: list[str]
    controls: dict[str, list[str]]
    other_pairs: list[Pair]

    @property
    def control_pairs(self) -> list[Pair]:
        return [(label, other) for label, others in self.controls.items() for other in others]

    def role(self, label: str) -> str:
        """Return `quantum`, `hybrid` or `classical` for the user's models, and else `control`."""
        return self.recipes[label].family if label in self.entered else "control"


def line_up(recipes: Sequence[Recipe], with_controls: bool, of_bonds: bool) -> LineUp:
    """Label the recipes, and add their controls. Of a user's settings, only twins inherit any."""
    if not recipes:
        raise InputError("Name at least one model.")
    n_points = max(recipe.n_search_points for recipe in recipes)
    entered = dict(zip(_labels(recipes, of_bonds), recipes, strict=True))
    opponents = {label: _opponents(r, n_points, of_bonds) for label, r in entered.items()}
    n_feature_sets = len({each[BEST].features for each in opponents.values()})
    found = LineUp(dict(entered), list(entered), {}, [])

    def add(label: str, control: Recipe) -> str:
        if label in entered and not _is_same(entered[label], control, of_bonds):
            label = f"{label} (control)"
        found.recipes.setdefault(label, control)
        return label

    for label, recipe in entered.items():
        own = recipe.controls(n_points) if with_controls else {}
        others = [add(f"{label}-{name}", control) for name, control in own.items()]
        for name, opponent in opponents[label].items() if with_controls else ():
            others.append(add(name + (n_feature_sets > 1) * f" [{opponent.features}]", opponent))
        if recipe.family != "classical":
            found.controls[label] = others
        else:
            found.other_pairs.extend((label, other) for other in others if other not in entered)
    if with_controls:
        add("median", replace(opponents[found.entered[0]][BEST], model="median", settings={}))
    if len(entered) <= _MAX_MODELS_IN_ALL_PAIRS:
        judged = set(map(frozenset, found.control_pairs))
        found.other_pairs.extend(p for p in combinations(entered, 2) if set(p) not in judged)
    return found


def _labels(recipes: Sequence[Recipe], of_bonds: bool) -> list[str]:
    counts = Counter(recipe.name for recipe in recipes)
    labels = [r.name + (counts[r.name] > 1) * f" [{r.feature_names(of_bonds)}]" for r in recipes]
    if repeated := [label for label, count in Counter(labels).items() if count > 1]:
        raise InputError(
            f"Two models are called {repeated[0]}. Give each a label, as in shallow=vqr,deep=vqr."
        )
    return labels


def _opponents(recipe: Recipe, n_points: int, of_bonds: bool) -> dict[str, Recipe]:
    """Return the classical models that face a recipe on its own features, with as much tuning."""
    plain = replace(recipe, model=STRONG_BASELINE, settings={}, preset=None, label=None)
    plain = replace(plain, features=recipe.feature_names(of_bonds), min_search_points=n_points)
    plain = replace(plain, features=plain.feature_names(of_bonds))
    best = replace(plain, model=BEST, settings={"n_candidates": max(3, n_points)}, search=None)
    return {STRONG_BASELINE: plain, BEST: best}


def _is_same(first: Recipe, second: Recipe, of_bonds: bool) -> bool:
    first_key, second_key = (
        (repr(recipe.estimator()), recipe.feature_names(of_bonds)) for recipe in (first, second)
    )
    return first_key == second_key
