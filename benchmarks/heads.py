"""The quantum head against PennyLane and TensorCircuit: python -m benchmarks.heads

Forward and backward on a batch of 128, in single precision, with gradients of weights and inputs.
"""

import math

import jax
import jax.numpy as jnp
import numpy as np
import tensorcircuit as tc
import torch

from benchmarks.timing import header, row, seconds
from qmolprop.nn import QuantumHead
from qmolprop.nn.heads import ProjectedHead
from qmolprop.nn.network import MLPEncoder, Network
from qmolprop.quantum import DEVICES
from tests.oracles import pennylane_head

BATCH, FEZ = 128, DEVICES["ibm_fez"]
tc.set_backend("jax")


def torch_step(function, x, weight):
    x, weight = (
        torch.tensor(a, requires_grad=True) if isinstance(a, np.ndarray) else a for a in (x, weight)
    )
    return lambda: torch.autograd.grad(function(x, weight).sum(), (weight, x))[0]


def jax_step(function, x, weight):
    gradient = jax.jit(jax.grad(lambda w, x: function(x, w).sum(), argnums=(0, 1)))
    weight, x = jnp.array(weight), jnp.array(x)
    return lambda: jax.block_until_ready(gradient(weight, x))[0]


def kraus_operators(error):
    """The three channels after a gate, merged into four operators: the peer's best case."""
    gamma, lam = (1 - math.exp(-FEZ.gate_time_s / t) for t in (FEZ.t1_s, FEZ.t2_s))
    paulis = np.array([[[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
    depolarising = [(1 - error) ** 0.5 * np.eye(2), *((error / 3) ** 0.5 * paulis)]
    amplitude = [np.diag([1, (1 - gamma) ** 0.5]), np.array([[0, gamma**0.5], [0, 0]])]
    phase = [np.diag([1, (1 - lam) ** 0.5]), np.diag([0, lam**0.5])]
    flat = np.array([(p @ a @ d).ravel() for p in phase for a in amplitude for d in depolarising])
    _, sizes, operators = np.linalg.svd(flat, full_matrices=False)
    return [tc.gates.Gate(jnp.array(k)) for k in (sizes[:, None] * operators).reshape(4, 2, 2)]


def tensorcircuit_head(n, depth, noise):
    def z_sum(x, weight):
        circuit = (tc.DMCircuit if noise else tc.Circuit)(n)

        def disturb(error, *wires):
            for wire in wires if noise else ():
                circuit.general_kraus(kraus_operators(getattr(noise, error)), wire)

        for layer, angles in enumerate([jnp.arctan(x) + np.pi / 2, *weight]):
            for q in range(n):
                circuit.ry(q, theta=angles[q])
                disturb("one_qubit_error", q)
            for q in range(n - 1 if layer else 0):
                circuit.cnot(q, q + 1)
                disturb("two_qubit_error", q, q + 1)
        odds = jnp.diag(circuit.densitymatrix()).real if noise else jnp.abs(circuit.state()) ** 2
        totals = np.array([n - 2 * state.bit_count() for state in range(2**n)])
        return odds @ totals * (1 - 2 * noise.readout_error if noise else 1)

    return jax.vmap(z_sum, (0, None))


def our_step(n, depth, noise):
    torch.manual_seed(0)
    head, x = QuantumHead(n, depth, noise), torch.randn(BATCH, n).numpy()
    return torch_step(lambda x, _: head(x), x, head.weight), x, head


def against_peers():
    header(
        "Qubits",
        "Depth",
        "Noise",
        "qmolprop (ms)",
        "PennyLane + torch",
        "PennyLane + JAX",
        "TensorCircuit + JAX",
    )
    for noise, n, depth in ((z, n, d) for z in (None, FEZ) for n in (4, 9) for d in (2, 3)):
        step, x, head = our_step(n, depth, noise)
        weight, time, cells = head.weight.detach().numpy(), seconds(step), []
        # Density matrices of 9 qubits are timed on a few rows and scaled: a batch exhausts memory.
        few = noise and n == 9
        for wrap, peer, rows in (
            (torch_step, pennylane_head(n, depth, noise), 1 if few else BATCH),
            (jax_step, None if noise else pennylane_head(n, depth, interface="jax"), BATCH),
            (jax_step, tensorcircuit_head(n, depth, noise), 8 if few else BATCH),
        ):
            if peer is None:
                cells.append("")
                continue
            theirs = wrap(peer, x[:rows], weight)
            expected = torch_step(lambda x, _, head=head: head(x), x[:rows], head.weight)()
            np.testing.assert_allclose(theirs(), expected, atol=5e-3)
            ms = 1e3 * seconds(theirs, 0.5, warm_up=False) * BATCH / rows
            cells.append(f"{ms:,.2f} ms, {ms / 1e3 / time:,.1f}x")
        row(n, depth, "ibm_fez" if noise else "none", 1e3 * time, *cells)


def scaling():
    header("Noisy qubits", "Depth 2 (ms)", "Depth 3 (ms)")
    for n in (9, 40, 156):
        row(n, *(1e3 * seconds(our_step(n, depth, FEZ)[0]) for depth in (2, 3)))


def training_step():
    x, y, steps = torch.rand(BATCH, 1190).round(), torch.rand(BATCH, 1), {}
    for name, head in {
        "linear": torch.nn.Linear(256, 1),
        "9 qubits, depth 2": ProjectedHead(256, QuantumHead(9, 2)),
        "9 qubits, depth 2, ibm_fez": ProjectedHead(256, QuantumHead(9, 2, FEZ)),
    }.items():
        network = Network(MLPEncoder(1190, (1024, 512, 256), 0.1), head)
        optimizer = torch.optim.AdamW(network.parameters(), fused=True)

        def step(network=network, optimizer=optimizer):
            optimizer.zero_grad()
            (network(x) - y).square().mean().backward()
            optimizer.step()

        steps[name] = step
    times = np.median([[seconds(step, 0.2) for step in steps.values()] for _ in range(7)], axis=0)
    header("Head on the pKa MLP", "Training step (ms)", "Added (%)")
    for name, time in zip(steps, times, strict=True):
        row(name, 1e3 * time, 100 * (time / times[0] - 1))


if __name__ == "__main__":
    against_peers()
    scaling()
    training_step()
