"""Refuse a simulation that cannot fit, before anything is allocated."""

import psutil

from qmolprop.errors import InputError

MAX_QUBITS = 26
_LIMIT = psutil.virtual_memory().total / 2


def check_memory(n_bytes: int, what: str) -> None:
    """Raise `InputError` if `n_bytes` is more than half of this machine's memory."""
    if n_bytes > _LIMIT:
        raise InputError(
            f"{what} would take about {min(n_bytes, 2**100) / 2**30:,.3g} GiB of memory, and the "
            f"limit here is {_LIMIT / 2**30:.3g} GiB. Use fewer qubits, layers or rows."
        )


def check_states(n_qubits: int, count: int) -> None:
    """Check that `count` complex state vectors fit."""
    if n_qubits > MAX_QUBITS:
        raise InputError(
            f"A state vector of {n_qubits} qubits is too large for memory; "
            f"the limit is {MAX_QUBITS} qubits."
        )
    check_memory(count * 16 * 2**n_qubits, f"Simulating {n_qubits} qubits")
