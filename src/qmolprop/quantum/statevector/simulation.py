"""Exact, batched and differentiable simulation of a circuit's state vector."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from qmolprop.errors import InputError
from qmolprop.quantum.angle_table import AngleTable
from qmolprop.quantum.circuit import Circuit
from qmolprop.quantum.memory import check_states
from qmolprop.quantum.operators import needs_gradient
from qmolprop.quantum.statevector.plain import plain_expectations, plain_states

# Amplitudes times gates. Torch does this much in a small part of the time that Numba takes to load.
_MAX_PLAIN_WORK = 2_500_000
Labels = tuple[str, ...] | None  # None asks for the states
Pulled = tuple[NDArray, Callable[[NDArray], NDArray]]  # values, and from their slopes to a gradient


class Simulation:
    """A circuit bound to its `(rows, features)`, for many calls with new weights.

    All that the weights do not touch is computed once.
    """

    def __init__(self, circuit: Circuit, features: ArrayLike | Tensor) -> None:
        self.circuit, self.x = circuit, as_matrix(features, circuit)
        check_states(circuit.n_qubits, 4)
        self._tiled: dict[Labels, Any] = {}
        self._is_first_call = True

    def __getstate__(self) -> dict:
        return vars(self) | {"_tiled": {}}  # tiles are laid out for one processor's vectors

    def __call__(self, weights: ArrayLike | Tensor = ()) -> Tensor:
        """Return the real and the imaginary part of the states, as `(2, rows, 2^n)`."""
        return torch.view_as_real(self.states(weights)).movedim(-1, 0)

    def states(self, weights: ArrayLike | Tensor = ()) -> Tensor:
        """Return the `(rows, 2^n)` complex amplitudes."""
        circuit, weights = self.circuit, as_weights(weights, self.circuit, self.x)
        check_states(circuit.n_qubits, 2 * len(self.x) + 4)
        states = torch.view_as_complex(self._run(weights, None))
        if circuit.global_phase == 0:
            return states
        table = AngleTable([circuit.global_phase], circuit.n_features, circuit.n_weights)
        return states * torch.exp(1j * table(self.x, weights))

    def expectations(self, weights: ArrayLike | Tensor, labels: Sequence[str]) -> Tensor:
        """Return the `(rows, labels)` expectations of Pauli strings, in bounded memory."""
        return self._run(as_weights(weights, self.circuit, self.x), tuple(labels))

    def pulled_back(self, weights: NDArray, labels: tuple[str, ...]) -> Pulled | None:
        """Be `Expectations.pulled_back` without torch, if each weight is an angle as it stands.

        On a narrow circuit torch's bookkeeping takes longer than the simulation.
        """
        tiled = self._kernel(labels)
        chosen = tiled.ansatz.shared.table.selection
        if chosen is None or tiled.ansatz.per_row.table.reads_weights:
            return None
        waves = tiled.waves_at(weights.astype(tiled.dtype))

        def pull_back(slopes: NDArray) -> NDArray:
            of_angles, _ = tiled.backward(waves, slopes.astype(tiled.dtype), False)
            return np.bincount(chosen, of_angles, len(weights))

        return tiled.forward(waves).astype(float), pull_back

    def plain(self, weights: Tensor, labels: Labels) -> Tensor:
        """Return the same by torch alone."""
        keeps = needs_gradient(self.x, weights)
        check_states(self.circuit.n_qubits, len(self.x) * (4 + keeps * len(self.circuit.gates)))
        states = plain_states(self.circuit, self.x, weights)
        if labels is None:
            return torch.view_as_real(states.contiguous())
        return plain_expectations(states, labels)

    def _run(self, weights: Tensor, labels: Labels) -> Tensor:
        x, circuit = self.x, self.circuit
        is_trained = needs_gradient(x, weights)
        work = max(len(x), 16) * len(circuit.gates) << circuit.n_qubits
        is_small = self._is_first_call and not is_trained and work <= _MAX_PLAIN_WORK
        self._is_first_call = False
        if is_small or not x.is_cpu or not len(x):
            return self.plain(weights, labels)
        return _Adjoint.apply(x, weights, self, labels)

    def _kernel(self, labels: Labels) -> Any:
        if labels not in self._tiled:
            from qmolprop.quantum.statevector.collapsed import CollapsedSimulation
            from qmolprop.quantum.statevector.tiles import TiledSimulation

            job: tuple = self.circuit, self.x, labels
            kind = CollapsedSimulation if CollapsedSimulation.is_cheaper(*job) else TiledSimulation
            self._tiled[labels] = kind(*job)
        return self._tiled[labels]


class _Adjoint(torch.autograd.Function):
    """The kernel as a function of features and weights. Torch differentiates the angles alone."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weights: Tensor, simulation: Any, labels: Labels) -> Tensor:
        tiled = simulation._kernel(labels)
        ctx.save_for_backward(x, weights)
        ctx.simulation, ctx.labels = simulation, labels
        ctx.inputs = [part.detach().requires_grad_(part.requires_grad) for part in (x, weights)]
        with torch.enable_grad():
            ctx.angles = tiled.angles(*ctx.inputs)
        ctx.waves = tiled.waves(*(angles.detach().numpy() for angles in ctx.angles))
        return torch.from_numpy(tiled.forward(ctx.waves))

    @staticmethod
    def backward(ctx: Any, slopes: Tensor) -> tuple:
        is_second_order = torch.is_grad_enabled()
        inputs = ctx.saved_tensors if is_second_order else ctx.inputs
        if is_second_order:
            pairs = [(ctx.simulation.plain(inputs[1], ctx.labels), slopes)]
        else:
            tiled = ctx.simulation._kernel(ctx.labels)
            found = tiled.backward(ctx.waves, slopes.numpy(), ctx.angles[1].requires_grad)
            pairs = [(a, torch.from_numpy(g).to(a)) for a, g in zip(ctx.angles, found, strict=True)]
        outputs, of_outputs = zip(*(pair for pair in pairs if pair[0].requires_grad), strict=True)
        gradients = iter(
            torch.autograd.grad(
                outputs,
                [part for part in inputs if part.requires_grad],
                of_outputs,
                retain_graph=True,
                create_graph=is_second_order,
                materialize_grads=True,
            )
        )
        return *(next(gradients) if part.requires_grad else None for part in inputs), None, None


