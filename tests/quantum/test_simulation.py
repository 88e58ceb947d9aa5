import pickle
import tracemalloc

import numpy as np
import pennylane as qml
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from qiskit.quantum_info import SparsePauliOp, Statevector

from qmolprop import InputError, quantum
from qmolprop.quantum import (
    Circuit,
    Simulation,
    angle_encoding,
    efficient_su2,
    expectation,
    real_amplitudes,
    simulators,
    statevector,
    zz_feature_map,
)
from qmolprop.quantum.expectations import Execution, Expectations
from qmolprop.quantum.library import trainable_twin
from qmolprop.quantum.separated import qubit_groups
from qmolprop.quantum.statevector import plan, tiles
from qmolprop.quantum.statevector.collapsed import CollapsedSimulation
from tests.oracles import differences, qiskit_values, random_circuit, random_labels, to_qiskit


@given(st.integers(0, 10**6), st.integers(1, 7), st.sampled_from([2, 37]))
def test_random_circuits_match_qiskit(seed, n, n_rows):
    rng = np.random.default_rng(seed)
    circuit, labels = random_circuit(rng, n), random_labels(rng, n)
    x, w = rng.normal(size=(n_rows, 3)), rng.normal(size=3)
    simulation = Simulation(circuit, x)
    for _ in ("by torch", "by the kernel"):
        expected = Statevector(to_qiskit(circuit, x[-1], w)).data
        np.testing.assert_allclose(simulation.states(w)[-1], expected, atol=1e-10)
    for values in (expectation(circuit, labels, x, w), simulation.expectations(w, labels)):
        np.testing.assert_allclose(values[-1], qiskit_values(circuit, labels, x[-1], w), atol=1e-10)


@given(st.integers(0, 10**6), st.integers(1, 4))
def test_gradients_match_qiskit(seed, n):
    rng = np.random.default_rng(seed)
    circuit, labels, point = random_circuit(rng, n, 15), random_labels(rng, n), rng.normal(size=6)
    ours = torch.tensor(point, requires_grad=True)
    expectation(circuit, labels, ours[None, :3], ours[3:]).sum().backward()
    expected = differences(lambda at: qiskit_values(circuit, labels, at[:3], at[3:]).sum(), point)
    np.testing.assert_allclose(ours.grad, expected, atol=1e-9)


@pytest.fixture
def tiny_blocks(monkeypatch):
    """Make a small circuit take several passes, groups of rows and threads, as a wide one does."""
    monkeypatch.setattr(plan, "BLOCK_QUBITS", 2)
    monkeypatch.setattr(tiles, "BLOCK_QUBITS", 2)
    monkeypatch.setattr(tiles, "GROUP_BYTES", 2 * 64 * 2**5)
    monkeypatch.setattr(tiles, "_MIN_WORK_FOR_THREADS", 1)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)
    yield
    plan.plan.cache_clear()
    tiles._plans.cache_clear()


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("seed", range(8))
def test_the_kernel_in_pieces_agrees_with_torch(seed, dtype, tiny_blocks):
    rng = np.random.default_rng(seed)
    circuit = random_circuit(rng, 5, 40) if seed % 4 else angle_encoding(3) + real_amplitudes(5, 2)
    circuit = zz_feature_map(3, 1) + circuit if seed % 4 == 1 else circuit
    x = torch.tensor(rng.normal(size=(5 + 6 * seed, 3)), dtype=dtype, requires_grad=seed > 4)
    w = torch.tensor(rng.normal(size=circuit.n_weights), dtype=dtype, requires_grad=True)
    simulation, inputs = Simulation(circuit.with_gates(circuit.gates), x), [w, x][: 1 + (seed > 4)]
    for labels in (("ZIIZI", "IXIIX"), tuple(random_labels(rng, 5)), None):
        ours = (
            simulation.expectations(w, labels)
            if labels
            else torch.view_as_real(simulation.states(w))
        )
        simulation.expectations(
            w + 1, labels or ["ZZZZZ"]
        )  # a later call must not spoil the gradient
        plain, slopes = simulation.plain(w, labels), torch.rand_like(ours)
        found, expected = ([v, *torch.autograd.grad(v, inputs, slopes)] for v in (ours, plain))
        tolerance = 5e-4 if dtype == torch.float32 else 1e-11
        torch.testing.assert_close(found, expected, atol=tolerance, rtol=0)


