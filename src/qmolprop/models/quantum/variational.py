"""Regressors that train a circuit's weights: VQR, QNN, QCNN and QRF."""

import copy
import math
from collections.abc import Iterator
from functools import partial
from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_random_state, gen_batches

from qmolprop import progress
from qmolprop.models.base import Grid, Regressor
from qmolprop.models.optimizers import minimize
from qmolprop.models.quantum.objective import Objective
from qmolprop.models.quantum.qubit_scaler import QubitScaler, auto_bandwidth
from qmolprop.models.scaling import distinct_rows
from qmolprop.models.settings import (
    Count,
    CountOrZero,
    Entanglement,
    Origin,
    Positive,
    Seed,
)
from qmolprop.parallel import run_jobs
from qmolprop.quantum import Circuit, qcnn, real_amplitudes
from qmolprop.quantum.library import FEATURE_MAPS
from qmolprop.quantum.memory import check_states
from qmolprop.quantum.observables import expectation, pauli

_AMPLITUDES_PER_PASS = 2**19


class Design(NamedTuple):
    """A circuit, the Pauli strings that are read, and the matrix that sums them into outputs."""

    circuit: Circuit
    observables: list[str]
    mixing: NDArray


class VQR(Regressor):
    """Variational quantum regressor: y = a * sum_q <Z_q> + b, after feature map and ansatz.

    Parameters
    ----------
    n_qubits : By default one a feature, up to six. More features are reduced to this many.
    feature_map, feature_reps : `angle` or `zz`, and how often it is repeated.
    reps : Layers of the RealAmplitudes ansatz.
    entanglement : `linear`, `ring`, `full`, or `none` for the unentangled twin.
    bandwidth : Each feature is scaled to span this angle, in radians. See `auto_bandwidth`.
    recipe : `paper` scales linearly, maps the targets to -1 to 1, and reads them as the parity
        of the qubits, with no trained a and b.
    optimizer, max_iter : `lbfgs` (exact gradients) or `cobyla`, and its loss evaluations.
    shots : Measurements for each value in `predict` and in a COBYLA fit. None is exact.
    """

    search_grid: ClassVar[Grid] = {"bandwidth": [0.8, 1.4, 2.4], "reps": [4, 10]}

    def __init__(
        self,
        n_qubits: Count | None = None,
        *,
        feature_map: Literal["angle", "zz"] = "angle",
        feature_reps: Count = 1,
        reps: CountOrZero = 10,
        entanglement: Entanglement = "linear",
        bandwidth: Positive | None = None,
        recipe: Origin = "default",
        optimizer: Literal["lbfgs", "cobyla"] = "lbfgs",
        max_iter: Count = 300,
        shots: Count | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.n_qubits = n_qubits
        self.feature_map = feature_map
        self.feature_reps = feature_reps
        self.reps = reps
        self.entanglement = entanglement
        self.bandwidth = bandwidth
        self.recipe = recipe
        self.optimizer = optimizer
        self.max_iter = max_iter
        self.shots = shots
        self.random_state = random_state

    def fit(self, X: NDArray, y: NDArray) -> Self:
        """Minimise the mean squared error. Equal rows are simulated once, in single precision."""
        X, y = self._check_fit(X, y)
        check_states(self.n_qubits or 1, 1)
        paper = self.recipe == "paper"
        self.scaler_ = QubitScaler(self.n_qubits, "minmax" if paper else "spread").fit(X, y)
        self.bandwidth_ = self.bandwidth or auto_bandwidth(self.feature_map, len(y))
        offset, scale = (y.min() + np.ptp(y) / 2, np.ptp(y) / 2) if paper else (y.mean(), y.std())
        targets = (y - offset) / (scale or 1)
        distinct, row = distinct_rows(X)
        circuit, labels, mixing = self._design()
        angles = torch.tensor(self.angles(distinct), dtype=torch.float32)
        objective = Objective(circuit, labels, mixing, angles, self._fits_output())

        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))

        def jobs() -> Iterator[partial]:
            for times_drawn in self._samples(len(y), rng):
                member, counts = copy.copy(objective), np.bincount(row, times_drawn)
                member.set_targets(np.bincount(row, times_drawn * targets) / counts.clip(1), counts)
                start = rng.random(circuit.n_weights)
                yield partial(self._fit_member, member, start, *rng.spawn(1))

        count = getattr(self, "n_estimators", 1)
        fits = progress.track(run_jobs(jobs(), 1 if count == 1 else None), "Members", count)
        self.weights_, evaluations, coef, intercept = map(np.array, zip(*fits, strict=True))
        self.n_iter_ = int(evaluations.sum())
        self.coef_, self.intercept_ = coef @ mixing.T * scale, intercept * scale + offset
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return the mean over members of `<observables> @ coef_ + intercept_`."""
        distinct, row = distinct_rows(self._check_predict(X))
        circuit, labels, _ = self._design()
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        total = np.zeros(len(distinct))
        for rows in gen_batches(len(distinct), max(1, _AMPLITUDES_PER_PASS >> circuit.n_qubits)):
            angles = self.angles(distinct[rows])
            for weights, coef in zip(self.weights_, self.coef_, strict=True):
                values = expectation(circuit, labels, angles, weights, shots=self.shots, seed=rng)
                total[rows] += values.numpy() @ coef
        return (total / len(self.weights_) + self.intercept_.mean())[row]

    def angles(self, X: NDArray) -> NDArray[np.float64]:
        """Return the features as `circuit` reads them."""
        return self.bandwidth_ * self.scaler_.transform(X)

    @property
    def circuit(self) -> Circuit:
        """The fitted model's circuit. Each row of `weights_` is one member's weights."""
        return self._design().circuit

    @property
    def observables(self) -> list[str]:
        """The Pauli strings that `coef_` weighs."""
        return self._design().observables

    def _fit_member(self, objective: Objective, start: NDArray, rng: np.random.Generator) -> tuple:
        """Return the weights, the evaluations that they took, and the output layer."""
        shots = self.shots if self.optimizer == "cobyla" else None

        def loss(weights: NDArray, with_gradient: bool) -> tuple[float, NDArray | None]:
            found = objective.evaluate(weights, with_gradient, shots, rng)
            return found.loss, found.gradient

        best, evaluations = minimize(loss, start, self.optimizer, self.max_iter)
        final = objective.evaluate(best)
        return best, evaluations, final.coef, final.intercept

    def _design(self) -> Design:
        n = self.scaler_.n_qubits_
        circuit = self._encoding() + real_amplitudes(n, self.reps, self.entanglement)
        labels = ["Z" * n] if self.recipe == "paper" else _each_z(n)
        return Design(circuit, labels, np.ones((len(labels), 1)))

    def _encoding(self) -> Circuit:
        build = FEATURE_MAPS[self.feature_map]
        return build(self.scaler_.n_qubits_, self.feature_reps, self.entanglement)

    def _fits_output(self) -> bool:
        return self.recipe != "paper"

    def _samples(self, n_rows: int, rng: np.random.Generator) -> Iterator[NDArray]:
        """Yield, for each member, how often each row counts."""
        yield np.ones(n_rows)


class QNN(VQR):
    """Quantum neural network: y = sum_q a_q <Z_q> + b, with the data uploaded twice.

    The `reps` ansatz layers are shared out between the two uploads. The parameters are `VQR`'s;
    the `paper` recipe uploads once, and keeps the trained output.
    """

    def _design(self) -> Design:
        n = self.scaler_.n_qubits_
        uploads = 1 if self.recipe == "paper" else 2
        circuit, reps = Circuit(n), math.ceil(self.reps / uploads)
        for _ in range(uploads):
            ansatz = real_amplitudes(n, reps, self.entanglement, first_weight=circuit.n_weights)
            circuit += self._encoding() + ansatz
        return Design(circuit, _each_z(n), np.eye(n))

    def _fits_output(self) -> bool:
        return True


class QCNN(VQR):
    """Quantum convolutional network: shared-weight layers, pooling to two qubits, a dense layer.

    The output is a trained linear function of <Z>, <Z> and <ZZ> on those two. The parameters are
    `VQR`'s; `reps` counts the convolution layers before each pooling.
    """

    def _design(self) -> Design:
        n = self.scaler_.n_qubits_
        layers, kept = qcnn(n, self.reps, self.entanglement)
        subsets = [kept] if self.recipe == "paper" or n == 1 else [kept[:1], kept[1:], kept]
        labels = [pauli(n, "Z", subset) for subset in subsets]
        return Design(self._encoding() + layers, labels, np.eye(len(labels)))


class QRF(VQR):
    """Quantum random forest: the mean of `n_estimators` VQRs, each fitted on a bootstrap sample.

    The members share the encoded states. The other parameters are `VQR`'s.
    """

    def __init__(
        self,
        n_qubits: Count | None = None,
        *,
        n_estimators: Count = 5,
        feature_map: Literal["angle", "zz"] = "angle",
        feature_reps: Count = 1,
        reps: CountOrZero = 10,
        entanglement: Entanglement = "linear",
        bandwidth: Positive | None = None,
        recipe: Origin = "default",
        optimizer: Literal["lbfgs", "cobyla"] = "lbfgs",
        max_iter: Count = 200,
        shots: Count | None = None,
        random_state: Seed = 0,
    ) -> None:
        super().__init__(
            n_qubits,
            feature_map=feature_map,
            feature_reps=feature_reps,
            reps=reps,
            entanglement=entanglement,
            bandwidth=bandwidth,
            recipe=recipe,
            optimizer=optimizer,
            max_iter=max_iter,
            shots=shots,
            random_state=random_state,
        )
        self.n_estimators = n_estimators

    def _samples(self, n_rows: int, rng: np.random.Generator) -> Iterator[NDArray]:
        for _ in range(self.n_estimators):
            yield np.bincount(rng.integers(n_rows, size=n_rows), minlength=n_rows)


def _each_z(n_qubits: int) -> list[str]:
    return [pauli(n_qubits, "Z", [qubit]) for qubit in range(n_qubits)]