def statevector(
    circuit: Circuit, features: ArrayLike | Tensor, weights: ArrayLike | Tensor = ()
) -> Tensor:
    """Return the `(rows, 2^n)` complex amplitudes. No device takes part: hardware gives none."""
    return Simulation(circuit, features).states(weights)


def as_matrix(features: ArrayLike | Tensor, circuit: Circuit | None = None) -> Tensor:
    """Return a finite 2D tensor: in single or double precision as it is, else as doubles."""
    if not isinstance(features, Tensor):
        features = torch.tensor(np.array(features, dtype=np.float64))
    elif features.dtype not in (torch.float32, torch.float64):
        features = features.double()
    if features.ndim != 2 or not features.isfinite().all():
        raise InputError("Features must be a finite matrix of shape (rows, features).")
    if circuit and features.shape[1] != circuit.n_features:
        raise InputError(
            f"The circuit reads {circuit.n_features} features, not {features.shape[1]}."
        )
    return features


def as_weights(weights: ArrayLike | Tensor, circuit: Circuit, like: Tensor) -> Tensor:
    """Return the circuit's weights as a tensor like the features."""
    if not isinstance(weights, Tensor):
        weights = torch.tensor(np.array(weights, dtype=np.float64))
    if weights.shape != (circuit.n_weights,):
        raise InputError(f"The circuit has {circuit.n_weights} weights, not {list(weights.shape)}.")
    return weights.to(like)