@pytest.mark.parametrize("seed", range(6))
def test_idle_qubits_save_work_and_change_nothing(seed, tiny_blocks):
    rng = np.random.default_rng(seed)
    ansatz = real_amplitudes(11, 2) + Circuit(11, random_circuit(rng, 11, 12).gates, n_features=11)
    circuit = angle_encoding(11) + ansatz
    assert plan.plan(circuit).work < plan.plan(circuit, from_zero=False).work
    w = torch.tensor(rng.normal(size=circuit.n_weights), requires_grad=True)
    simulation = Simulation(circuit, rng.normal(size=(3, 11)))
    labels = ("Z" * 11, "I" * 10 + "X", *random_labels(rng, 11))
    plain = simulation.plain(w, labels)
    expected = [plain, *torch.autograd.grad(plain.sum(), w)]
    for _ in range(2):  # the second call finds the rows' angles kept
        ours = simulation.expectations(w, labels)
        torch.testing.assert_close([ours, *torch.autograd.grad(ours.sum(), w)], expected)
        simulation = pickle.loads(pickle.dumps(simulation)) if seed % 2 else simulation


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("entanglement", ["linear", "full", "none"])
def test_joined_gates_are_exact_where_a_diagonal_is_zero(dtype, entanglement, tiny_blocks):
    rng = np.random.default_rng(0)
    circuit = zz_feature_map(4, 3) + real_amplitudes(4, 3, entanglement)
    assert any(each.moves["second_target"].any() for each in plan.plan(circuit).passes)
    x = torch.tensor(rng.normal(size=(5, 4)), dtype=dtype, requires_grad=entanglement == "full")
    for _ in range(5):
        quarters = rng.integers(-2, 3, circuit.n_weights)
        w = torch.tensor(quarters * np.pi / 2, dtype=dtype, requires_grad=True)
        simulation, labels = Simulation(circuit, x), ("ZZZZ", "IXIZ")
        ours, plain = simulation.expectations(w, labels), simulation.plain(w, labels)
        found, expected = ([v, *torch.autograd.grad(1e6 * v.sum(), w)] for v in (ours, plain))
        tolerance = 2e-5 if dtype == torch.float32 else 1e-13
        torch.testing.assert_close(found[0], expected[0], atol=tolerance, rtol=0)
        torch.testing.assert_close(found[1], expected[1], atol=1e6 * tolerance, rtol=0)


@pytest.mark.parametrize("encode", [angle_encoding, zz_feature_map])
@pytest.mark.parametrize("build", [real_amplitudes, efficient_su2])
@pytest.mark.parametrize("scale", [None, 2])
def test_many_rows_of_few_qubits_go_through_one_matrix(encode, build, scale):
    rng, ansatz = np.random.default_rng(0), build(3, 6)
    if scale:  # shared weights inside formulas
        ansatz = ansatz.substitute(
            weights=[scale * quantum.w[n % 5] for n in range(ansatz.n_weights)]
        )
    circuit, labels = encode(3) + ansatz, ("ZZZ", "IZI")
    circuit = Circuit(3, circuit.gates, n_weights=circuit.n_weights + 1)  # the last is unused
    x, slopes = torch.tensor(rng.normal(size=(101, 3))), rng.normal(size=(101, 2))
    assert CollapsedSimulation.is_cheaper(circuit, x, labels)
    w = torch.tensor(rng.normal(size=circuit.n_weights), requires_grad=True)
    plain = Simulation(circuit, x).plain(w, labels)
    expected = [plain, *torch.autograd.grad(plain, w, torch.tensor(slopes))]
    bound = Expectations(circuit, labels, x, Execution.of())
    ours, (values, pull_back) = bound(w), bound.pulled_back(w.detach().numpy())
    bound(w + 1)  # a later call must not spoil the gradients
    for found in (
        [ours, *torch.autograd.grad(ours, w, torch.tensor(slopes))],
        [torch.tensor(values), torch.tensor(pull_back(slopes))],
    ):
        torch.testing.assert_close(found, expected, atol=1e-11, rtol=0)


