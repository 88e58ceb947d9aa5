"""From a model's name and settings to an estimator and its features."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from qmolprop.errors import InputError, check_choice
from qmolprop.lazy import import_name
from qmolprop.models.base import Regressor
from qmolprop.models.meta.delta import Delta
from qmolprop.models.meta.search import Search
from qmolprop.models.presets import PAPER_GRIDS, PAPER_TRAINING, PRESETS
from qmolprop.models.settings import check_settings
from qmolprop.models.table import MODELS
from qmolprop.quantum import Circuit

# Family -> the label of each twin that a model has to beat, and the settings that make it.
_CONTROLS: dict[str, dict[str, dict[str, Any]]] = {
    "quantum": {"unentangled": {"entanglement": "none"}},
    "hybrid": {"unentangled": {"head": "unentangled"}, "control": {"head": "classical"}},
    "classical": {},
}


@dataclass(frozen=True)
class Recipe:
    """A model by name. `settings` are its constructor's arguments, or its encoder's.

    With a `baseline` (`shipped`, or `column` for the task's last descriptor) it learns the
    difference from that, after any `calibration`; see `Delta`.
    """

    model: str
    settings: dict[str, Any] = field(default_factory=dict)
    features: str | None = None
    preset: str | None = None
    search: str | None = None
    baseline: str | None = None
    calibration: str = "none"

    def __post_init__(self) -> None:
        check_choice("model", self.model, MODELS)
        if self.calibration != "none" and self.baseline is None:
            raise InputError("A calibration needs the --baseline that it corrects.")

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
        if not names and estimator.needs_descriptors:
            names = ["rich" if bond_task else "physchem"]
        if estimator.reads_positions:
            names.insert(0, "conformer")
        if estimator.reads_graphs or self.baseline == "shipped":
            names.insert(0, "graph")
        return "+".join(names)

    def controls(self) -> dict[str, "Recipe"]:
        """Return the twins that a quantum or hybrid model has to beat, by label."""
        return {
            label: replace(self, settings=self.settings | change)
            for label, change in _CONTROLS[MODELS[self.model].family].items()
        }

    @property
    def is_papers(self) -> bool:
        """Whether this follows a paper's choices and not our defaults."""
        return (self._preset() | self.settings).get("recipe") == "paper"

    @property
    def _networks(self) -> list[str]:
        """The names under which the papers' presets and grids know this model's parts."""
        return (MODELS[self.model].base or self.model).split("+")

    def _configured(self) -> Regressor:
        estimator, settings = _build(self.model), self._preset() | self.settings
        for part in _parts(estimator):
            part.set_params(**{k: v for k, v in settings.items() if k in part.get_params(False)})
        return estimator

    def _grid(self, estimator: Regressor) -> dict[str, list]:
        """Return the values to search, for the settings that are not fixed."""
        check_choice("grid", self.search, ("small", "paper"))
        grid, prefix = (
            _parts(estimator)[-1].search_grid,
            "base__" if MODELS[self.model].base else "",
        )
        if self.search == "paper":
            grid = PAPER_GRIDS.get(self._networks[-1], grid)
        fixed = set(self.settings)
        if any(isinstance(value, Circuit) for value in estimator.get_params().values()):
            fixed |= set(getattr(estimator, "replaced_by_circuit", ()))
        return {prefix + name: values for name, values in grid.items() if name not in fixed}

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
    parts = [part for recipe in recipes for part in _parts(recipe._configured())]
    # Every model may be given the seed, and the device that all of them run on anyway.
    known = {name for part in parts for name in part.get_params(False)} | {"random_state"}
    for recipe in recipes:
        for name, value in recipe.settings.items():
            if (name, value) != ("device", "cpu"):
                check_choice("setting", name, sorted(known))
    for part in parts:
        check_settings(part)
    if all(r.features == "graph" and r.feature_names(False) != "graph" for r in recipes):
        raise InputError("Only graph networks read the graph features.")
    if all(r.search is not None and not r._grid(r._configured()) for r in recipes):
        raise InputError("There is no setting left to search. Leave out --search.")


def _build(name: str) -> Regressor:
    model = MODELS[name]
    base = {"base": _build(model.base)} if model.base else {}
    return import_name(model.place)(**base, **(model.arguments or {}))


def _parts(estimator: Regressor) -> list[Regressor]:
    base = getattr(estimator, "base", None)
    return [estimator, base] if isinstance(base, Regressor) else [estimator]
