"""Regressors that train a circuit's weights: VQR, QNN, QCNN and QRF."""

import math
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from qmolprop import progress
from qmolprop.errors import InputError
from qmolprop.models.base import Grid, Regressor
from qmolprop.models.optimizers import Minimum, minimize
from qmolprop.models.quantum.objective import Evaluation, Objective
from qmolprop.models.quantum.own_circuits import (
    InitialWeights,
    check_noise_is_used,
    new_generator,
    own_circuit,
    restart_shots,
    shot_generator,
    starting_weights,
)
from qmolprop.models.quantum.qubit_scaler import QubitScaler, auto_bandwidth
from qmolprop.models.scaling import distinct_rows
from qmolprop.models.settings import (
    Count,
    CountOrZero,
    Entanglement,
    FeatureMapName,
    Origin,
    PauliSums,
    Positive,
    Seed,
    changed_settings,
)
from qmolprop.parallel import run_jobs
from qmolprop.quantum import Circuit, qcnn, real_amplitudes
from qmolprop.quantum.expectations import Execution, Expectations
from qmolprop.quantum.library import named_feature_map, trainable_twin
from qmolprop.quantum.memory import check_states
from qmolprop.quantum.noise import Noise
from qmolprop.quantum.observables import Observables, as_observables, each_z, pauli, widened, z_sum

_ON_BATCHES = ("adam", "spsa")
_BATCH_SIZE = 32
_LEARNING_RATES = {"adam": 0.1, "spsa": 0.05}


class Member(NamedTuple):
    """One fitted set of weights, and its output layer."""

    minimum: Minimum
    final: Evaluation


