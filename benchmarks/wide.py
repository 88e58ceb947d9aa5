"""Loss and gradient of wide circuits, against three simulators: python -m benchmarks.wide

Each peer gets its best case. Qulacs and Lightning run the trained layers alone, with the rows
shared out over the cores. TensorCircuit starts from encoded states too, or from the features where
the encoding is one layer and that is faster. All must give our gradient.
"""

import os
import resource
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from tempfile import TemporaryDirectory

import numpy as np
import torch
from sklearn.datasets import make_friedman1

from benchmarks.timing import header, row, seconds
from qmolprop import quantum
from qmolprop.models import VQR
from qmolprop.models.quantum.objective import Objective
from qmolprop.quantum import GATES, Circuit
from qmolprop.quantum.angles import evaluate
from qmolprop.quantum.expectations import Execution
from qmolprop.quantum.gates import expand
from qmolprop.quantum.observables import as_observables

REPS = 10
SIZES = {10: 800, 14: 64, 18: 8}
CORES = os.cpu_count()


def paper(n):
    return quantum.zz_feature_map(n, REPS), quantum.real_amplitudes(n, REPS)


def distant(n):
    """Four layers of RX and RZ on each qubit, and CRYs that join them all, about half way round."""
    gates = []
    for layer in range(4):
        gates += [(name, q) for q in range(n) for name in ("rx", "rz")]
        gates += [("cry", (q, (q + n // 2 - layer % 2 * (n // 7)) % n)) for q in range(n)]
    ansatz = Circuit(n, [(*gate, quantum.w[index]) for index, gate in enumerate(gates)])
    return quantum.angle_encoding(n), ansatz


def ours(encoding, ansatz, x, y, w):
    n, shares = ansatz.n_qubits, np.full(len(y), 1 / len(y))
    rows, parity = torch.tensor(x).float(), as_observables("Z" * n, n)
    objective = Objective(encoding + ansatz, parity, rows, y, shares, Execution.of(), False)
    return lambda: objective.evaluate(w, True).gradient


def big_endian(states, n):
    return states.reshape(-1, *[2] * n).transpose(0, *range(n, 0, -1)).reshape(len(states), -1)


def tensorcircuit(encoding, ansatz, x, y, w, is_encoded):
    import jax
    import jax.numpy as jnp
    import tensorcircuit as tc

    tc.set_backend("jax")
    n, gates = ansatz.n_qubits, ansatz.gates if is_encoded else encoding.gates + ansatz.gates

    def parity(inputs, weights):
        circuit = tc.Circuit(n, inputs=inputs if is_encoded else None)
        for gate, angle in zip(
            gates, evaluate([g.angle for g in gates], inputs, weights), strict=True
        ):
            getattr(circuit, gate.name)(*gate.qubits, **({} if angle is None else {"theta": angle}))
        return circuit.expectation_ps(z=range(n)).real

    def loss(weights, rows):
        return jnp.mean((jax.vmap(parity, (0, None))(rows, weights) - y) ** 2)

    rows = big_endian(quantum.statevector(encoding, x).numpy(), n) if is_encoded else x
    gradient, w, rows = jax.jit(jax.grad(loss)), jnp.array(w), jnp.array(rows)
    return lambda: np.asarray(gradient(w, rows))


def qulacs_gradient(encoding, ansatz, x, y, w):
    import qulacs

    n = ansatz.n_qubits
    circuit, angles = qulacs.ParametricQuantumCircuit(n), []  # each with its weight and slope
    for name, qubits, angle in ansatz.gates:
        if name == "cx":
            circuit.add_CNOT_gate(*qubits)
            continue
        # Its angles have the other sign, and CRY(t) has to be RY(t / 2) RZY(-t / 2).
        strings = [([qubits[1]], [2], -0.5), (qubits, [3, 2], 0.5)] if name == "cry" else []
        for on, letters, slope in strings:
            circuit.add_parametric_multi_Pauli_rotation_gate(list(on), letters, 0)
            angles.append((angle.operands[0], slope))
        if not strings:
            getattr(circuit, f"add_parametric_{name.upper()}_gate")(*qubits, 0)
            angles.append((angle.operands[0], -1))
    parity = qulacs.Observable(n)
    parity.add_operator(1, " ".join(f"Z {q}" for q in range(n)))
    index, slopes = map(np.array, zip(*angles, strict=True))
    for number, value in enumerate(w[index] * slopes):
        circuit.set_parameter(number, value)

    def from_zero():
        return np.bincount(index, np.array(circuit.backprop(parity)) * slopes)

    # Its gradient always starts from |0...0>. From a row's state it would take as long.
    return lambda: [circuit.backprop(parity) for _ in x], from_zero


def lightning_gradient(encoding, ansatz, x, y, w):
    import pennylane as qml

    n = ansatz.n_qubits
    device = qml.device("lightning.qubit", wires=n, c_dtype=np.complex64)
    gates = list(expand(ansatz.gates, lambda name: GATES[name].pennylane))
    layers = [
        getattr(qml, GATES[gate.name].pennylane)(*([] if angle is None else [angle]), gate.qubits)
        for gate, angle in zip(gates, evaluate([g.angle for g in gates], (), w), strict=True)
    ]
    parity = qml.expval(qml.prod(*map(qml.Z, range(n))))
    states = big_endian(quantum.statevector(encoding, x).numpy(), n).astype(np.complex64)
    trained = range(1, 1 + len(w))

    def tape(start):
        return qml.tape.QuantumScript(
            [qml.StatePrep(start, range(n)), *layers], [parity], trainable_params=trained
        )

    tapes = [tape(state) for state in states]
    zero = tape(np.eye(1, 2**n, dtype=np.complex64)[0])
    return (
        lambda: device.execute_and_compute_derivatives(tapes),
        lambda: np.ravel(device.execute_and_compute_derivatives([zero])[1]),
    )


def on_one_core(peer, problem, expected):
    work, from_zero = peer(*problem)
    np.testing.assert_allclose(from_zero(), expected, atol=1e-4)
    return seconds(work, 0, warm_up=False)


def row_by_row(peer, encoding, ansatz, x, y, w):
    """Return the time with the rows shared over one process a core."""
    weights = torch.tensor(w, requires_grad=True)
    quantum.expectation(ansatz, "Z" * ansatz.n_qubits, [[]], weights).backward()
    shares = [(encoding, ansatz, x[core::CORES], y[core::CORES], w) for core in range(CORES)]
    os.environ["OMP_NUM_THREADS"] = "1"
    with ProcessPoolExecutor(CORES, get_context("spawn")) as pool:
        jobs = [pool.submit(on_one_core, peer, share, weights.grad.numpy()) for share in shares]
        times = [job.result() for job in jobs]
    del os.environ["OMP_NUM_THREADS"]
    return max(times)


def against_peers():
    peers = "TensorCircuit (ms)", "Qulacs (ms)", "Lightning (ms)"
    header("Circuit", "Qubits", "Rows", "qmolprop (ms)", *peers, "Ratio to the fastest")
    for build in (paper, distant):
        for n, n_rows in SIZES.items():
            rng, parts = np.random.default_rng(n), build(n)
            data = (
                rng.random((n_rows, n)),
                rng.uniform(-1, 1, n_rows),
                rng.random(parts[1].n_weights),
            )
            mine, compiled = ours(*parts, *data), []
            for is_encoded in (True,) if build is paper else (True, False):
                theirs = tensorcircuit(*parts, *data, is_encoded)
                np.testing.assert_allclose(theirs(), mine(), atol=1e-4)
                compiled.append(seconds(theirs, 1, warm_up=False))
            times = [min(compiled)]
            times += [row_by_row(p, *parts, *data) for p in (qulacs_gradient, lightning_gradient)]
            time = seconds(mine)
            row(build.__name__, n, n_rows, 1e3 * time, *(1e3 * t for t in times), min(times) / time)


def fit(n_qubits, n_rows, max_iter):
    X, y = make_friedman1(n_rows + 500, n_qubits, noise=0.5, random_state=0)
    VQR(2, max_iter=1).fit(X, y)  # loads the kernel
    model = VQR(n_qubits, max_iter=max_iter)
    time = seconds(lambda: model.fit(X[:n_rows], y[:n_rows]), 0, warm_up=False)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    error = np.abs(model.predict(X[-500:]) - y[-500:]).mean() if max_iter > 1 else ""
    return model.n_iter_, time, peak, error


def fits():
    header("Default VQR", "Rows", "Evaluations", "Seconds", "Peak memory (GB)", "Test MAE")
    for size in ((12, 200, 300), (20, 400, 1)):
        with ProcessPoolExecutor(1, get_context("forkserver")) as fresh:
            row(f"{size[0]} qubits", size[1], *fresh.submit(fit, *size).result())


def compilation():
    code = (
        "import time, qmolprop.models as m; model = m.VQR(max_iter=1); start = time.time(); "
        "model.fit([[0.0], [1.0]], [0, 1]); print(round(time.time() - start, 2))"
    )
    with TemporaryDirectory() as folder:
        options = {"env": os.environ | {"NUMBA_CACHE_DIR": folder}, "text": True}
        first, later = (
            subprocess.check_output([sys.executable, "-c", code], **options) for _ in "12"
        )
    print(
        f"\nThe first fit ever: {first.strip()} s. The first of a later process: {later.strip()} s."
    )


if __name__ == "__main__":
    fits()
    against_peers()
    compilation()
