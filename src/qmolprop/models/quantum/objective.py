"""The loss that a variational model minimises."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from qmolprop.models.optimizers import spsa_offset
from qmolprop.quantum import Circuit
from qmolprop.quantum.expectations import Execution, Expectations
from qmolprop.quantum.observables import Observables
from qmolprop.quantum.statevector.simulation import Pulled

# Keeps the output weights from growing until they amplify a faint signal, and with it rounding.
_RIDGE = 1e-5
_MEMORY = 0.8  # the share of earlier mini-batches in the moments that give the output layer


class Evaluation(NamedTuple):
    """The loss at one set of weights, its gradient if asked for, and the output layer."""

    loss: float
    gradient: NDArray[np.float64] | None
    coef: NDArray[np.float64]
    intercept: float


@dataclass
class Objective:
    """The mean squared error of `<observables> @ coef + intercept` on fixed rows of `angles`.

    Each row stands for a share of the training rows, and has their mean as its target. With
    `fit_output`, coef and intercept are solved by least squares for each set of weights; without,
    they are 1 and 0. With shots the loss includes their variance: by measuring, or if `expected`
    is set, as exact values plus the variance that so many shots would add.
    """

    circuit: Circuit
    observables: Observables
    angles: Tensor
    targets: NDArray
    shares: NDArray
    execution: Execution
    fit_output: bool = True
    expected: bool = False
    gradient: Literal["auto", "parameter-shift", "spsa"] = "auto"

    def __post_init__(self) -> None:
        self._moments: NDArray | None = None

    def evaluate(
        self,
        weights: NDArray,
        with_gradient: bool = False,
        batch_size: int | None = None,
        rng: np.random.Generator | None = None,
    ) -> Evaluation:
        """Run all rows at these weights, or a random batch of them."""
        expectations, targets, shares = self._all_rows, self.targets, self.shares
        is_batch = batch_size is not None and batch_size < len(targets)
        if batch_size and is_batch:
            rows = np.random.default_rng(rng).choice(len(targets), batch_size, p=shares)
            expectations = self._bind(self.angles[rows])
            targets, shares = targets[rows], np.full(batch_size, 1 / batch_size)
        values, pull_back = self._run(expectations, weights, with_gradient, rng)

        _, mixing, constants = self.observables
        outputs, shots = values @ mixing + constants, self.execution.shots
        # The mean variance of each string's estimate, unless measuring has put it in the values.
        variances = shares @ (1 - values**2) / shots if shots and self.expected else 0 * values[0]
        penalty = (mixing.T * variances) @ mixing + _RIDGE * self.fit_output * np.eye(
            len(constants)
        )
        coef, intercept = np.ones(len(constants)), 0.0
        if self.fit_output:
            coef, intercept = self._output_layer(outputs, targets, shares, penalty, is_batch)
        errors, gradient = outputs @ coef + intercept - targets, None
        if with_gradient:
            # At their least-squares solution the loss is flat in coef and intercept.
            of_strings = mixing @ coef
            slopes = np.outer(2 * shares * errors, of_strings)
            if shots:
                slopes -= 2 / shots * shares[:, None] * values * of_strings**2
            gradient = pull_back(slopes)
        loss = float(shares @ errors**2 + coef @ penalty @ coef)
        return Evaluation(loss, gradient, coef, intercept)

    @cached_property
    def _all_rows(self) -> Expectations:
        return self._bind(self.angles)

    def _bind(self, angles: Tensor) -> Expectations:
        execution = replace(self.execution, shots=None) if self.expected else self.execution
        if self.gradient == "parameter-shift":
            execution = replace(execution, is_simulated=False)
        return Expectations(self.circuit, self.observables.labels, angles, execution)

    def _run(
        self,
        expectations: Expectations,
        weights: NDArray,
        with_gradient: bool,
        rng: np.random.Generator | None,
    ) -> Pulled:
        """Return the `(rows, labels)` values, and the way back from them."""
        if with_gradient and self.gradient == "spsa":
            offset = spsa_offset(len(weights), np.random.default_rng(rng))
            ahead, behind = (
                expectations(self.angles.new_tensor(weights + step)).numpy().astype(float)
                for step in (offset, -offset)
            )
            return (ahead + behind) / 2, lambda s: (s * (ahead - behind)).sum() / (2 * offset)
        return expectations.pulled_back(weights, with_gradient)

    def _output_layer(
        self, outputs: NDArray, targets: NDArray, shares: NDArray, penalty: NDArray, is_batch: bool
    ) -> tuple[NDArray, float]:
        columns = np.vstack([np.ones(len(targets)), outputs.T, targets])
        moments = (columns * shares) @ columns.T
        if is_batch:
            if self._moments is not None:
                moments = _MEMORY * self._moments + (1 - _MEMORY) * moments
            self._moments = moments
        means = moments[0, 1:]
        covariance = moments[1:, 1:] - np.outer(means, means)
        coef = np.linalg.solve(covariance[:-1, :-1] + penalty, covariance[:-1, -1])
        return coef, float(means[-1] - means[:-1] @ coef)
