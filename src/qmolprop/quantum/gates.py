"""The one table of gates. Names, conventions and the order of a gate's qubits are Qiskit's."""

from collections.abc import Callable, Iterable, Iterator
from math import pi
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qmolprop.quantum.angles import Value, w

PAULIS = np.array([[[1, 0], [0, 1]], [[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
_I, _X, _Y, _Z = PAULIS
_H, _ONE = (_X + _Z) / np.sqrt(2), np.diag([0, 1])
_SWAP = np.eye(4)[[0, 2, 1, 3]]
_OWN = w[0]  # in a decomposition, the angle of the whole gate


class Gate(NamedTuple):
    """One of `GATES`. Controls come before the target."""

    name: str
    qubits: tuple[int, ...]
    angle: Value | None = None


class GateKind(NamedTuple):
    """The matrix is `parts[0] + cos(f angle) parts[1] + sin(f angle) parts[2]`, f the `frequency`.

    The gate's first qubit is the highest bit of its rows. `local` has what stands for it on each
    qubit in an unentangled twin. A `virtual` gate only turns phases, which hardware does by
    bookkeeping and with no noise.
    """

    parts: NDArray[np.complex128]
    frequency: float = 0.0
    pennylane: str = ""
    inverse: str = ""  # of a fixed gate that is not its own
    decomposition: tuple[tuple, ...] = ()
    local: tuple[str, ...] = ()
    is_virtual: bool = False

    @property
    def n_qubits(self) -> int:
        return self.parts.shape[1].bit_length() - 1

    @property
    def is_diagonal(self) -> bool:
        return not (self.parts * (1 - np.eye(self.parts.shape[1]))).any()

    @property
    def has_angle(self) -> bool:
        return self.frequency != 0


def _fixed(matrix: NDArray, pennylane: str = "", **fields: Any) -> GateKind:
    return GateKind(np.array([matrix, 0 * matrix, 0 * matrix], complex), 0.0, pennylane, **fields)


def _rotation(
    generator: NDArray, pennylane: str, frequency: float = 0.5, **fields: Any
) -> GateKind:
    """exp(-i frequency angle G), for a G whose eigenvalues are among -1, 0 and 1."""
    square = generator @ generator
    parts = np.array([np.eye(len(square)) - square, square, -1j * generator])
    return GateKind(parts, frequency, pennylane, **fields)


def _controlled(matrix: NDArray) -> NDArray:
    return np.kron(_I - _ONE, np.eye(len(matrix))) + np.kron(_ONE, matrix)


def _around_rzz(before: list[tuple], after: list[tuple]) -> tuple[tuple, ...]:
    return (*before, ("rzz", (0, 1), _OWN), *after)


_BOTH_H = [("h", (0,)), ("h", (1,))]
_TOFFOLI = (
    ("h", (2,)), ("cx", (1, 2)), ("tdg", (2,)), ("cx", (0, 2)), ("t", (2,)), ("cx", (1, 2)),
    ("tdg", (2,)), ("cx", (0, 2)), ("t", (1,)), ("t", (2,)), ("h", (2,)), ("cx", (0, 1)),
    ("t", (0,)), ("tdg", (1,)), ("cx", (0, 1)),
)  # fmt: skip
GATES = {
    "id": _fixed(_I, "Identity"),
    "x": _fixed(_X, "PauliX"),
    "y": _fixed(_Y, "PauliY"),
    "z": _fixed(_Z, "PauliZ", is_virtual=True),
    "h": _fixed(_H, "Hadamard"),
    "s": _fixed(np.diag([1, 1j]), "S", inverse="sdg", is_virtual=True),
    "sdg": _fixed(
        np.diag([1, -1j]), inverse="s", decomposition=(("p", (0,), -pi / 2),), is_virtual=True
    ),
    "t": _fixed(np.diag([1, 1j**0.5]), "T", inverse="tdg", is_virtual=True),
    "tdg": _fixed(
        np.diag([1, 1j**-0.5]), inverse="t", decomposition=(("p", (0,), -pi / 4),), is_virtual=True
    ),
    "sx": _fixed(_H @ np.diag([1, 1j]) @ _H, "SX", inverse="sxdg"),
    "sxdg": _fixed(
        _H @ np.diag([1, -1j]) @ _H,
        inverse="sx",
        decomposition=(("h", (0,)), ("sdg", (0,)), ("h", (0,))),
    ),
    "rx": _rotation(_X, "RX"),
    "ry": _rotation(_Y, "RY"),
    "rz": _rotation(_Z, "RZ", is_virtual=True),
    "p": _rotation(-_ONE, "PhaseShift", frequency=1, is_virtual=True),
    "cx": _fixed(_controlled(_X), "CNOT"),
    "cy": _fixed(_controlled(_Y), "CY"),
    "cz": _fixed(_controlled(_Z), "CZ"),
    "ch": _fixed(
        _controlled(_H),
        "CH",
        decomposition=(("ry", (1,), pi / 4), ("cx", (0, 1)), ("ry", (1,), -pi / 4)),
    ),
    "swap": _fixed(_SWAP, "SWAP", decomposition=(("cx", (0, 1)), ("cx", (1, 0)), ("cx", (0, 1)))),
    "iswap": _fixed(
        _SWAP * [1, 1j, 1j, 1],
        "ISWAP",
        decomposition=(("rxx", (0, 1), -pi / 2), ("ryy", (0, 1), -pi / 2)),
    ),
    "ecr": _fixed(
        (np.kron(_X, _I) - np.kron(_Y, _X)) / np.sqrt(2),
        "ECR",
        decomposition=(("rzx", (0, 1), pi / 2), ("x", (0,))),
    ),
    "crx": _rotation(np.kron(_ONE, _X), "CRX", local=("", "rx")),
    "cry": _rotation(np.kron(_ONE, _Y), "CRY", local=("", "ry")),
    "crz": _rotation(np.kron(_ONE, _Z), "CRZ", local=("", "rz")),
    "cp": _rotation(np.kron(_ONE, -_ONE), "ControlledPhaseShift", frequency=1, local=("", "p")),
    "rxx": _rotation(
        np.kron(_X, _X), "IsingXX", decomposition=_around_rzz(_BOTH_H, _BOTH_H), local=("rx", "rx")
    ),
    "ryy": _rotation(
        np.kron(_Y, _Y),
        "IsingYY",
        decomposition=_around_rzz([("sx", (0,)), ("sx", (1,))], [("sxdg", (0,)), ("sxdg", (1,))]),
        local=("ry", "ry"),
    ),
    "rzz": _rotation(
        np.kron(_Z, _Z),
        "IsingZZ",
        decomposition=(("cx", (0, 1)), ("rz", (1,), _OWN), ("cx", (0, 1))),
        local=("rz", "rz"),
    ),
    "rzx": _rotation(
        np.kron(_Z, _X),
        "",
        decomposition=_around_rzz([("h", (1,))], [("h", (1,))]),
        local=("rz", "rx"),
    ),
    "ccx": _fixed(_controlled(_controlled(_X)), "Toffoli", decomposition=_TOFFOLI),
    "cswap": _fixed(
        _controlled(_SWAP),
        "CSWAP",
        decomposition=(("cx", (2, 1)), ("ccx", (0, 1, 2)), ("cx", (2, 1))),
    ),
}


def decompose(gate: Gate) -> list[Gate]:
    """Return the gates in the table that this one is made of, with the same global phase."""
    return [
        Gate(
            part.name,
            tuple(gate.qubits[place] for place in part.qubits),
            gate.angle if part.angle is _OWN else part.angle,
        )
        for part in (Gate(*entry) for entry in GATES[gate.name].decomposition)
    ]


def expand(gates: Iterable[Gate], is_allowed: Callable[[str], object]) -> Iterator[Gate]:
    """Yield the gates, with those whose names are not allowed decomposed until they are."""
    for gate in gates:
        if is_allowed(gate.name):
            yield gate
        else:
            yield from expand(decompose(gate), is_allowed)


def on_two_qubits(gates: Iterable[Gate]) -> tuple[Gate, ...]:
    """Return the gates as hardware and noise models take them, with none on three qubits."""
    return tuple(expand(gates, lambda name: GATES[name].n_qubits < 3))


def inverse_gates(gates: Iterable[Gate]) -> tuple[Gate, ...]:
    """Return the gates that undo these."""
    return tuple(
        Gate(GATES[name].inverse or name, qubits, None if angle is None else -angle)
        for name, qubits, angle in reversed(list(expand(gates, lambda name: name != "iswap")))
    )
