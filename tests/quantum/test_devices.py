import numpy as np
import pytest
import torch
from joblib import Parallel, delayed, parallel_config
from qiskit.primitives import (
    BackendEstimatorV2,
    BackendSamplerV2,
    StatevectorEstimator,
    StatevectorSampler,
)
from qiskit.quantum_info import PTM, average_gate_fidelity
from qiskit_aer.primitives import EstimatorV2 as AerEstimator
from qiskit_aer.primitives import SamplerV2 as AerSampler
from qiskit_ibm_runtime.fake_provider import FakeManilaV2
from sklearn.datasets import make_friedman1

import qmolprop
from qmolprop import InputError
from qmolprop.models import MKL, MLP, QCNN, QNN, QRF, QSVR, VQR, Hybrid
from qmolprop.models.catalog import Recipe
from qmolprop.nn import QuantumHead
from qmolprop.parallel import run_jobs
from qmolprop.quantum import (
    NoiseModel,
    NoisyDevice,
    QiskitDevice,
    backend_noise,
    expectation,
    fidelity_kernel,
    real_amplitudes,
    zz_feature_map,
)
from qmolprop.quantum.noise_files import read_noise
from qmolprop.workflows.compare import compare
from qmolprop.workflows.tasks import table_task
from qmolprop.workflows.train import train

X, Y = make_friedman1(40, n_features=5, random_state=0)
SMALL = {"n_qubits": 3, "reps": 2, "max_iter": 20}
ROWS = torch.tensor(np.random.default_rng(0).normal(size=(6, 3)))


@pytest.fixture
def head():
    torch.manual_seed(0)
    return QuantumHead(3, 2).double().requires_grad_(False)


@pytest.mark.parametrize(
    "model",
    [
        VQR(**SMALL, feature_map="zz", recipe="paper"),
        QNN(**SMALL),
        QCNN(**SMALL),
        QRF(**SMALL, n_estimators=2),
        QSVR(3, kernel="projected"),
        Hybrid(MLP((8,), epochs=2), n_qubits=3),
    ],
    ids=lambda model: type(model).__name__,
)
def test_models_predict_the_same_on_any_exact_device(model):
    expected = model.fit(X, Y).predict(X[:4])
    for device in (QiskitDevice(AerEstimator()), NoisyDevice(None, mitigation="readout+zne")):
        with device:
            np.testing.assert_allclose(model.predict(X[:4]), expected, atol=1e-4)


@pytest.mark.parametrize("model", [QSVR(2), MKL(2)], ids=["qsvr", "mkl"])
def test_kernels_go_through_a_sampler(model):
    expected = model.fit(X[:10], Y[:10]).predict(X[10:12])
    with QiskitDevice(StatevectorEstimator(seed=1), sampler=AerSampler(seed=1), shots=20_000) as d:
        assert 0 < np.abs(model.predict(X[10:12]) - expected).max() < Y.std() / 4
    assert d.shots_used >= 2 * len(model.support_) * 20_000
    with pytest.raises(InputError, match="sampler"), QiskitDevice(AerEstimator()):
        model.predict(X[:1])


def test_overlaps_on_each_device():
    exact, backend = fidelity_kernel(X[:3, :2]), FakeManilaV2()
    for device, tolerance in (
        (NoisyDevice(None), 1e-12),
        (QiskitDevice(sampler=StatevectorSampler(seed=0)), 0.04),
        (QiskitDevice(sampler=BackendSamplerV2(backend=backend)), 0.15),
    ):
        with device:
            np.testing.assert_allclose(fidelity_kernel(X[:3, :2]), exact, atol=tolerance)


def test_a_shipped_head_runs_on_a_device():
    expected = qmolprop.predict_bde("CO", head="quantum", noise="ibm_fez")["bde_pred"]
    with NoisyDevice("ibm_fez"):
        found = qmolprop.predict_bde("CO", head="quantum")["bde_pred"]
    np.testing.assert_allclose(found, expected, atol=1e-3)


