"""The standard circuits."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import combinations, pairwise
from typing import Any

import numpy as np

from qmolprop.errors import InputError, check_choice
from qmolprop.quantum.angles import w, x
from qmolprop.quantum.circuit import Circuit
from qmolprop.quantum.gates import Gate

ENTANGLEMENTS = ("linear", "reverse_linear", "ring", "full", "none")
Entanglement = str | Sequence[Sequence[int]]  # a name, or a coupling map: the pairs, in order
MAX_AMPLITUDE_QUBITS = 10
_NOT_ZERO = 1e-12  # added to what is divided by


def entangled_pairs(n_qubits: int, entanglement: Entanglement) -> list[tuple[int, ...]]:
    """Return the pairs that a layer couples, in Qiskit's order (its `circular` is `ring`)."""
    if not isinstance(entanglement, str):
        return [tuple(pair) for pair in entanglement]
    check_choice("entanglement", entanglement, ENTANGLEMENTS)
    if entanglement == "none":
        return []
    if entanglement == "full":
        return list(combinations(range(n_qubits), 2))
    closing = [(n_qubits - 1, 0)] if entanglement == "ring" and n_qubits > 2 else []
    pairs: list[tuple[int, ...]] = [*closing, *pairwise(range(n_qubits))]
    return pairs[::-1] if entanglement == "reverse_linear" else pairs


def zz_feature_map(n_qubits: int, reps: int = 2, entanglement: Entanglement = "linear") -> Circuit:
    """H, RZ(2 x_i), RZZ(2 (pi - x_i)(pi - x_j)), repeated: Qiskit's, up to a global phase."""
    pairs = entangled_pairs(n_qubits, entanglement)
    couplings = {pair: 2 * (math.pi - x[pair[0]]) * (math.pi - x[pair[-1]]) for pair in pairs}
    return _phase_layers([2 * x[q] for q in range(n_qubits)], couplings.items(), reps)


def iqp_encoding(n_qubits: int, reps: int = 1, entanglement: Entanglement = "full") -> Circuit:
    """H, RZ(x_i), RZZ(x_i x_j), repeated: PennyLane's `IQPEmbedding`."""
    couplings = [
        (pair, x[pair[0]] * x[pair[-1]]) for pair in entangled_pairs(n_qubits, entanglement)
    ]
    return _phase_layers([x[q] for q in range(n_qubits)], couplings, reps)


def angle_encoding(n_qubits: int, reps: int = 1, entanglement: Entanglement = "linear") -> Circuit:
    """RY(x_i) on qubit i, with a CNOT layer between repetitions."""
    rotations = tuple(Gate("ry", (q,), x[q]) for q in range(n_qubits))
    return Circuit(n_qubits, rotations + (_cnots(n_qubits, entanglement) + rotations) * (reps - 1))


def amplitude_encoding(n_qubits: int, n_features: int | None = None) -> Circuit:
    """Prepare x / |x| as the amplitudes: 2^n features, or fewer and then zeros.

    Each qubit, from the highest, is turned by an angle that depends on those above it (Mottonen
    and others, 2005). That takes 2^n rotations and as many CNOTs.
    """
    if not 1 <= n_qubits <= MAX_AMPLITUDE_QUBITS or not 1 <= (n_features or 2) <= 2**n_qubits:
        raise InputError(
            f"Amplitude encoding takes 1 to {MAX_AMPLITUDE_QUBITS} qubits, and up to 2^n features."
        )
    # Each norm has the sign of its block's first feature, so that signs need no other gates.
    norms: list[Any] = [
        x[index] + _NOT_ZERO if index < (n_features or 2**n_qubits) else _NOT_ZERO
        for index in range(2**n_qubits)
    ]
    gates: list[Gate] = []
    for target in range(n_qubits):
        ratios = [high / low for low, high in zip(norms[::2], norms[1::2], strict=True)]
        norms = [low * (1 + ratio**2) ** 0.5 for low, ratio in zip(norms[::2], ratios, strict=True)]
        gates = _turn_by_setting(target, [2 * np.arctan(ratio) for ratio in ratios]) + gates
    (norm,) = norms
    return Circuit(n_qubits, gates, global_phase=math.pi / 2 * (1 - norm / (norm**2) ** 0.5))


FEATURE_MAPS = {"zz": zz_feature_map, "angle": angle_encoding, "iqp": iqp_encoding}


def named_feature_map(name: str, n_qubits: int, reps: int, entanglement: Entanglement) -> Circuit:
    """Return one of `FEATURE_MAPS`."""
    check_choice("feature map", name, FEATURE_MAPS)
    return _feature_map(name, n_qubits, reps, tuple(entangled_pairs(n_qubits, entanglement)))


@lru_cache(maxsize=32)
def _feature_map(name: str, n_qubits: int, reps: int, pairs: Entanglement) -> Circuit:
    return FEATURE_MAPS[name](n_qubits, reps, pairs)


def ladder(
    n_qubits: int, depth: int, entanglement: Entanglement = "linear", *, first_weight: int = 0
) -> Circuit:
    """`depth` layers, each RY(weight) on every qubit and then CNOTs."""
    gates: tuple[Gate, ...] = ()
    cnots = _cnots(n_qubits, entanglement)
    for layer in range(depth):
        start = first_weight + layer * n_qubits
        gates += tuple(_ry(q, start + q) for q in range(n_qubits)) + cnots
    return Circuit(n_qubits, gates)