def test_memory_follows_neither_the_depth_nor_the_rows(monkeypatch):
    def peak(reps, n_rows):
        circuit = zz_feature_map(12, 1) + real_amplitudes(12, reps)
        w = torch.rand(circuit.n_weights, requires_grad=True)
        tracemalloc.start()
        expectation(circuit, "Z" * 12, torch.rand(n_rows, 12), w).sum().backward()
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    monkeypatch.setattr(tiles, "GROUP_BYTES", 2**21)
    peak(1, 1)
    assert peak(12, 400) < 1.5 * peak(2, 70) < 12e6


def test_second_derivatives():
    circuit, rng = random_circuit(np.random.default_rng(1), 3), np.random.default_rng(0)
    x, w = (torch.tensor(rng.normal(size=size), requires_grad=True) for size in ((2, 3), 3))
    assert torch.autograd.gradgradcheck(lambda x, w: expectation(circuit, "XIZ", x, w), (x, w))


def test_coefficients_count_in_every_form_of_an_observable():
    circuit, x = zz_feature_map(2, 1), [[0.3, 1.1]]
    xi, xy = expectation(circuit, ["XI", "XY"], x)[0]
    forms = [
        {"XI": 2, "XY": -0.5, "II": 3},
        SparsePauliOp(["XI", "XY", "II", "XI"], [1, -0.5, 3, 1]),
        2 * qml.X(1) - 0.5 * qml.X(1) @ qml.Y(0) + 3 * qml.I(0),
    ]
    for found in (expectation(circuit, forms, x), *(expectation(circuit, f, x) for f in forms)):
        np.testing.assert_allclose(found, 2 * xi - 0.5 * xy + 3)
    for bad in ({"XI": 1j}, "X", [], 5):
        with pytest.raises(InputError, match=r"observable|Pauli"):
            expectation(circuit, bad, x)


def test_shots_are_seeded_and_binomial():
    x = np.ones((4000, 1))
    first, again, other = (
        expectation(angle_encoding(1), ["Z"], x, shots=100, seed=s) for s in (1, 1, 2)
    )
    assert torch.equal(first, again)
    assert not torch.equal(first, other)
    assert first.mean() == pytest.approx(np.cos(1), abs=0.005)
    assert first.std() == pytest.approx(np.sin(1) / 10, rel=0.05)


@pytest.mark.parametrize(("n", "n_rows"), [(60, 1), (26, 100_000)])
def test_too_large_a_circuit_is_refused(n, n_rows):
    with pytest.raises(InputError, match="memory"):
        statevector(angle_encoding(n), np.zeros((n_rows, n)))


@pytest.mark.parametrize("noise", [None, "ibm_brisbane"])
@pytest.mark.parametrize("seed", range(4))
def test_separate_groups_of_qubits_give_what_the_whole_circuit_does(seed, noise, monkeypatch):
    rng = np.random.default_rng(seed)
    gates = [
        gate._replace(qubits=tuple(places[qubit] for qubit in gate.qubits))
        for places in ([0, 3, 5], [4, 1])
        for gate in random_circuit(rng, len(places), 15).gates
    ]
    circuit = Circuit(6, gates, n_features=3)
    assert [2] in [group.qubits for group in qubit_groups(circuit)]
    x = torch.tensor(rng.normal(size=(4, 3)), requires_grad=True)
    w = torch.tensor(rng.normal(size=circuit.n_weights), requires_grad=True)
    labels, results = [*random_labels(rng, 6), "ZZZZZZ", "IIIZII"], []
    for threshold in (1, 2**60):
        monkeypatch.setattr(simulators, "_MIN_SEPARATED_NUMBERS", threshold)
        values = expectation(circuit, labels, x, w, noise=noise)
        results.append([values, *torch.autograd.grad(values.square().sum(), [x, w])])
    torch.testing.assert_close(*results, atol=1e-11, rtol=0)


def test_a_twin_of_any_width_trains_in_little_memory():
    twin = trainable_twin(angle_encoding(60), n_weights=60)
    x, w = torch.rand(9, 60).double(), torch.rand(60).double().requires_grad_()
    values = expectation(twin, ["Z" * 60, "I" * 59 + "X"], x, w)
    expected = torch.stack([(x + w).cos().prod(1), (x + w).sin()[:, 0]], dim=1)
    torch.testing.assert_close(values, expected)
    torch.testing.assert_close(*(torch.autograd.grad(v.sum(), w) for v in (values, expected)))
