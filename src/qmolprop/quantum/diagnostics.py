"""What a circuit can express, how much it entangles, and whether its gradients vanish.

Each draws all features and weights at random from 0 to 2 pi, on the ideal simulator.
"""

from collections.abc import Callable, Iterable

import numpy as np
import torch
from torch import Tensor

from qmolprop.errors import InputError
from qmolprop.quantum import angles
from qmolprop.quantum.circuit import Circuit, checked_circuit
from qmolprop.quantum.devices.active import active_device
from qmolprop.quantum.expectations import expectation
from qmolprop.quantum.observables import AnyObservables, pauli
from qmolprop.quantum.statevector.simulation import statevector

_AMPLITUDES_PER_PASS = 2**22


def expressibility(
    circuit: Circuit, *, n_samples: int = 5000, n_bins: int = 75, seed: int = 0
) -> float:
    """Return the divergence of the circuit's fidelities from those of Haar-random states.

    Lower is more expressive. It is the Kullback-Leibler divergence of their histograms (Sim,
    Johnson and Aspuru-Guzik, 2019). Beyond about eight qubits all fidelities share the first bin.
    """
    free, draws = _randomised(circuit, 2 * n_samples, seed)
    passes = draws.split(2 * max(1, _AMPLITUDES_PER_PASS >> circuit.n_qubits))
    states = (statevector(free, rows) for rows in passes)
    fidelities = torch.cat([(s[::2].conj() * s[1::2]).sum(1).abs().square() for s in states])
    shares = np.histogram(fidelities.clamp(max=1).numpy(), n_bins, (0, 1))[0] / n_samples
    # A Haar-random fidelity exceeds F with the probability (1 - F)^(2^n - 1).
    left = np.arange(n_bins, 0, -1)
    power = 2**circuit.n_qubits - 1
    log_haar = power * np.log(left / n_bins) + np.log1p(-(((left - 1) / left) ** power))
    seen = shares > 0
    return float(shares[seen] @ (np.log(shares[seen]) - log_haar[seen]))


def entangling_capability(circuit: Circuit, *, n_samples: int = 1000, seed: int = 0) -> float:
    """Return the mean Meyer-Wallach measure: 0 for product states, 1 if every qubit is mixed."""
    free, draws = _randomised(circuit, n_samples, seed)
    n = circuit.n_qubits
    labels = [pauli(n, letter, [qubit]) for qubit in range(n) for letter in "XYZ"]
    return max(0.0, 1 - expectation(free, labels, draws).square().sum(1).mean().item() / n)


def gradient_variance(
    build: Callable[[int], Circuit],
    qubit_counts: Iterable[int],
    observable: Callable[[int], AnyObservables] | None = None,
    *,
    n_samples: int = 200,
    seed: int = 0,
) -> dict[int, float]:
    """Return, for each qubit count, the variance of the gradient, averaged over the weights.

    `build` and `observable` (by default Z on qubit 0) take the count. A variance that falls by a
    steady factor with each qubit is a barren plateau.
    """
    if not callable(build):
        raise InputError("Give a function that builds the circuit for a number of qubits.")
    variances = {}
    for count in qubit_counts:
        circuit = build(count)
        if not circuit.n_weights:
            raise InputError("The circuit has no weights to take a gradient for.")
        free, draws = _randomised(circuit, n_samples, seed)
        measured = observable(count) if observable else pauli(circuit.n_qubits, "Z", [0])
        expectation(free, measured, draws.requires_grad_()).sum().backward()
        assert draws.grad is not None
        variances[count] = draws.grad[:, circuit.n_features :].var(dim=0).mean().item()
    return variances


def _randomised(circuit: Circuit, n_rows: int, seed: int) -> tuple[Circuit, Tensor]:
    """Return the circuit with its weights as further features, and random rows for it."""
    if active_device():
        raise InputError("The diagnostics are for the ideal circuit. Call them outside the device.")
    if n_rows < 2:
        raise InputError("n_samples must be at least 2.")
    size = checked_circuit(circuit).n_features + circuit.n_weights
    free = circuit.substitute(weights=[angles.x[i] for i in range(circuit.n_features, size)])
    free = Circuit(free.n_qubits, free.gates, n_features=size)
    return free, torch.tensor(np.random.default_rng(seed).uniform(0, 2 * np.pi, (n_rows, size)))
