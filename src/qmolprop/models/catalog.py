"""From a model's name and settings to an estimator and its features."""

from dataclasses import dataclass, field, replace
from typing import Any

from sklearn.base import BaseEstimator

from qmolprop.errors import InputError, check_choice
from qmolprop.models.classical.support_vector import QSVR, SVR
from qmolprop.models.classical.trees import GradientBoosting, RandomForest
from qmolprop.models.meta.auto import Auto
from qmolprop.models.meta.delta import Delta
from qmolprop.models.meta.stacking import Linear, Stack
from qmolprop.models.meta.wrappers import Median, Search
from qmolprop.models.neural.bond_network import BondNetwork
from qmolprop.models.neural.classical import GNN, MLP, PaiNNRegressor
from qmolprop.models.neural.hybrid import Hybrid
from qmolprop.models.presets import GRIDS, PAPER_TRAINING, PRESETS
from qmolprop.models.quantum.multiple_kernels import MKL
from qmolprop.models.quantum.variational import QCNN, QNN, QRF, VQR
from qmolprop.models.table import MODELS
from qmolprop.nn.encoders.graph_networks import KINDS

_CLASSES = {
    "auto": Auto,
    "vqr": VQR,
    "qsvr": QSVR,
    "qnn": QNN,
    "qcnn": QCNN,
    "qrf": QRF,
    "mkl": MKL,
    "linear": Linear,
    "stack": Stack,
    "painn": PaiNNRegressor,
    "median": Median,
    "svr": SVR,
    "rf": RandomForest,
    "gbm": GradientBoosting,
    "mlp": MLP,
    "bondnet": BondNetwork,
}
# Every model may be given these; the ones that have no use for them ignore them.
_SHARED_SETTINGS = {"random_state": 0, "device": "cpu"}
_MAY_BE_ZERO = {"dropout", "epsilon", "jitter", "random_state", "reps", "weight_decay"}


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

    def estimator(self) -> BaseEstimator:
        """Return the unfitted estimator. Settings that it does not have are left out."""
        tuned = self._tuned()
        return tuned if self.baseline is None else Delta(tuned, self.baseline, self.calibration)

    def _tuned(self) -> BaseEstimator:
        estimator = self._plain()
        settings = self._preset() | self.settings
        for part in _parts(estimator):
            part.set_params(**{k: v for k, v in settings.items() if k in part.get_params(False)})
        if self.search is None:
            return estimator
        check_choice("grid", self.search, GRIDS)
        prefix = "base__" if isinstance(estimator, Hybrid) else ""
        grid = GRIDS[self.search].get(self._encoders[-1], {})
        grid = {prefix + key: values for key, values in grid.items() if key not in self.settings}
        return Search(estimator, grid) if grid else estimator

    def feature_names(self, bond_task: bool) -> str:
        """Return the feature sets to use, joined by `+`."""
        chosen = (self.features or self._preset().get("features") or "").lower().split("+")
        numeric = [name for name in chosen if name not in ("", "graph", "conformer")]
        plain = self._plain()
        reads_graphs = getattr(plain, "reads_graphs", False)
        if not numeric and (not reads_graphs or {"mlp", "auto"} & set(self._encoders)):
            numeric = ["rich" if bond_task else "physchem"]
        graph = ["graph"] * (reads_graphs or self.baseline == "shipped")
        return "+".join([*graph, *["conformer"] * hasattr(plain, "reads_positions"), *numeric])

    def controls(self) -> dict[str, "Recipe"]:
        """Return the twins that a quantum or hybrid model has to beat, by label."""
        changes = {
            "quantum": {"unentangled": {"entanglement": "none"}},
            "hybrid": {"unentangled": {"head": "unentangled"}, "control": {"head": "classical"}},
        }.get(MODELS[self.model][0], {})
        return {
            label: replace(self, settings=self.settings | change)
            for label, change in changes.items()
        }

    @property
    def knows_bond_table(self) -> bool:
        """Whether it starts from the shipped bond model, which has seen the public bond table."""
        fine_tunes = self.model == "bondnet" and self.settings.get("strategy") == "finetune"
        return fine_tunes or self.model == "auto" or self.baseline == "shipped"

    @property
    def is_papers(self) -> bool:
        """Whether this follows a paper's recipe and not our defaults."""
        return (self._preset() | self.settings).get("recipe") == "paper"

    @property
    def _encoders(self) -> list[str]:
        return self.model.removeprefix("hq-").split("+")

    def _plain(self) -> BaseEstimator:
        *beside, name = self._encoders
        base = (
            GNN(name, hidden=MLP().hidden if beside else ()) if name in KINDS else _CLASSES[name]()
        )
        return Hybrid(base) if self.model.startswith("hq-") else base

    def _preset(self) -> dict[str, Any]:
        if self.preset is None:
            return {}
        check_choice("preset", self.preset, PRESETS)
        chosen, settings = PRESETS[self.preset], dict(PAPER_TRAINING)
        for name in self._encoders:
            if name not in chosen:
                raise InputError(
                    f"The {self.preset} preset is for {' and '.join(chosen)}, not {name}."
                )
            settings |= chosen[name]
        return settings


def check_settings(recipes: list[Recipe]) -> None:
    """Raise `InputError` for a setting that none of the models has, or with an impossible value."""
    defaults = {
        k: v for r in recipes for p in _parts(r._plain()) for k, v in p.get_params(False).items()
    }
    defaults |= _SHARED_SETTINGS
    if all(r.features == "graph" and r.feature_names(False) != "graph" for r in recipes):
        raise InputError("Only graph networks read the graph features.")
    for name, value in {k: v for recipe in recipes for k, v in recipe.settings.items()}.items():
        check_choice("setting", name, defaults)
        if not _is_sensible(name, value, defaults[name]):
            raise InputError(f"{name} cannot be {value!r}; its default is {defaults[name]!r}.")


def _is_sensible(name: str, value: Any, default: Any) -> bool:
    if name == "noise" or isinstance(default, str | bool):
        return name == "noise" or isinstance(value, type(default))
    if isinstance(default, tuple):
        return isinstance(value, tuple) and all(_is_sensible(name, width, 1) for width in value)
    if value is None:
        return default is None
    is_real = isinstance(default, float) or name in ("bandwidth", "alpha")
    if not isinstance(value, int | float if is_real else int) or name == "base":
        return False
    highest = {"dropout": 0.99, "max_features": 1}.get(name, 2**31)
    return 0 < value <= highest or (value == 0 and name in _MAY_BE_ZERO)


def _parts(estimator: BaseEstimator) -> list[BaseEstimator]:
    return [estimator, estimator.base] if isinstance(estimator, Hybrid) else [estimator]
