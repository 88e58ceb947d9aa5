"""IBM's own primitives, on its stored snapshots of real devices."""

import numpy as np
import pytest
import torch
from qiskit.primitives import StatevectorEstimator
from qiskit_aer.primitives import EstimatorV2 as AerEstimator
from qiskit_ibm_runtime import EstimatorV2, SamplerV2
from qiskit_ibm_runtime.fake_provider import FakeFez, FakeManilaV2

from qmolprop import InputError
from qmolprop.errors import DeviceError
from qmolprop.models import VQR
from qmolprop.nn import QuantumHead
from qmolprop.quantum import (
    Circuit,
    QiskitDevice,
    angle_encoding,
    expectation,
    fidelity_kernel,
    real_amplitudes,
    x,
)
from qmolprop.quantum.devices.jobs import Limits
from qmolprop.quantum.devices.shifts import free_angles

X = np.random.default_rng(0).random((6, 2))
RAW = {"resilience_level": 0}


def test_ibms_estimator_and_sampler_with_their_own_shots():
    backend, arguments = FakeManilaV2(), (angle_encoding(2, 2), ["ZI", "IZ", "XX"], X[:2])
    device = QiskitDevice(EstimatorV2(backend, options=RAW), sampler=SamplerV2(backend))
    with device:
        values, kernel = expectation(*arguments), fidelity_kernel(X[:2], reps=1)
    np.testing.assert_allclose(values, expectation(*arguments), atol=0.2)
    np.testing.assert_allclose(kernel, fidelity_kernel(X[:2], reps=1), atol=0.15)
    assert device.shots_used == 4096 * (2 * 2 + 1)


def test_ibms_own_mitigation_is_not_doubled():
    with pytest.raises(InputError, match="resilience_level"):
        QiskitDevice(EstimatorV2(FakeManilaV2()), mitigation="readout")
    estimator = EstimatorV2(FakeManilaV2(), options=RAW)
    with QiskitDevice(estimator, shots=2000, mitigation="readout+zne"):
        found = expectation(angle_encoding(2, 2), "ZZ", X[:2])
    np.testing.assert_allclose(found, expectation(angle_encoding(2, 2), "ZZ", X[:2]), atol=0.15)


def test_training_through_qiskit_follows_the_simulator():
    options = {"reps": 1, "optimizer": "adam", "max_iter": 4}
    with QiskitDevice(StatevectorEstimator()):
        found = VQR(**options).fit(X, X[:, 0] * X[:, 1])
    expected = VQR(**options).fit(X, X[:, 0] * X[:, 1])
    np.testing.assert_allclose(found.weights_, expected.weights_, atol=1e-3)


@pytest.fixture(scope="module")
def fez():
    return FakeFez()


def test_jobs_stay_within_ibms_limits(fez):
    def jobs(n_rows, shots, reps):
        circuit = angle_encoding(2) + real_amplitudes(2, reps)
        device = QiskitDevice(EstimatorV2(fez), shots=shots)
        work = expectation, circuit, "ZZ", np.ones((n_rows, 2)), np.ones(circuit.n_weights)
        return device.dry_run(*work)

    assert 50_000_000 / jobs(5000, 10_000, 1).jobs <= 10_000_000
    deep = jobs(15_000, 1, 300)
    assert 15_000 * 5 * deep.two_qubit_gates / deep.jobs < 26_800_000 / 2
    with pytest.raises(InputError, match="Ask for fewer"):
        jobs(1, 20_000_000, 1)


def test_a_wide_head_avoids_dead_gates(fez):
    dead = {pair for pair, gate in fez.target["cz"].items() if gate.error == 1}
    compiled, _ = QiskitDevice(EstimatorV2(fez)).compile(
        free_angles(QuantumHead(130, 1).circuit).circuit
    )
    assert dead
    assert dead.isdisjoint(gate.qubits for gate in compiled.gates)
    with (
        pytest.raises(InputError, match="working qubits"),
        QiskitDevice(EstimatorV2(FakeManilaV2())),
    ):
        QuantumHead(6, 1)(torch.zeros(1, 6))


def test_pec_cancels_the_gates_that_routing_adds():
    pairs = [(a, b) for a in range(4) for b in range(a)]
    circuit = Circuit(4, [("ry", 0, x[0]), *(("cx", pair[::-1]) for pair in pairs)])
    device = QiskitDevice(AerEstimator(), backend=FakeManilaV2(), mitigation="pec", pec_samples=2)
    runs = []
    device.measure_jobs = lambda jobs: runs.extend(jobs[0]) or [[np.zeros((2, 1))]]
    with device:
        expectation(circuit, "ZIII", [[0.3]])
    names = [gate.name for gate in runs[0].circuit.gates]
    assert names.count("cx") > len(pairs)
    assert names.count("ry") == 2 * names.count("cx") + names.count("sx") + names.count("x")


def test_finished_jobs_outlive_a_failed_one():
    class Flaky(StatevectorEstimator):
        calls = 0

        def run(self, pubs):
            self.calls += 1
            if self.calls == 2:
                raise ConnectionError("the queue was emptied")
            return super().run(pubs)

    device, arguments = QiskitDevice(Flaky()), (angle_encoding(2), "ZZ", X)
    device.limits = Limits(circuits=2)
    with device:
        with pytest.raises(DeviceError, match="1 of 3 jobs failed"):
            expectation(*arguments)
        found = expectation(*arguments)
    assert device.estimator.calls == 4
    np.testing.assert_allclose(found, expectation(*arguments), atol=1e-12)