def test_mitigation_on_an_ibm_fake_backend(head):
    def error(**options):
        estimator = BackendEstimatorV2(backend=FakeManilaV2(), options={"seed_simulator": 1})
        with QiskitDevice(estimator, shots=40_000, **options):
            found = head(ROWS)
        return (found - head(ROWS)).abs().mean()

    assert error(mitigation="readout+zne") < error() / 2 < 0.15
    estimator = BackendEstimatorV2(backend=FakeManilaV2())
    assert QiskitDevice(estimator, mitigation="pec").noise == backend_noise(FakeManilaV2())


def test_each_method_removes_its_share_of_the_noise(head):
    def run(*methods, **options):
        with NoisyDevice(NoiseModel(0.002, 0.015, 0.04), mitigation=methods, **options) as device:
            found = head(ROWS)
        return (found - head(ROWS)).abs().mean(), device.shots_used

    raw, readout = run()[0], run("readout")[0]
    assert readout < 0.7 * raw
    assert run("readout", "zne")[0] < readout / 4
    assert run("readout", "pec", pec_samples=6000)[0] < readout / 3
    assert [run(*m, shots=1000)[1] for m in ((), ("zne",), ("pec",))] == [6000, 18_000, 6000]


def test_readout_correction_of_products_under_uneven_errors():
    class Uneven(NoisyDevice):
        def measure(self, job):
            zz, iz, zi = super().measure(job._replace(labels=["ZZ", "IZ", "ZI"])).T
            seen = {"IZ": 0.8 * iz + 0.1, "ZI": 0.9 * zi - 0.05}
            seen["ZZ"] = 0.72 * zz - 0.04 * iz + 0.09 * zi - 0.005
            return np.column_stack([seen[label] for label in job.labels])

    arguments = zz_feature_map(2) + real_amplitudes(2, 1), ["ZZ", "ZI"], X[:5, :2], [1, 2, 3, 4]
    with Uneven(None, mitigation="readout"):
        found = expectation(*arguments)
    np.testing.assert_allclose(found, expectation(*arguments), atol=1e-12)


def test_calibrated_noise_has_the_backends_fidelities_and_lifetimes():
    target = (backend := FakeManilaV2()).target
    noise = backend_noise(backend)
    for width, gate in ((1, "sx"), (2, "cx")):
        channel = PTM(noise.transfer_matrix(width))
        found = 1 - average_gate_fidelity(channel if width == 1 else channel.tensor(channel))
        reported = np.median([properties.error for properties in target[gate].values()])
        assert found == pytest.approx(reported, rel=1e-6)
    idle = NoiseModel(t1_s=noise.t1_s, t2_s=noise.t2_s, gate_time_s=1e-5).transfer_matrix(2)
    t1, t2 = np.median([(qubit.t1, qubit.t2) for qubit in target.qubit_properties], axis=0)
    assert np.diag(idle)[[3, 1]] == pytest.approx(np.exp([-1e-5 / t1, -1e-5 / t2]))
    assert read_noise("fake_manila") == noise


def test_clashing_or_idle_options_are_refused():
    with pytest.raises(InputError, match="one of"):
        NoisyDevice(None, mitigation="zne+pec")
    with pytest.raises(InputError, match="NoisyDevice"):
        QiskitDevice(AerEstimator(), noise="ibm_fez")


def test_a_device_follows_the_users_own_parallel_jobs_or_refuses():
    def value():
        return expectation(zz_feature_map(2), "XI", [[0.1, 0.2]]).item()

    def in_parallel(**options):
        return set(Parallel(2, **options)(delayed(value)() for _ in range(2)))

    ideal = in_parallel(backend="loky")  # its workers now exist, and know of no device
    with NoisyDevice("ibm_yonsei"):
        assert in_parallel() == in_parallel(backend="threading") == {value()} != ideal
        with parallel_config("loky", n_jobs=2):
            assert set(run_jobs([value] * 2)) == {value()}
        with pytest.raises(InputError, match="cannot follow"):
            in_parallel(backend="loky")
    assert in_parallel(backend="loky") == ideal