def real_amplitudes(
    n_qubits: int, reps: int = 3, entanglement: Entanglement = "linear", *, first_weight: int = 0
) -> Circuit:
    """A ladder closed by one more RY layer, with `n_qubits * (reps + 1)` weights."""
    closing = ladder(n_qubits, 1, "none", first_weight=first_weight + n_qubits * reps)
    return ladder(n_qubits, reps, entanglement, first_weight=first_weight).compose(closing)


def efficient_su2(
    n_qubits: int, reps: int = 3, entanglement: Entanglement = "reverse_linear"
) -> Circuit:
    """RY and RZ on every qubit, `reps` + 1 times with CNOTs between: Qiskit's."""
    gates: list[Gate] = []
    for layer in range(reps + 1):
        gates += _cnots(n_qubits, entanglement) if layer else ()
        for place, name in enumerate(("ry", "rz"), 2 * layer):
            gates += [Gate(name, (q,), w[place * n_qubits + q]) for q in range(n_qubits)]
    return Circuit(n_qubits, gates)


def strongly_entangling_layers(n_qubits: int, n_layers: int = 3) -> Circuit:
    """RZ, RY and RZ on every qubit, then a ring of CNOTs whose reach grows: PennyLane's.

    The weights are its `(n_layers, n_qubits, 3)` array, flattened.
    """
    gates: list[Gate] = []
    for layer in range(n_layers):
        for q in range(n_qubits):
            names = enumerate(("rz", "ry", "rz"), 3 * (layer * n_qubits + q))
            gates += [Gate(name, (q,), w[index]) for index, name in names]
        if n_qubits > 1:
            reach = 1 + layer % (n_qubits - 1)
            gates += [Gate("cx", (q, (q + reach) % n_qubits)) for q in range(n_qubits)]
    return Circuit(n_qubits, gates)


def qcnn(
    n_qubits: int, reps: int = 2, entanglement: Entanglement = "linear"
) -> tuple[Circuit, list[int]]:
    """Return a convolutional circuit and the (at most two) qubits that are left to be read.

    Each stage has `reps` convolution layers, in which all neighbouring pairs share four weights,
    then pools each pair into one qubit (6, 3, 2). A RealAmplitudes layer ends it.
    """
    if not isinstance(entanglement, str):
        raise InputError("A convolutional circuit has its own pairs, and takes no coupling map.")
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
            [(active[-1], active[0])]
            if entanglement in ("ring", "full", "none") and len(active) % 2 == 0
            else []
        )
        for _ in range(reps):
            block(neighbours[::2])
            block(neighbours[1::2] + closing)
        block([(second, first) for first, second in neighbours[::2]])
        active = active[::2]
    dense = real_amplitudes(len(active), 2, entanglement, first_weight=weight)
    gates += [gate._replace(qubits=tuple(active[q] for q in gate.qubits)) for gate in dense.gates]
    return Circuit(n_qubits, tuple(gates)), active


def trainable_twin(circuit: Circuit, n_weights: int | None = None) -> Circuit:
    """Return a circuit with no entangling gates, with every feature and as many working weights.

    Without its entangling gates, a circuit's rotations would merge into two or three a qubit. So
    here each qubit has one feature, and takes RY(feature + weight) and RX(weight) in turn. Two
    uploads in three gates could not follow cos(feature), so there the third weight stretches it.
    """
    n = max(circuit.n_qubits, circuit.n_features)
    count = max(n, circuit.n_weights if n_weights is None else n_weights)
    gates = []
    for index in range(count):
        turn, qubit = divmod(index, n)
        feature, third = x[qubit % circuit.n_features], qubit + 2 * n
        has_three = third < count <= third + n
        if turn % 2:
            gates.append(Gate("rx", (qubit,), w[index]))
        elif not has_three:
            gates.append(Gate("ry", (qubit,), feature + w[index]))
        elif turn == 0:
            gates.append(Gate("ry", (qubit,), feature * (1 + w[third] / 4) + w[index]))
    return Circuit(n, gates)


def _phase_layers(phases: list, couplings: Iterable[tuple], reps: int) -> Circuit:
    layer = [Gate("h", (q,)) for q in range(len(phases))]
    layer += [Gate("rz", (q,), phase) for q, phase in enumerate(phases)]
    layer += [Gate("rzz", pair, angle) for pair, angle in couplings]
    return Circuit(len(phases), layer * reps)


def _turn_by_setting(target: int, angles: list) -> list[Gate]:
    """Return the gates of RY(angles[j]), where j is the number that the higher qubits spell."""
    size, span = len(angles), 1
    while span < size:  # the Walsh-Hadamard transform
        angles = [
            angles[j - span] - angles[j] if j & span else angles[j] + angles[j + span]
            for j in range(size)
        ]
        span *= 2
    codes, gates = [step ^ step >> 1 for step in range(size)], []  # Gray's
    for code, following in pairwise([*codes, 0]):
        gates.append(Gate("ry", (target,), angles[code] / size))
        if code != following:
            gates.append(Gate("cx", (target + (code ^ following).bit_length(), target)))
    return gates


def _ry(qubit: int, weight: int) -> Gate:
    return Gate("ry", (qubit,), w[weight])


def _cnots(n_qubits: int, entanglement: Entanglement) -> tuple[Gate, ...]:
    return tuple(Gate("cx", pair) for pair in entangled_pairs(n_qubits, entanglement))
