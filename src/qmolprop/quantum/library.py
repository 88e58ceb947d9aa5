"""The standard circuits."""

import math
from itertools import combinations, pairwise

from qmolprop.errors import check_choice
from qmolprop.quantum.circuit import Angle, Circuit, Gate

ENTANGLEMENTS = ("linear", "ring", "full", "none")


def entangled_pairs(n_qubits: int, entanglement: str) -> list[tuple[int, int]]:
    """Return the pairs that a layer couples, in Qiskit's order (its `circular` is `ring`)."""
    check_choice("entanglement", entanglement, ENTANGLEMENTS)
    if entanglement == "none":
        return []
    if entanglement == "full":
        return list(combinations(range(n_qubits), 2))
    closing = [(n_qubits - 1, 0)] if entanglement == "ring" and n_qubits > 2 else []
    return closing + list(pairwise(range(n_qubits)))


def zz_feature_map(n_qubits: int, reps: int = 2, entanglement: str = "linear") -> Circuit:
    """H, RZ(2 x_i), RZZ(2 (pi - x_i)(pi - x_j)), repeated: Qiskit's, up to a global phase."""
    layer = [Gate("h", (q,)) for q in range(n_qubits)]
    layer += [Gate("rz", (q,), Angle("x", (q,), 2.0)) for q in range(n_qubits)]
    pairs = entangled_pairs(n_qubits, entanglement)
    layer += [Gate("rzz", pair, Angle("x", pair, 2.0, math.pi)) for pair in pairs]
    return Circuit(n_qubits, tuple(layer) * reps)


def angle_encoding(n_qubits: int, reps: int = 1, entanglement: str = "linear") -> Circuit:
    """RY(x_i) on qubit i, with a CNOT layer between repetitions."""
    rotations = tuple(Gate("ry", (q,), Angle("x", (q,))) for q in range(n_qubits))
    return Circuit(n_qubits, rotations + (_cnots(n_qubits, entanglement) + rotations) * (reps - 1))


FEATURE_MAPS = {"zz": zz_feature_map, "angle": angle_encoding}


def ladder(
    n_qubits: int, depth: int, entanglement: str = "linear", *, first_weight: int = 0
) -> Circuit:
    """`depth` layers, each RY(weight) on every qubit and then CNOTs."""
    gates: tuple[Gate, ...] = ()
    for layer in range(depth):
        start = first_weight + layer * n_qubits
        gates += tuple(_ry(q, start + q) for q in range(n_qubits)) + _cnots(n_qubits, entanglement)
    return Circuit(n_qubits, gates)


def real_amplitudes(
    n_qubits: int, reps: int = 3, entanglement: str = "linear", *, first_weight: int = 0
) -> Circuit:
    """A ladder closed by one more RY layer, with `n_qubits * (reps + 1)` weights."""
    closing = ladder(n_qubits, 1, "none", first_weight=first_weight + n_qubits * reps)
    return ladder(n_qubits, reps, entanglement, first_weight=first_weight) + closing


def qcnn(n_qubits: int, reps: int = 2, entanglement: str = "linear") -> tuple[Circuit, list[int]]:
    """Return a convolutional circuit and the (at most two) qubits that are left to be read.

    Each stage has `reps` convolution layers, in which all neighbouring pairs share four weights,
    then pools each pair into one qubit (6, 3, 2). A RealAmplitudes layer ends it.
    """
    gates: list[Gate] = []
    weight = 0

    def block(pairs: list[tuple[int, int]]) -> None:
        nonlocal weight
        if pairs:
            gates.extend(_ry(pair[side], weight + side) for pair in pairs for side in (0, 1))
            if entanglement != "none":
                gates.extend(Gate("cx", pair) for pair in pairs)
            weight += 2

    active = list(range(n_qubits))
    while len(active) > 2:
        neighbours = list(pairwise(active))
        closing = (
            [(active[-1], active[0])] if entanglement != "linear" and len(active) % 2 == 0 else []
        )
        for _ in range(reps):
            block(neighbours[::2])
            block(neighbours[1::2] + closing)
        block([(second, first) for first, second in neighbours[::2]])
        active = active[::2]
    dense = real_amplitudes(len(active), 2, entanglement, first_weight=weight)
    gates += [gate._replace(qubits=tuple(active[q] for q in gate.qubits)) for gate in dense.gates]
    return Circuit(n_qubits, tuple(gates)), active


def _ry(qubit: int, weight: int) -> Gate:
    return Gate("ry", (qubit,), Angle("w", (weight,)))


def _cnots(n_qubits: int, entanglement: str) -> tuple[Gate, ...]:
    return tuple(Gate("cx", pair) for pair in entangled_pairs(n_qubits, entanglement))
