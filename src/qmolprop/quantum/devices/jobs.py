"""What is sent to a device, what it costs, and how it is cut to the device's limits."""

import hashlib
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from numpy.typing import NDArray

from qmolprop.errors import InputError
from qmolprop.quantum.circuit import Circuit
from qmolprop.quantum.gates import GATES
from qmolprop.quantum.observables import count_bases

# What IBM counts a virtual gate, another on one qubit, one on two, and a start with a measurement.
_VIRTUAL, _ONE_QUBIT, _TWO_QUBITS, _START_AND_END = 1, 2, 5, 70


class Run(NamedTuple):
    """A compiled circuit, once for each row of `angles`, which are its features.

    Letter q of a label is read on `qubits[q]`. No labels ask how often all of those read 0. Rows
    come in blocks of `block_rows` within which most angles are equal, as a simulator can use.
    """

    circuit: Circuit
    qubits: tuple[int, ...]
    labels: tuple[str, ...]
    angles: NDArray
    shots: int | None
    block_rows: int

    @property
    def n_circuits(self) -> int:
        return len(self.angles) * count_bases(self.labels)

    def key(self) -> tuple:
        """Return what equal runs share."""
        digest = hashlib.sha256(self.angles.tobytes()).digest()
        return self.circuit, self.qubits, self.labels, self.shots, digest


class Limits(NamedTuple):
    """The most that one job may hold. An execution is one shot of one circuit."""

    executions: float = math.inf
    instructions_per_qubit: float = math.inf
    circuits: float = math.inf


@dataclass
class Cost:
    """What some work sends. `two_qubit_gates` and `depth` are those of its largest circuit."""

    circuits: int = 0
    two_qubit_gates: int = 0
    depth: int = 0
    shots: int = 0
    jobs: int = 0

    def add(self, circuit: Circuit, n_circuits: int, shots: int | None) -> None:
        """Count that many runs of a compiled circuit."""
        self.circuits += n_circuits
        self.shots += n_circuits * (shots or 0)
        pairs = sum(len(gate.qubits) == 2 for gate in circuit.gates)
        self.two_qubit_gates = max(self.two_qubit_gates, pairs)
        self.depth = max(self.depth, circuit.depth)


def pack(runs: Iterable[Run], limits: Limits) -> Iterator[list[tuple[int, Run]]]:
    """Yield jobs within the limits: lists of pieces of the runs, each with its run's number."""
    job: list[tuple[int, Run]] = []
    room = 1.0  # the share of a job that is left
    for number, run in enumerate(runs):
        share, start = _share_of_a_job(run, limits), 0
        if share > 1:
            raise InputError(f"A job holds up to {limits.executions:,} shots. Ask for fewer.")
        while start < len(run.angles):
            if room < share:
                yield job
                job, room = [], 1.0
            angles = run.angles[start : start + int(room / share) if share else None]
            job.append((number, run._replace(angles=angles)))
            start, room = start + len(angles), room - share * len(angles)
    if job:
        yield job


def _share_of_a_job(run: Run, limits: Limits) -> float:
    """Return the share that one row takes of whichever limit is tightest."""
    if limits == Limits():
        return 0.0
    instructions: Counter[int] = Counter()
    for gate in run.circuit.gates:
        if len(gate.qubits) == 2:
            count = _TWO_QUBITS
        elif GATES[gate.name].is_virtual:
            count = _VIRTUAL
        else:  # any other rotation becomes two SX and three RZ
            count = _ONE_QUBIT if gate.name in ("x", "sx") else 2 * _ONE_QUBIT + 3 * _VIRTUAL
        instructions.update(dict.fromkeys(gate.qubits, count))
    busiest = max(instructions.values(), default=0) + _START_AND_END
    shares = (run.shots or 0) / limits.executions, busiest / limits.instructions_per_qubit
    return count_bases(run.labels) * max(*shares, 1 / limits.circuits)
