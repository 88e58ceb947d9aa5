"""The bond paper's circuit against Qiskit Aer and TensorCircuit: python -m benchmarks.circuits"""

import jax
import jax.numpy as jnp
import numpy as np
import tensorcircuit as tc
import torch
from qiskit.circuit import library
from qiskit.quantum_info import SparsePauliOp
from qiskit_aer.primitives import EstimatorV2
from qiskit_machine_learning.kernels import FidelityStatevectorKernel
from sklearn.datasets import make_friedman1

from benchmarks.timing import command, header, row, seconds
from qmolprop.models import VQR
from qmolprop.models.quantum.objective import Objective
from qmolprop.parallel import thread_pools
from qmolprop.quantum import fidelity_kernel, real_amplitudes, zz_feature_map
from qmolprop.quantum.expectations import Execution
from qmolprop.quantum.observables import as_observables

REPS = 10
tc.set_backend("jax")


def problem(n, n_rows):
    rng = np.random.default_rng(n)
    return rng.random((n_rows, n)), rng.uniform(-1, 1, n_rows), rng.random(n * (REPS + 1))


def ours(x, y, w, circuit=None):
    n = x.shape[1]
    objective = Objective(
        circuit or zz_feature_map(n, REPS) + real_amplitudes(n, REPS),
        as_observables("Z" * n, n),
        torch.tensor(x).float(),
        targets=y,
        shares=np.full(len(y), 1 / len(y)),
        execution=Execution.of(),
        fit_output=False,
    )
    return lambda: objective.evaluate(w).loss, lambda: objective.evaluate(w, True).gradient


def as_in_a_fit(work, budget=1.0):
    """Return the seconds with the one BLAS thread that the minimiser leaves."""
    with thread_pools().limit(limits=1, user_api="blas"):
        return seconds(work, budget)


def aer(x, y, w):
    n = x.shape[1]
    circuit = library.zz_feature_map(n, REPS, "linear")
    circuit.compose(library.real_amplitudes(n, "linear", REPS), inplace=True)
    job = circuit, SparsePauliOp("Z" * n), np.hstack([x, np.tile(w, (len(x), 1))])
    estimator = EstimatorV2()
    return lambda: np.mean((estimator.run([job]).result()[0].data.evs - y) ** 2)


def tensorcircuit(x, y, w):
    n = x.shape[1]

    def parity(features, weights):
        circuit = tc.Circuit(n)
        for _ in range(REPS):
            for q in range(n):
                circuit.h(q)
                circuit.rz(q, theta=2 * features[q])
            for q in range(n - 1):
                circuit.rzz(q, q + 1, theta=2 * (np.pi - features[q]) * (np.pi - features[q + 1]))
        for layer in range(REPS + 1):
            for q in range(n):
                circuit.ry(q, theta=weights[layer * n + q])
            for q in range(n - 1 if layer < REPS else 0):
                circuit.cnot(q, q + 1)
        return circuit.expectation_ps(z=range(n)).real

    def loss(weights, features):
        return jnp.mean((jax.vmap(parity, (0, None))(features, weights) - y) ** 2)

    value, gradient = jax.jit(loss), jax.jit(jax.grad(loss))
    w, x = jnp.array(w), jnp.array(x)
    return lambda: float(value(w, x)), lambda: np.asarray(gradient(w, x))


def paper_size():
    x, y, w = data = problem(6, 800)
    (loss, gradient), aer_loss, (tc_loss, tc_gradient) = (
        ours(*data),
        aer(*data),
        tensorcircuit(*data),
    )
    np.testing.assert_allclose([aer_loss(), tc_loss()], loss(), rtol=1e-3)
    np.testing.assert_allclose(tc_gradient(), gradient(), atol=1e-4)
    kernel = FidelityStatevectorKernel(feature_map=library.zz_feature_map(6, REPS, "linear"))
    aer_time = seconds(aer_loss, 3, warm_up=False)
    header("6 qubits, 10 + 10 repetitions, 800 rows", "qmolprop (ms)", "Peer", "Peer (ms)", "Ratio")
    for name, mine, peer, theirs in [
        ("Loss", loss, "Qiskit Aer", aer_time),
        ("Loss", loss, "TensorCircuit + JAX", seconds(tc_loss)),
        (
            "Loss and gradient",
            gradient,
            "Qiskit Aer, 133 losses (computed)",
            aer_time * (2 * len(w) + 1),
        ),
        ("Loss and gradient", gradient, "TensorCircuit + JAX", seconds(tc_gradient)),
        (
            "Kernel matrix",
            lambda: fidelity_kernel(x, reps=REPS),
            "FidelityStatevectorKernel",
            seconds(lambda: kernel.evaluate(x), 0, warm_up=False),
        ),
    ]:
        time = as_in_a_fit(mine)
        row(name, 1e3 * time, peer, 1e3 * theirs, theirs / time)
    row("Encoding and the first loss", 1e3 * as_in_a_fit(lambda: ours(x, y, w)[0]()), "", "", "")


def fits():
    x, y = make_friedman1(800, 6, noise=0.5, random_state=0)
    circuit = {"recipe": "paper", "feature_map": "zz", "feature_reps": REPS, "bandwidth": 1.0}
    header("VQR on 800 rows of Friedman 1", "Seconds", "Training MSE")
    for name, model in {
        "Defaults": VQR(),
        "Default circuit, 1,000 COBYLA steps": VQR(optimizer="cobyla", max_iter=1000),
        "Paper's circuit, gradients": VQR(**circuit),
        "Paper's circuit, 1,000 COBYLA steps": VQR(**circuit, optimizer="cobyla", max_iter=1000),
    }.items():
        time = seconds(lambda model=model: model.fit(x, y), 0, warm_up=False)
        row(name, time, float(np.mean((model.predict(x) - y) ** 2)))


def qubit_counts():
    header(
        "Qubits",
        "Rows",
        "First loss (ms)",
        "Loss (ms)",
        "With gradient (ms)",
        "Aer loss (ms)",
        "Ratio",
    )
    for n, n_rows in ((4, 800), (10, 800), (14, 64), (18, 8)):
        data = problem(n, n_rows)
        encoding = seconds(lambda data=data: ours(*data)[0](), 0, warm_up=False)
        loss, gradient = (as_in_a_fit(work, 0.5) for work in ours(*data))
        theirs = seconds(aer(*data), 0, warm_up=False)
        row(n, n_rows, 1e3 * encoding, 1e3 * loss, 1e3 * gradient, 1e3 * theirs, theirs / loss)


if __name__ == "__main__":
    paper_size()
    fits()
    qubit_counts()
    print(f"\nqmolprop --help: {seconds(lambda: command('--help')):.2f} s")
