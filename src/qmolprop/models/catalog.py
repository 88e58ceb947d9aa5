"""From a model's name and settings to an estimator and its features."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

import torch  # noqa: F401 (its import searches all loaded modules, so it is quicker when first)

# isort: split
import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import ParameterGrid
from sklearn.pipeline import Pipeline, make_pipeline

from qmolprop.errors import InputError, check_choice
from qmolprop.lazy import import_name
from qmolprop.models.base import Grid, Regressor
from qmolprop.models.meta.delta import Delta
from qmolprop.models.meta.search import Search
from qmolprop.models.neural.hybrid import Hybrid
from qmolprop.models.presets import PAPER_GRIDS, PAPER_TRAINING, PRESETS
from qmolprop.models.quantum.quantum_kernel import QuantumKernelRegressor
from qmolprop.models.quantum.variational import VQR
from qmolprop.models.settings import changed_settings, check_settings
from qmolprop.models.table import MODELS
from qmolprop.quantum import Circuit

_SMALL_GRID_POINTS = 6


@dataclass(frozen=True)
class Recipe:
    """A model, by name or as an estimator. `settings` are its arguments, or those of its parts.

    With a `baseline` (`shipped`, or `column` for the task's last descriptor) it learns the
    difference from that, after any `calibration`; see `Delta`. A search's grid is refined until it
    has `min_search_points`.
    """

    model: str | BaseEstimator
    settings: dict[str, Any] = field(default_factory=dict)
    features: str | None = None
    preset: str | None = None
    search: str | None = None
    baseline: str | None = None
    calibration: str = "none"
    label: str | None = None
    min_search_points: int = 1

    def __post_init__(self) -> None:
        if isinstance(self.model, str):
            check_choice("model", self.model, MODELS)
        elif isinstance(self.model, type) or not hasattr(self.model, "get_params"):
            raise InputError(f"{self.model!r} is no model's name, and no scikit-learn estimator.")
        if not isinstance(self.features, str | None):
            raise InputError('Join the feature sets by +, as in "physchem+morgan".')
        if self.calibration != "none" and self.baseline is None:
            raise InputError("A calibration needs the --baseline that it corrects.")

    @property
    def name(self) -> str:
        """The label, or else the model's own name."""
        return self.label or (
            self.model if isinstance(self.model, str) else type(self.model).__name__
        )

    @property
    def family(self) -> str:
        part = self.quantum_part()
        return "classical" if part is None else "hybrid" if isinstance(part, Hybrid) else "quantum"

    @property
    def n_search_points(self) -> int:
        """How many settings a fit tries."""
        estimator = self._configured()
        if self.search is None or not (grid := self._grid(estimator)):
            return getattr(estimator, "n_candidates", 1)
        return len(ParameterGrid(grid))

    @property
    def starts_from_encoder(self) -> bool:
        return getattr(self.estimator(), "starts_from_encoder", False)

    def parts(self) -> list[Any]:
        """Return the configured estimator, and then those inside it."""
        return _parts(self._configured())

    def quantum_part(self) -> Any:
        """Return the estimator that runs a circuit, or None."""
        kinds = VQR, QuantumKernelRegressor, Hybrid
        having = (part for part in self.parts() if isinstance(part, kinds))
        return next((part for part in having if getattr(part, "head", "") != "classical"), None)

    def seeded(self, seed: int, repeat: int = 0) -> Recipe:
        """Return it with its settings' seed, or else `seed` plus an estimator's; plus `repeat`."""
        given = self.settings.get("random_state")
        if not isinstance(given, Integral):
            own = getattr(self.model, "random_state", 0)
            given = seed + (int(own) if isinstance(own, Integral) else 0)
        return replace(self, settings=self.settings | {"random_state": int(given) + repeat})

    def estimator(self) -> Regressor:
        """Return the unfitted estimator. Settings that it does not have are left out."""
        estimator = self._configured()
        if self.search is not None and (grid := self._grid(estimator)):
            estimator = Search(estimator, grid)
        if self.baseline is None:
            return estimator
        return Delta(estimator, self.baseline, self.calibration)  # type: ignore[arg-type]

    def feature_names(self, bond_task: bool) -> str:
        """Return the feature sets to use, joined by `+`."""
        estimator = _build(self.model)
        chosen = (self.features or self._preset().get("features") or "").lower().split("+")
        names = [name for name in chosen if name not in ("", "graph", "conformer")]
        if not names and getattr(estimator, "needs_descriptors", True):
            names = ["rich" if bond_task else "physchem"]
        if getattr(estimator, "reads_positions", False):
            names.insert(0, "conformer")
        if getattr(estimator, "reads_graphs", False) or self.baseline == "shipped":
            names.insert(0, "graph")
        return "+".join(names)

    def controls(self, min_search_points: int = 1) -> dict[str, Recipe]:
        """Return, by suffix, the controls that are made from a quantum or hybrid model."""
        part = self.quantum_part()

        def twin(**changes: Any) -> Recipe:
            return replace(self, settings=self.settings | changes, label=None)

        if part is None:
            return {}
        self._refuse_searched("head" if isinstance(part, Hybrid) else "entanglement")
        if isinstance(part, Hybrid):
            return {"unentangled": twin(head="unentangled"), "control": twin(head="classical")}
        own = part.circuit if isinstance(part, VQR) else part.feature_map
        settings = {name: v for name, v in self.settings.items() if name == "random_state"}
        if is_scaled := getattr(part, "scale_features", True):
            settings["n_qubits"] = own.n_features if isinstance(own, Circuit) else part.n_qubits
            settings["recipe"] = getattr(part, "recipe", "default")
        inputs = replace(
            self,
            model=self._behind_preprocessing("angle-svr" if is_scaled else "svr"),
            settings=settings,
            label=None,
            min_search_points=min_search_points,
        )
        return {"unentangled": twin(entanglement="none"), "inputs": inputs}

    def _refuse_searched(self, setting: str) -> None:
        """A search inside the user's estimator would undo the setting that makes its twin."""
        for part in self.parts():
            for name in ("param_grid", "param_distributions", "grid"):
                grids = getattr(part, name, None) or []
                for grid in grids if isinstance(grids, list) else [grids]:
                    if any(key.rpartition("__")[2] == setting for key in grid):
                        raise InputError(
                            f"{self.name} searches its {setting}, so it can have no unentangled "
                            "twin. Enter each choice as a model of its own."
                        )

    def _behind_preprocessing(self, control: str) -> str | BaseEstimator:
        """Return the control behind the steps of any `Pipeline` that leads to the circuit."""
        steps = [
            step
            for part in self.parts()
            if isinstance(part, Pipeline) and Recipe(part[-1]).quantum_part() is not None
            for _, step in part.steps[:-1]
        ]
        return make_pipeline(*steps, _build(control)) if steps else control

    @property
    def is_papers(self) -> bool:
        """Whether this follows a paper's choices and not our defaults."""
        return (self._preset() | self.settings).get("recipe") == "paper"

    @property
    def _networks(self) -> list[str]:
        """The names under which the papers' presets and grids know this model's parts."""
        if not isinstance(self.model, str):
            return [self.name]
        return (MODELS[self.model].base or self.model).split("+")

    def _configured(self) -> Regressor:
        estimator, settings = _build(self.model), self._preset() | self.settings
        if self.search is not None:  # a model that searches by itself gets a small grid's budget
            settings = {"n_candidates": _SMALL_GRID_POINTS} | settings
        for part in _parts(estimator):
            own = part.get_params(False)
            changes = {name: value for name, value in settings.items() if name in own}
            seeds = changes.get("random_state"), own.get("random_state")
            if part is not estimator and all(isinstance(seed, Integral) for seed in seeds):
                changes["random_state"] = sum(seeds)  # an ensemble's members stay distinct
            part.set_params(**changes)
        return estimator

    def _grid(self, estimator: Regressor) -> dict[str, list]:
        """Return the values to search, for the settings that are not fixed."""
        check_choice("grid", self.search, ("small", "paper"))
        base = getattr(estimator, "base", None)
        grid, prefix = getattr(base or estimator, "search_grid", {}), "base__" if base else ""
        if self.search == "paper":
            grid = PAPER_GRIDS.get(self._networks[-1], grid)
        fixed = set(self.settings)
        if any(isinstance(value, Circuit) for value in estimator.get_params().values()):
            fixed |= set(getattr(estimator, "replaced_by_circuit", ()))
        if not isinstance(self.model, str):
            fixed |= set(changed_settings(base or estimator, grid))
        grid = {prefix + name: values for name, values in grid.items() if name not in fixed}
        return _refined(grid, self.min_search_points)

    def _preset(self) -> dict[str, Any]:
        if self.preset is None:
            return {}
        check_choice("preset", self.preset, PRESETS)
        chosen, settings = PRESETS[self.preset], dict(PAPER_TRAINING)
        for name in self._networks:
            if name not in chosen:
                raise InputError(
                    f"The {self.preset} preset is for {' and '.join(chosen)}, not {name}."
                )
            settings |= chosen[name]
        return settings


def check_recipes(recipes: Sequence[Recipe]) -> None:
    """Raise `InputError`, before any work, for a setting that is impossible or that none uses."""
    parts = [part for recipe in recipes for part in recipe.parts()]
    # Every model may be given the seed, and the device that all of them run on anyway.
    known = {name for part in parts for name in part.get_params(False)} | {"random_state"}
    for recipe in recipes:
        for name, value in recipe.settings.items():
            if (name, value) != ("device", "cpu"):
                check_choice("setting", name, sorted(known))
    for part in parts:
        if isinstance(part, Regressor):
            check_settings(part)
    if all(r.features == "graph" and r.feature_names(False) != "graph" for r in recipes):
        raise InputError("Only graph networks read the graph features.")
    if all(r.search is not None and not r._grid(r._configured()) for r in recipes):
        raise InputError("There is no setting left to search. Leave out --search.")


def _build(given: str | BaseEstimator) -> Any:
    if not isinstance(given, str):
        return clone(given)
    model = MODELS[given]
    base = {"base": _build(model.base)} if model.base else {}
    return import_name(model.place)(**base, **(model.arguments or {}))


def _parts(estimator: Any) -> list[Any]:
    """Return the estimator and the unfitted ones inside it."""
    inside = [part for part in estimator.get_params().values() if isinstance(part, BaseEstimator)]
    return [estimator, *(part for part in inside if not hasattr(part, "n_features_in_"))]


def _refined(grid: Grid, n_points: int) -> Grid:
    """Return the grid with enough values between those of its first continuous setting."""
    for name, values in grid.items():
        others = len(ParameterGrid(grid)) // len(values)
        if len(values) * others < n_points and all(isinstance(v, float) and v > 0 for v in values):
            spread = np.geomspace(min(values), max(values), -(-n_points // others))
            return grid | {name: [float(f"{value:.3g}") for value in spread]}
    return grid
