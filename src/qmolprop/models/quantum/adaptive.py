"""An ansatz that grows gate by gate, as in ADAPT-VQE (Grimsley and others, 2019)."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from qmolprop.models.base import Grid
from qmolprop.models.optimizers import Minimum
from qmolprop.models.quantum.objective import Objective
from qmolprop.models.quantum.variational import VQR, Member
from qmolprop.models.settings import Count, CountOrZero
from qmolprop.quantum import Circuit, w
from qmolprop.quantum.library import entangled_pairs, trainable_twin
from qmolprop.quantum.noise import IDEAL

_FLAT = 1e-6  # a gradient under this is rounding


@dataclass(eq=False, repr=False, kw_only=True)
class AdaptiveVQR(VQR):
    """A VQR that appends, up to `max_gates` times, the gate whose angle has the largest gradient.

    It starts from the feature map and `reps` layers, or from your `circuit`. The candidates are RX
    and RY on each qubit, and their controlled forms both ways on each pair of `entanglement`. After
    each new gate all weights get `max_iter` evaluations. `added_` lists the gates. The other
    parameters are `VQR`'s.
    """

    max_gates: Count = 40
    reps: CountOrZero = 0
    max_iter: Count = 25

    search_grid: ClassVar[Grid] = {"bandwidth": [0.8, 1.4, 2.4], "max_gates": [20, 60]}
    replaced_by_circuit: ClassVar[tuple] = ("n_qubits", "feature_map", "feature_reps", "reps")

    @property
    def circuit_(self) -> Circuit:
        return _appended(super().circuit_, self.added_)

    def _fit_scaler(self, X: NDArray, y: NDArray) -> None:
        self.added_: list[tuple[str, tuple[int, ...]]] = []
        super()._fit_scaler(X, y)

    def _fit_member(self, objective: Objective, start: NDArray, rng: np.random.Generator) -> Member:
        if self.is_twin_:  # it has all its weights from the start, and as many evaluations
            minimum = self._minimize(objective, start, rng, self.max_iter * (1 + self.max_gates))
            return Member(minimum, objective.evaluate(minimum.point))
        point, history = self._minimize(objective, start, rng, self.max_iter)
        candidates = self._candidates(objective.circuit.n_qubits)
        for _ in range(self.max_gates):
            slopes = np.abs(_slopes(objective, point, candidates))
            if slopes.max() < _FLAT:
                break
            self.added_ = [*self.added_, candidates[slopes.argmax()]]
            objective = replace(objective, circuit=self.circuit_)
            point, more = self._minimize(objective, np.append(point, 0), rng, self.max_iter)
            history += more
        return Member(Minimum(point, history), objective.evaluate(point))

    def _twin(self, circuit: Circuit) -> Circuit:
        return trainable_twin(circuit, circuit.n_weights + self.max_gates)

    def _candidates(self, n_qubits: int) -> list[tuple[str, tuple[int, ...]]]:
        pairs = entangled_pairs(n_qubits, self.entanglement)
        places = [*((qubit,) for qubit in range(n_qubits)), *pairs, *(pair[::-1] for pair in pairs)]
        return [("c" * (len(on) - 1) + name, on) for on in places for name in ("ry", "rx")]


def _slopes(objective: Objective, point: NDArray, candidates: list) -> NDArray:
    """Return each candidate's gradient at the angle 0, where an ideal one does nothing."""
    execution = objective.execution
    is_ideal = execution.is_simulated and execution.noise == IDEAL
    slopes = []
    for gates in [candidates] if is_ideal else [[gate] for gate in candidates]:
        fixed = objective.circuit.substitute(weights=point.tolist())
        trial = replace(objective, circuit=_appended(fixed, gates), gradient="auto")
        slopes.append(trial.evaluate(np.zeros(len(gates)), with_gradient=True).gradient)
    return np.hstack(slopes)  # type: ignore[arg-type]


def _appended(circuit: Circuit, gates: list) -> Circuit:
    return circuit + Circuit(circuit.n_qubits, [(*gate, w[n]) for n, gate in enumerate(gates)])
