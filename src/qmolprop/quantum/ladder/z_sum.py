"""The amine paper's circuit, by whichever exact method is cheapest."""

from collections.abc import Callable
from functools import lru_cache

import torch
from torch import Tensor

from qmolprop.errors import InputError
from qmolprop.quantum.circuit import Circuit
from qmolprop.quantum.devices.active import active_device
from qmolprop.quantum.ladder.sweep import encoding_angles, plan_sweep, sweep
from qmolprop.quantum.ladder.tabulated import tabulate_sweep
from qmolprop.quantum.library import angle_encoding, ladder
from qmolprop.quantum.memory import check_memory
from qmolprop.quantum.noise import NoiseModel
from qmolprop.quantum.observables import Paulis, expectation, pauli
from qmolprop.quantum.statevector.simulation import Simulation

MAX_QUBITS = 2000
MAX_DEPTH = 200
_MAX_TABULATED_DEPTH = 3  # a table grows 40-fold with each layer


def ladder_circuit(n_qubits: int, depth: int, entangled: bool = True) -> Circuit:
    """RY(x) on each qubit, then `depth` layers of RY(w) and CNOT 0-1, 1-2, ..."""
    check_ladder(n_qubits, depth)
    return angle_encoding(n_qubits) + ladder(n_qubits, depth, "linear" if entangled else "none")


def check_ladder(n_qubits: int, depth: int) -> None:
    """Raise `InputError` unless the size is within the limits."""
    if not (1 <= n_qubits <= MAX_QUBITS and 1 <= depth <= MAX_DEPTH):
        raise InputError(
            f"A quantum head takes 1 to {MAX_QUBITS} qubits and a depth of 1 to {MAX_DEPTH}."
        )


def ladder_z_sum(x: Tensor, weights: Tensor, noise: NoiseModel, entangled: bool) -> Tensor:
    """Return sum_q <Z_q> for `(rows, qubits)` inputs and `(depth, qubits)` weights."""
    if active_device():  # its own noise takes the place of `noise`
        depth, n = weights.shape
        circuit, labels = (
            ladder_circuit(n, depth, entangled),
            [pauli(n, "Z", [q]) for q in range(n)],
        )
        return expectation(circuit, labels, encoding_angles(x), weights.flatten()).sum(dim=1)
    method = _method(*weights.shape, noise, entangled, x.dtype, x.device)
    return method(x, weights)


@lru_cache(maxsize=32)
@torch.inference_mode(False)  # what is cached must also serve later calls that need gradients
def _method(
    depth: int, n: int, noise: NoiseModel, entangled: bool, dtype: torch.dtype, device: torch.device
) -> Callable[[Tensor, Tensor], Tensor]:
    circuit = ladder_circuit(n, depth, entangled)
    steps = plan_sweep(circuit, max_weights=depth)
    if depth <= _MAX_TABULATED_DEPTH:
        return tabulate_sweep(steps, noise, torch.zeros(0, dtype=dtype, device=device))
    window = max(step.move.live + step.move.joins for step in steps)

    def by_state_vector(x: Tensor, weights: Tensor) -> Tensor:
        states = Simulation(circuit, encoding_angles(x))(weights.flatten())
        return Paulis([pauli(n, "Z", [qubit]) for qubit in range(n)], states)(states).sum(1)

    def by_sweep(x: Tensor, weights: Tensor) -> Tensor:
        copies = 2 * len(circuit.gates) if torch.is_grad_enabled() else 4
        size = len(x) * 4**window * dtype.itemsize * copies
        check_memory(size, f"A head of {n} qubits and depth {depth}")
        return sweep(steps, x, weights.flatten(), noise)

    return by_state_vector if noise == NoiseModel() and 2**n <= n * 4**window else by_sweep
