import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from qmolprop import InputError
from qmolprop.nn import QuantumHead, QuantumLayer
from qmolprop.nn.heads import FourierHead
from qmolprop.quantum import DEVICES, NoiseModel, angle_encoding, efficient_su2, expectation
from qmolprop.quantum.observables import pauli, z_sum
from tests.oracles import pennylane_head

HARSH = NoiseModel(0.03, 0.08, 0.05, t1_s=1e-6, t2_s=2e-6, gate_time_s=1e-7)


def example(n, depth, noise=None, rows=3, **options):
    torch.manual_seed(n * depth)
    x = torch.randn(rows, n, dtype=torch.float64, requires_grad=True)
    return QuantumHead(n, depth, noise, **options).double(), x


@pytest.mark.parametrize("noise", [None, HARSH, DEVICES["ibm_brisbane"]])
@pytest.mark.parametrize(
    ("n", "depth", "entangled"),
    [
        (1, 1, True),
        (2, 3, True),
        (4, 1, True),
        (4, 2, True),
        (5, 3, True),
        (3, 6, True),
        (6, 4, True),
        (3, 2, False),
        (2, 5, False),
    ],
)
def test_values_and_gradients_match_pennylane(n, depth, entangled, noise):
    head, x = example(n, depth, noise, entangled=entangled)
    ours, theirs = head(x)[1], pennylane_head(n, depth, noise, entangled)(x[1], head.weight)
    assert ours.item() == pytest.approx(theirs.item(), abs=1e-10)
    gradients = (torch.autograd.grad(value, (x, head.weight)) for value in (ours, theirs))
    for a, b in zip(*gradients, strict=True):
        np.testing.assert_allclose(a, b, atol=1e-10)


@given(st.integers(1, 10), st.integers(1, 4))
def test_zero_noise_is_the_ideal_circuit(n, depth):
    head, x = example(n, depth, NoiseModel(t1_s=1.0))
    labels = [pauli(n, "Z", [q]) for q in range(n)]
    ideal = expectation(head.circuit, labels, x.atan() + np.pi / 2, head.weight.flatten()).sum(1)
    torch.testing.assert_close(head(x), ideal, atol=1e-10, rtol=0)


def test_a_whole_chip_matches_the_plain_sweep_and_its_own_rows():
    head, x = example(156, 3, "IBM-Fez")
    angles, weights = x.atan() + np.pi / 2, head.weight.flatten()
    plain = expectation(head.circuit, z_sum(156), angles, weights, noise=head.noise)[:, 0]
    torch.testing.assert_close(head(x), plain, atol=1e-9, rtol=0)
    torch.testing.assert_close(head(x), torch.cat([head(row[None]) for row in x]))
    torch.testing.assert_close(head.float()(x.float()), plain.float(), atol=1e-3, rtol=0)


def test_it_is_an_ordinary_module():
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Linear(3, 5), QuantumHead(5, 2, "ibm_torino"))
    assert {name: p.shape for name, p in network[1].state_dict().items()} == {"weight": (2, 5)}
    x = torch.randn(64, 3)
    with torch.inference_mode():  # must not leave tables behind that training cannot use
        assert network(x).shape == (64,)
    optimizer = torch.optim.Adam(network.parameters(), 0.05)
    for _ in range(120):
        optimizer.zero_grad()
        loss = (network(x) - x[:, 0].tanh()).square().mean()
        loss.backward()
        optimizer.step()
    assert loss < 0.01
    assert network(x[:0]).shape == (0,)


def test_the_control_has_as_many_weights():
    assert FourierHead(9, 3).weight.shape == QuantumHead(9, 3).weight.shape


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: QuantumHead(4, 2, "ibm_nowhere"), "ibm_fez"),
        (lambda: QuantumHead(0, 2), "qubits"),
        (lambda: QuantumHead(4, 2)(torch.zeros(3, 5)), "shape"),
        (lambda: QuantumHead(40, 30, "ibm_fez")(torch.zeros(3, 40)), "memory"),
        (lambda: NoiseModel(readout_error=2), "between 0 and 1"),
    ],
)
def test_mistakes_are_named(build, message):
    with pytest.raises(InputError, match=message):
        build()


def test_second_derivatives():
    head, x = example(3, 2, HARSH, rows=2)
    assert torch.autograd.gradgradcheck(head, x)


def test_noise_gives_no_nan_and_a_batch_equals_its_rows():
    head, rows = QuantumHead(2, 3, "ibm_yonsei"), torch.tensor([[0, 0], [1e30, -1e30], [1.0, 2]])
    head(rows).sum().backward()
    assert head.weight.grad.isfinite().all()
    torch.testing.assert_close(head(rows), torch.cat([head(row[None]) for row in rows]))


def test_a_failed_torch_export_spoils_nothing():
    head, x = example(7, 2, "ibm_torino")
    with pytest.raises(InputError, match=r"qmolprop\.export"):
        torch.export.export(head, (x.detach(),), strict=False)
    expected = pennylane_head(7, 2, DEVICES["ibm_torino"])(x[0], head.weight)
    assert head(x)[0].item() == pytest.approx(expected.item())


def test_a_layer_of_your_circuit_has_several_outputs_and_trains():
    torch.manual_seed(0)
    layer = QuantumLayer(angle_encoding(2) + efficient_su2(3, 1), ["IIZ", {"XXI": 2.0, "III": 1}])
    network, x = torch.nn.Sequential(torch.nn.Linear(4, 2), layer), torch.randn(64, 4)
    assert list(layer.state_dict()) == ["weight"]
    targets = torch.stack([x[:, 0].tanh() / 2, 1 + x[:, 1].tanh() / 2], dim=1)
    optimizer = torch.optim.Adam(network.parameters(), 0.05)
    for _ in range(150):
        optimizer.zero_grad()
        (loss := (network(x) - targets).square().mean()).backward()
        optimizer.step()
    assert loss < 0.02
    assert network(x[:0]).shape == (0, 2)
