"""What error mitigation recovers, and its cost in shots: python -m benchmarks.mitigation

A 4-qubit head of depth 3 with random weights reads 10 random rows. The bias is the error with
unlimited shots (for PEC, 10,000 sampled circuits). The cost is how many times more shots give the
unmitigated statistical error.
"""

import numpy as np
import torch
from qiskit.primitives import BackendEstimatorV2

from benchmarks.timing import header, row
from qmolprop.nn import QuantumHead
from qmolprop.quantum import NoisyDevice, QiskitDevice
from qmolprop.quantum.devices.backends import fake_backend

METHODS = ((), ("readout",), ("readout", "zne"), ("readout", "pec"))
SHOTS = 4000


def run(head, rows, device):
    with device:
        head(rows[:1])  # calibrates the readout, which is done once and not counted
        device.shots_used = 0
        return head(rows).numpy(), device.shots_used


def simulated(head, rows, noise):
    ideal, plain = head(rows).numpy(), None
    for methods in METHODS:
        samples = 10_000 if "pec" in methods else 1
        limit, _ = run(head, rows, NoisyDevice(noise, mitigation=methods, pec_samples=samples))
        options = {"mitigation": methods, "shots": SHOTS, "pec_samples": 500}
        runs = [run(head, rows, NoisyDevice(noise, seed=seed, **options)) for seed in range(10)]
        values, shots = np.array([found for found, _ in runs]), runs[0][1]
        cost = values.var(axis=0, ddof=1).mean() * shots
        plain = plain or cost
        errors = np.abs(limit - ideal).mean(), np.abs(values - ideal).mean()
        row(f"`{noise}`", " + ".join(methods) or "none", *errors, cost / plain)


def main():
    torch.manual_seed(0)
    head = QuantumHead(4, 3).double().requires_grad_(False)
    rows = torch.randn(10, 4, dtype=torch.float64)
    header("Noise", "Mitigation", "Bias", f"Error at {SHOTS:,} shots a circuit", "Cost")
    for noise in ("ibm_fez", "ibm_brisbane"):
        simulated(head, rows, noise)
    header("Back end", "Mitigation", f"Error at {SHOTS:,} shots a circuit", "Shots in all")
    for methods in METHODS:
        estimator = BackendEstimatorV2(backend=fake_backend("fake_manila"))
        device = QiskitDevice(estimator, shots=SHOTS, mitigation=methods, pec_samples=200)
        found, shots = run(head, rows, device)
        error = np.abs(found - head(rows).numpy()).mean()
        row("`fake_manila`", " + ".join(methods) or "none", error, f"{shots:,}")


if __name__ == "__main__":
    main()