def test_compare_on_two_processes_reports_the_noisy_error(molecules, tmp_path):
    def error(name):
        recipes, task = [Recipe("vqr", SMALL)], table_task(molecules, "y")
        with parallel_config(n_jobs=2):
            return compare(task, recipes, tmp_path / name, n_folds=2, controls=False).metrics["mae"]

    with NoisyDevice(NoiseModel(readout_error=0.5)):
        assert error("blind").item() > 0.6 * molecules["y"].std()


def test_an_interval_grows_by_the_devices_error(molecules, tmp_path):
    fitted = train(table_task(molecules, "y"), Recipe("vqr", SMALL), tmp_path)
    exact, bonds = fitted.predict(molecules), qmolprop.predict_bde("CO", head="quantum")
    with NoisyDevice("ibm_brussels", shots=30):
        noisy, noisy_bonds = fitted.predict(molecules), qmolprop.predict_bde("CO", head="quantum")
    assert (noisy["y_pred"] - exact["y_pred"]).abs().mean() > 0.1
    for name, before, after in (("y", exact, noisy), ("bde", bonds, noisy_bonds)):
        assert (after[f"{name}_lower"] <= before[f"{name}_lower"] + 1e-6).all()
        assert (after[f"{name}_upper"] >= before[f"{name}_upper"] - 1e-6).all()


def test_a_dry_run_counts_what_the_real_one_sends():
    model = VQR(2, reps=1, optimizer="adam", max_iter=3, batch_size=4)
    device = NoisyDevice("ibm_fez", shots=50, mitigation="zne")
    cost = device.dry_run(model.fit, X, Y)
    assert (device.shots_used, hasattr(model, "weights_")) == (0, False)
    assert cost.circuits == 3 * (3 * 4 * (1 + 2 * 4) + len(X))
    assert (cost.two_qubit_gates, cost.depth, cost.jobs) == (5, 8, 7)
    with device:
        model.fit(X, Y)
    assert device.shots_used == cost.shots == 50 * cost.circuits


def test_the_shipped_heads_run_once_in_two_jobs():
    cost = QiskitDevice(AerEstimator(), shots=100).dry_run(
        qmolprop.predict_properties, ["NCCO", "CCN"], head="quantum"
    )
    assert (cost.circuits, cost.jobs) == (2 * 7, 2)


def test_a_dry_run_changes_no_model_and_rehearses_the_real_fit():
    model, device = VQR(2, reps=1, max_iter=3), NoisyDevice("ibm_fez", shots=50)
    with pytest.raises(InputError, match="would change model"):
        device.dry_run(lambda: model.fit(X, Y))
    cost = device.dry_run(lambda given: given.fit(X, Y).predict(X), model)
    assert not hasattr(model, "weights_")
    with device:
        model.fit(X, Y).predict(X)
    assert cost.shots == device.shots_used > 0


def test_a_models_own_noise_is_not_dropped_by_a_simulated_device():
    X, y = make_friedman1(12, 5, random_state=0)
    model = VQR(2, reps=1, max_iter=2, noise="ibm_fez").fit(X, y)
    with NoisyDevice(None, shots=100), pytest.raises(InputError, match="ideal device would drop"):
        model.predict(X)
    with NoisyDevice("ibm_brisbane"), pytest.raises(InputError, match="different noise"):
        model.fit(X, y)


def test_a_dry_run_refuses_what_the_device_could_not_measure():
    X, y = make_friedman1(6, 5, random_state=0)
    with pytest.raises(InputError, match="give a sampler"):
        QiskitDevice(StatevectorEstimator()).dry_run(QSVR(2).fit, X, y)