@dataclass(eq=False, repr=False)
class VQR(Regressor):
    """Variational quantum regressor: y = a * sum_q <Z_q> + b, after feature map and ansatz.

    Parameters
    ----------
    n_qubits : By default one a feature, up to six. More features are reduced to this many.
    circuit : Your own, encoding included, in place of `feature_map` and the ansatz. The features
        are reduced, or repeated, to as many as it reads.
    observables : One, or a list. Each gets a trained scale. By default the sum of Z.
    feature_map, feature_reps : `angle`, `zz` or `iqp`, and how often it is repeated.
    reps : Layers of the RealAmplitudes ansatz.
    entanglement : A name or a list of pairs. `none` gives the unentangled twin of any circuit,
        which has as many working weights, and reads Z on each qubit beside the model's strings.
    bandwidth : Each feature is scaled to span this angle, in radians. See `auto_bandwidth`.
    scale_features : If off, the columns of X go to the circuit as they are.
    recipe : `paper` scales linearly, maps the targets to -1 to 1, and reads them as the parity
        of the qubits, with no trained a and b.
    noise, shots : A device's name or a `NoiseModel`, and the measurements of each string. Both act
        in `fit` and in `predict`. With shots the loss includes their variance.
    optimizer, max_iter : `lbfgs` takes exact gradients of the expected loss. `adam`, `spsa` and
        `cobyla` take only what a device can measure. `auto` is `lbfgs` where it can be, and else
        `spsa`. `max_iter` counts evaluations of the loss.
    gradient : `parameter-shift` uses that rule even where a simulator's own gradient would do.
    batch_size, learning_rate : Of `adam` and `spsa`: 32 rows, and 0.1 or 0.05, by default.
    initial_weights : Numbers, or a range: `unit` (0 to 1), `full` (-pi to pi) or `near-zero`.
    warm_start : Go on from the last fit's weights, with its scaling of the features.
    """

    n_qubits: Count | None = None
    _: KW_ONLY
    circuit: Circuit | None = None
    observables: PauliSums | None = None
    feature_map: FeatureMapName = "angle"
    feature_reps: Count = 1
    reps: CountOrZero = 10
    entanglement: Entanglement = "linear"
    bandwidth: Positive | None = None
    scale_features: bool = True
    recipe: Origin = "default"
    noise: Noise = None
    shots: Count | None = None
    optimizer: Literal["auto", "lbfgs", "cobyla", "adam", "spsa"] = "auto"
    gradient: Literal["auto", "parameter-shift"] = "auto"
    max_iter: Count = 300
    batch_size: Count | None = None
    learning_rate: Positive | None = None
    initial_weights: InitialWeights = "unit"
    warm_start: bool = False
    random_state: Seed = 0

    search_grid: ClassVar[Grid] = {"bandwidth": [0.8, 1.4, 2.4], "reps": [4, 10]}
    replaced_by_circuit: ClassVar[tuple] = (
        "n_qubits",
        "feature_map",
        "feature_reps",
        "reps",
        "entanglement",
    )
    is_twin_ = False  # models stored without it left out their entangling gates, and did no more

    def fit(self, X: NDArray, y: NDArray) -> Self:
        """Minimise the mean squared error. Equal rows are run once, in single precision.

        `loss_history_` then has that error at each evaluation, less what equal rows leave.
        """
        is_warm = self.warm_start and hasattr(self, "weights_")
        if is_warm:
            self._check_predict(X)
        X, y = self._check_fit(X, y)
        check_noise_is_used(self)
        restart_shots(self)
        if not is_warm:
            self._fit_scaler(X, y)
        elif self.bandwidth:
            self.bandwidth_ = self.bandwidth
        paper = self.recipe == "paper"
        offset, scale = (y.min() + np.ptp(y) / 2, np.ptp(y) / 2) if paper else (y.mean(), y.std())
        targets, (distinct, row) = (y - offset) / (scale or 1), distinct_rows(X)
        rng = new_generator(self)
        whole = self._objective(torch.tensor(self.angles(distinct), dtype=torch.float32))
        samples = list(self._samples(len(y), rng, whole.circuit.n_weights))
        if is_warm and self.weights_.shape != (len(samples), whole.circuit.n_weights):
            raise InputError("warm_start needs the same circuit and members as the last fit.")

        def jobs() -> Iterator[partial]:
            for number, (times_drawn, start) in enumerate(samples):
                counts, (own_rng,) = np.bincount(row, times_drawn), rng.spawn(1)
                objective = replace(
                    whole,
                    targets=np.bincount(row, times_drawn * targets) / counts.clip(1),
                    shares=counts / counts.sum(),
                    execution=replace(whole.execution, seed=own_rng),
                )
                start = self.weights_[number] if is_warm else start
                yield partial(self._fit_member, objective, start, own_rng)

        fits = run_jobs(jobs(), 1 if len(samples) == 1 else None)
        self._keep(list(progress.track(fits, "Members", len(samples))), offset, scale)
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return the mean over members of `<labels_> @ coef_ + intercept_`."""
        distinct, row = distinct_rows(self._check_predict(X))
        execution = Execution.of(self.noise, self.shots, shot_generator(self))
        angles = torch.tensor(self.angles(distinct))
        expectations = Expectations(self.circuit_, self.labels_, angles, execution)
        members = zip(self.weights_, self.coef_, strict=True)
        values = [expectations(torch.tensor(weights)).numpy() @ coef for weights, coef in members]
        return (np.mean(values, axis=0) + self.intercept_.mean())[row]

    def angles(self, X: NDArray) -> NDArray[np.float64]:
        """Return the features as `circuit_` reads them."""
        return X if self.scaler_ is None else self.bandwidth_ * self.scaler_.transform(X)

    @property
    def circuit_(self) -> Circuit:
        """The fitted model's circuit. Each row of `weights_` is one member's weights."""
        if self.circuit is None:
            circuit = self._standard_circuit(self._n_qubits)
        else:
            circuit = own_circuit(self, self.circuit, self.replaced_by_circuit)
        return self._twin(circuit) if self.is_twin_ else circuit

    @property
    def labels_(self) -> list[str]:
        """The Pauli strings that `coef_` weighs."""
        return list(self._observables().labels)

    @property
    def _n_qubits(self) -> int:
        if self.circuit is not None:
            return self.circuit.n_qubits
        return self.n_features_in_ if self.scaler_ is None else self.scaler_.n_qubits_

    def _fit_scaler(self, X: NDArray, y: NDArray) -> None:
        self.is_twin_ = self.entanglement == "none"
        count = self.n_qubits if self.circuit is None else self.circuit_.n_features
        check_states(1 if self.circuit else self.n_qubits or 1, 1)
        self.scaler_: Any = None
        if self.scale_features:
            scaling = "minmax" if self.recipe == "paper" else "spread"
            self.scaler_ = QubitScaler(count, scaling).fit(X, y)
            self.bandwidth_ = self.bandwidth or auto_bandwidth(self.feature_map, len(y))
        elif count not in (None, X.shape[1]) or self.bandwidth:
            raise InputError(
                f"Without scale_features there is no bandwidth, and X needs {count} columns."
            )

    def _objective(self, angles: torch.Tensor) -> Objective:
        """Return the loss, with no targets yet."""
        execution, optimizer = Execution.of(self.noise, self.shots), self._optimizer()
        unused = [] if optimizer in _ON_BATCHES else ["batch_size", "learning_rate"]
        unused += ["gradient"] if optimizer in ("cobyla", "spsa") else []
        if changed := changed_settings(self, unused):
            raise InputError(f"{changed[0]} has no effect with {optimizer}. Choose adam.")
        can_expect = execution.is_simulated and self.gradient == "auto"
        if optimizer == "lbfgs" and execution.shots and not can_expect:
            raise InputError("lbfgs cannot follow measured gradients. Choose adam or spsa.")
        return Objective(
            self.circuit_,
            self._observables(),
            angles,
            targets=np.empty(0),
            shares=np.empty(0),
            execution=execution,
            fit_output=self.is_twin_ or self._fits_output(),
            expected=optimizer == "lbfgs" and can_expect,
            gradient="spsa" if optimizer == "spsa" else self.gradient,
        )

    def _optimizer(self) -> str:
        if self.optimizer != "auto":
            return self.optimizer
        if self.gradient == "parameter-shift":
            return "adam"
        return "lbfgs" if Execution.of().is_simulated else "spsa"

    def _fit_member(self, objective: Objective, start: NDArray, rng: np.random.Generator) -> Member:
        minimum = self._minimize(objective, start, rng, self.max_iter)
        return Member(minimum, objective.evaluate(minimum.point))

    def _minimize(
        self, objective: Objective, start: NDArray, rng: np.random.Generator, max_iter: int
    ) -> Minimum:
        optimizer = self._optimizer()
        batch_size = (self.batch_size or _BATCH_SIZE) if optimizer in _ON_BATCHES else None

        def loss(weights: NDArray, with_gradient: bool) -> tuple[float, NDArray | None]:
            found = objective.evaluate(weights, with_gradient, batch_size, rng)
            return found.loss, found.gradient

        rate = self.learning_rate or _LEARNING_RATES.get(optimizer, 0.0)
        return minimize(loss, start, optimizer, max_iter, rate)

    def _keep(self, members: list[Member], offset: float, scale: float) -> None:
        """Set the fitted attributes, in the units of the targets."""
        _, mixing, constants = self._observables()
        coef = np.array([member.final.coef for member in members])
        intercept = np.array([member.final.intercept for member in members]) + coef @ constants
        self.weights_: NDArray = np.array([member.minimum.point for member in members])
        self.coef_, self.intercept_ = coef @ mixing.T * scale, intercept * scale + offset
        histories = [member.minimum.history for member in members]
        longest = max(map(len, histories))
        padded = [history + history[-1:] * (longest - len(history)) for history in histories]
        self.loss_history_ = np.mean(padded, axis=0) * scale**2
        self.n_iter_ = sum(map(len, histories))

    def _observables(self) -> Observables:
        n = self._n_qubits
        given = self._usual_observables(n) if self.observables is None else self.observables
        observables = as_observables(given, n)
        if not self.is_twin_:
            return observables
        width = self.circuit_.n_qubits
        own = [terms for terms in observables.terms() if not all(map(_is_one_z, terms))]
        return as_observables([*each_z(width), *widened(own, width)], width)

    def _twin(self, circuit: Circuit) -> Circuit:
        return trainable_twin(circuit)

    def _usual_observables(self, n: int) -> Any:
        return "Z" * n if self.recipe == "paper" else z_sum(n)

    def _standard_circuit(self, n: int) -> Circuit:
        return self._encoding(n).compose(real_amplitudes(n, self.reps, self.entanglement))

    def _encoding(self, n: int) -> Circuit:
        return named_feature_map(self.feature_map, n, self.feature_reps, self.entanglement)

    def _fits_output(self) -> bool:
        return self.recipe != "paper"

    def _samples(self, n_rows: int, rng: np.random.Generator, n_weights: int) -> Iterator[tuple]:
        """Yield, for each member, how often each row counts, and its starting weights."""
        yield np.ones(n_rows), starting_weights(self.initial_weights, n_weights, rng)


def _is_one_z(label: str) -> bool:
    return label.strip("I") == "Z"


class QNN(VQR):
    """Quantum neural network: y = sum_q a_q <Z_q> + b, with the data uploaded twice.

    The `reps` ansatz layers are shared out between the two uploads. The parameters are `VQR`'s;
    the `paper` recipe uploads once, and keeps the trained output.
    """

    def _standard_circuit(self, n: int) -> Circuit:
        uploads = 1 if self.recipe == "paper" else 2
        ansatz = real_amplitudes(n, math.ceil(self.reps / uploads), self.entanglement)
        return sum([self._encoding(n) + ansatz] * uploads, start=Circuit(n))

    def _usual_observables(self, n: int) -> Any:
        return each_z(n)

    def _fits_output(self) -> bool:
        return True


class QCNN(VQR):
    """Quantum convolutional network: shared-weight layers, pooling to two qubits, a dense layer.

    The output is a trained linear function of <Z>, <Z> and <ZZ> on those two. The parameters are
    `VQR`'s, but for `circuit`; `reps` counts the convolution layers before each pooling.
    """

    def _standard_circuit(self, n: int) -> Circuit:
        return self._encoding(n) + qcnn(n, self.reps, self.entanglement)[0]

    def _usual_observables(self, n: int) -> Any:
        if self.circuit is not None:
            raise InputError("A QCNN has its own circuit. Give yours to a VQR.")
        _, kept = qcnn(n, 0)
        subsets = [kept] if self.recipe == "paper" or n == 1 else [kept[:1], kept[1:], kept]
        return [pauli(n, "Z", subset) for subset in subsets]


@dataclass(eq=False, repr=False, kw_only=True)
class QRF(VQR):
    """Quantum random forest: the mean of `n_estimators` VQRs, each fitted on a bootstrap sample.

    The other parameters are `VQR`'s.
    """

    n_estimators: Count = 5
    max_iter: Count = 200

    def _samples(self, n_rows: int, rng: np.random.Generator, n_weights: int) -> Iterator[tuple]:
        for _ in range(self.n_estimators):
            times_drawn = np.bincount(rng.integers(n_rows, size=n_rows), minlength=n_rows)
            yield times_drawn, starting_weights(self.initial_weights, n_weights, rng)
