"""Exact noisy simulation of any circuit, on the expectations of all 4^n Pauli strings."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial, reduce

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from qmolprop.errors import InputError
from qmolprop.quantum.angles import sources_of
from qmolprop.quantum.channels import ZERO_STATE, gate_channels, readout_factors
from qmolprop.quantum.circuit import Circuit
from qmolprop.quantum.gates import on_two_qubits
from qmolprop.quantum.memory import check_memory
from qmolprop.quantum.noise import NoiseModel
from qmolprop.quantum.operators import act, needs_gradient

MAX_QUBITS = 11
_VALUES_PER_PASS = 2**20
_MAX_KEPT_VALUES = 2**25


class DensitySimulation:
    """A noisy circuit bound to its rows, for many calls with new weights.

    The gates after the last feature are the same for all rows, so they act backwards on the few
    observables. The gates before the first weight run once.
    """

    def __init__(self, circuit: Circuit, x: Tensor, noise: NoiseModel) -> None:
        _check_width(circuit)
        self.x, self.noise = x, noise
        self.encoding, self.middle, self.ending = _sections(circuit)
        self._encoded: dict[int, Tensor] = {}

    def expectations(self, weights: Tensor, labels: Sequence[str]) -> Tensor:
        """Return the `(rows, labels)` expectations of Pauli strings."""
        n, x = self.ending.n_qubits, self.x
        copies = 3 + len(self.ending.gates) * needs_gradient(weights)
        check_memory(len(labels) * 4**n * copies * x.element_size(), f"Noise on {n} qubits")
        strings = x.new_zeros(len(labels), *[4] * n)
        for row, factor in enumerate(readout_factors(labels, self.noise)):
            strings[(row, *map("IXYZ".index, labels[row][::-1]))] = factor
        strings = _evolve(self.ending, x[:0], weights, self.noise, strings, backwards=True)
        return _in_passes(partial(self._read, weights, strings.flatten(1).T), x, n)

    def _read(self, weights: Tensor, strings: Tensor, start: int, x: Tensor) -> Tensor:
        states = self._encoded.get(start)
        if states is None:
            zero = _product_state(ZERO_STATE, self.encoding.n_qubits, x)
            states = _evolve(self.encoding, x, weights.detach(), self.noise, zero).contiguous()
            if not x.requires_grad and len(self.x) * len(strings) <= _MAX_KEPT_VALUES:
                self._encoded[start] = states
        states = _evolve(self.middle, x, weights, self.noise, states)
        return (states.flatten(1) @ strings).expand(len(x), -1)


def noisy_overlaps(
    circuit: Circuit, A: Tensor, B: Tensor, weights: Tensor, noise: NoiseModel
) -> Tensor:
    """Return how often all qubits read 0 after the circuit of a row of A, undone by one of B."""
    _check_width(circuit)
    n = circuit.n_qubits
    check_memory(2 * (len(A) + len(B)) * 4**n * A.element_size(), f"A noisy kernel on {n} qubits")
    circuit = circuit.with_gates(on_two_qubits(circuit.gates))
    zero = _product_state(ZERO_STATE, n, A)
    reads_zero = _product_state((0.5, 0, 0, 0.5 - noise.readout_error), n, A)

    def run(each: Circuit, first: Tensor, backwards: bool, _: int, x: Tensor) -> Tensor:
        return _evolve(each, x, weights, noise, first, backwards).flatten(1).expand(len(x), -1)

    states = _in_passes(partial(run, circuit, zero, False), A, n)
    return states @ _in_passes(partial(run, circuit.inverse(), reads_zero, True), B, n).T


def _check_width(circuit: Circuit) -> None:
    if circuit.n_qubits > MAX_QUBITS:
        raise InputError(
            f"Noise on {circuit.n_qubits} qubits takes too much memory. The limit is {MAX_QUBITS}, "
            "but for the expectations of shallow circuits whose gates join neighbours."
        )


@lru_cache(maxsize=64)
def _sections(circuit: Circuit) -> tuple[Circuit, ...]:
    """Return the gates before the first weight, those up to the last feature, and the rest."""
    gates = on_two_qubits(circuit.gates)
    sources = [sources_of(gate.angle) for gate in gates]
    end = max((n + 1 for n, own in enumerate(sources) if "x" in own), default=0)
    start = min((n for n, own in enumerate(sources[:end]) if "w" in own), default=end)
    return tuple(map(circuit.with_gates, (gates[:start], gates[start:end], gates[end:])))


def _in_passes(work: Callable[[int, Tensor], Tensor], x: Tensor, n_qubits: int) -> Tensor:
    """Work on a few rows at a time. Gradients run each pass again, and so keep none of it."""
    step = max(1, _VALUES_PER_PASS // 4**n_qubits)
    if len(x) <= step:
        return work(0, x)
    run = partial(checkpoint, use_reentrant=False, early_stop=False)
    return torch.cat([run(work, at, x[at : at + step]) for at in range(0, len(x), step)])


def _product_state(each: Sequence[float], n_qubits: int, like: Tensor) -> Tensor:
    return reduce(torch.kron, [like.new_tensor(each)] * n_qubits).view(1, *[4] * n_qubits)


def _evolve(
    circuit: Circuit,
    x: Tensor,
    weights: Tensor,
    noise: NoiseModel,
    states: Tensor,
    backwards: bool = False,
) -> Tensor:
    """Apply the gates to states, or `backwards` their transposes to observables."""
    if not circuit.gates:
        return states
    fused = _fuse(circuit, gate_channels(circuit, x, weights, noise))
    for matrix, qubits in reversed(fused) if backwards else fused:
        states = act(matrix.mT if backwards else matrix, states, [1 + qubit for qubit in qubits])
    return states


def _fuse(circuit: Circuit, channels: list[Tensor]) -> list[tuple[Tensor, tuple[int, ...]]]:
    """Multiply each one-qubit channel into the next gate on its qubit: a pass over states saved."""
    fused, waiting = [], dict[int, Tensor]()
    for gate, matrix in zip(circuit.gates, channels, strict=True):
        if len(gate.qubits) == 1:
            (qubit,) = gate.qubits
            waiting[qubit] = matrix @ waiting[qubit] if qubit in waiting else matrix
            continue
        if not waiting.keys().isdisjoint(gate.qubits):
            first, second = (waiting.pop(qubit, torch.eye(4).to(matrix)) for qubit in gate.qubits)
            both = first[..., :, None, :, None] * second[..., None, :, None, :]
            matrix = matrix @ both.flatten(-4, -3).flatten(-2)
        fused.append((matrix, gate.qubits))
    return fused + [(matrix, (qubit,)) for qubit, matrix in waiting.items()]
