"""Observables: weighted sums of Pauli strings. As in Qiskit, qubit 0 is a string's last letter."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qmolprop.errors import InputError

# A string, a mapping of strings to coefficients, or Qiskit's or PennyLane's own; or a list of them.
AnyObservables = Any


class Observables(NamedTuple):
    """The values are `<labels> @ coefficients + constants`."""

    labels: tuple[str, ...]
    coefficients: NDArray[np.float64]  # (labels, observables)
    constants: NDArray[np.float64]  # (observables,): the identity's coefficients

    def terms(self) -> list[dict[str, float]]:
        """Return each observable as a mapping of strings to coefficients."""
        labels = (*self.labels, "I" * len(self.labels[0]))
        columns = np.vstack([self.coefficients, self.constants]).T.tolist()
        return [{s: c for s, c in zip(labels, column, strict=True) if c} for column in columns]


def as_observables(given: AnyObservables, n_qubits: int) -> Observables:
    """Return one observable, or a list of them, over their distinct Pauli strings."""
    is_list = isinstance(given, list | tuple | np.ndarray) or type(given).__name__ == "PauliList"
    each = [_terms(one, n_qubits) for one in (given if is_list else [given])]
    identity = "I" * n_qubits
    labels = tuple(dict.fromkeys(s for terms in each for s, _ in terms if s != identity))
    if not labels:
        raise InputError("Give at least one observable that is not the identity.")
    place = {label: number for number, label in enumerate((*labels, identity))}
    matrix = np.zeros((len(place), len(each)), dtype=complex)
    for column, terms in enumerate(each):
        for label, coefficient in terms:
            if not isinstance(label, str) or len(label) != n_qubits or label.strip("IXYZ"):
                raise InputError(f"{label!r} is not a Pauli string on {n_qubits} qubits.")
            matrix[place[label], column] += np.nan if isinstance(coefficient, str) else coefficient
    if not np.isfinite(matrix).all() or np.abs(matrix.imag).max() > 1e-12:
        raise InputError("An observable's coefficients must be finite real numbers.")
    return Observables(labels, matrix.real[:-1].copy(), matrix.real[-1].copy())


def pauli(n_qubits: int, letter: str, qubits: Sequence[int]) -> str:
    """Return the string with `letter` on `qubits`."""
    return "".join(letter if qubit in qubits else "I" for qubit in reversed(range(n_qubits)))


def each_z(n_qubits: int) -> list[str]:
    """Return Z on each qubit in turn."""
    return [pauli(n_qubits, "Z", [qubit]) for qubit in range(n_qubits)]


def z_sum(n_qubits: int) -> dict[str, float]:
    """Return the sum of Z over the qubits."""
    return dict.fromkeys(each_z(n_qubits), 1.0)


def widened(observables: list[dict[str, float]], n_qubits: int) -> list[dict[str, float]]:
    """Return the observables with the identity on each further qubit."""
    return [{s.rjust(n_qubits, "I"): c for s, c in terms.items()} for terms in observables]


def letters(label: str) -> dict[int, str]:
    """Return a string's letter on each qubit where it is not the identity."""
    return {qubit: letter for qubit, letter in enumerate(reversed(label)) if letter != "I"}


def pauli_masks(label: str) -> tuple[int, int, int]:
    """Return the bits that a string flips, those whose ones give it a sign, and its count of Y."""
    flips, signs = (
        sum(1 << qubit for qubit, letter in letters(label).items() if letter in chosen)
        for chosen in ("XY", "YZ")
    )
    return flips, signs, label.count("Y")


def count_bases(labels: Iterable[str]) -> int:
    """Return how many circuits measure these strings. Those that agree on each qubit share one."""
    bases: list[dict[int, str]] = []
    for own in map(letters, labels):
        for basis in bases:
            if all(basis.get(qubit, letter) == letter for qubit, letter in own.items()):
                basis.update(own)
                break
        else:
            bases.append(own)
    return max(1, len(bases))


def _terms(observable: Any, n_qubits: int) -> list[tuple[str, complex]]:
    if isinstance(observable, str):
        return [(str(observable), 1.0)]
    if isinstance(observable, Mapping):
        return list(observable.items())
    if type(observable).__module__.startswith("qiskit"):
        from qiskit.quantum_info import SparsePauliOp

        return SparsePauliOp(observable).to_list()
    if sentence := getattr(observable, "pauli_rep", None):  # PennyLane's
        if not set(observable.wires) <= set(range(n_qubits)):
            raise InputError(f"{observable} is not on the wires 0 to {n_qubits - 1}.")
        return [
            ("".join(word.get(qubit, "I") for qubit in reversed(range(n_qubits))), coefficient)
            for word, coefficient in sentence.items()
        ]
    raise InputError(
        f'{observable!r} is no observable. Write one as "ZI", or as {{"ZI": 0.5, "XX": -1}}.'
    )
