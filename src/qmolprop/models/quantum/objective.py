"""The loss that a variational model minimises."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from qmolprop.quantum import Circuit, Simulation
from qmolprop.quantum.observables import Paulis, Seed, with_shot_noise

# Keeps the output weights from growing until they amplify a faint signal, and with it shot noise.
_RIDGE = 1e-5


class Evaluation(NamedTuple):
    """The loss at one set of weights, its gradient if asked for, and the output layer."""

    loss: float
    gradient: NDArray[np.float64] | None
    coef: NDArray[np.float64]
    intercept: float


class Objective:
    """The mean squared error of a circuit's read-out on fixed rows, encoded once.

    The read-out is `<labels> @ mixing @ coef + intercept`. With `fit_output`, coef and intercept
    are solved by least squares for each set of weights; without, they are 1 and 0.
    """

    def __init__(
        self, circuit: Circuit, labels: list[str], mixing: NDArray, angles: Tensor, fit_output: bool
    ) -> None:
        self.simulation = Simulation(circuit, angles)
        self.paulis = Paulis(labels, self.simulation.encoded)
        self.mixing, self.fit_output, self.dtype = mixing, fit_output, angles.dtype

    def set_targets(self, means: NDArray, counts: NDArray) -> None:
        """Give each row the mean of the targets that it stands for, and their number."""
        self.means, self.shares = means, counts / counts.sum()

    def evaluate(
        self,
        weights: NDArray,
        with_gradient: bool = False,
        shots: int | None = None,
        seed: Seed = None,
    ) -> Evaluation:
        """Simulate all rows at these weights."""
        point = torch.tensor(weights, dtype=self.dtype, requires_grad=with_gradient)
        with torch.set_grad_enabled(with_gradient):
            values = self.paulis(self.simulation(point))
        design = with_shot_noise(values.detach(), shots, seed).numpy() @ self.mixing
        coef, intercept, penalty = np.ones(design.shape[1]), 0.0, 0.0
        if self.fit_output:
            centre, mean = self.shares @ design, self.shares @ self.means
            weighted = (design - centre).T * self.shares
            covariance = weighted @ design + _RIDGE * np.eye(len(coef))
            coef = np.linalg.solve(covariance, weighted @ self.means)
            intercept, penalty = float(mean - centre @ coef), float(_RIDGE * coef @ coef)
        errors = design @ coef + intercept - self.means
        gradient = None
        if with_gradient:
            # At their least-squares solution the loss is flat in coef and intercept.
            slopes = values.new_tensor(np.outer(2 * self.shares * errors, self.mixing @ coef))
            gradient = torch.autograd.grad(values, point, slopes)[0].double().numpy()
        return Evaluation(float(self.shares @ errors**2 + penalty), gradient, coef, intercept)
