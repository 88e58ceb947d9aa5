"""What all quantum models share in taking a user's circuit, starting weights and drawing shots."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state

from qmolprop.errors import InputError
from qmolprop.models.settings import changed_settings
from qmolprop.quantum import Circuit
from qmolprop.quantum.devices.active import active_device
from qmolprop.quantum.devices.noisy import NoisyDevice
from qmolprop.quantum.noise import IDEAL, noise_model

_RANGES = {"unit": (0, 1), "full": (-np.pi, np.pi), "near-zero": (-0.05, 0.05)}
InitialWeights = Literal["unit", "full", "near-zero"] | tuple[float, ...] | np.ndarray


def own_circuit(estimator: Any, circuit: Circuit, replaced: tuple[str, ...]) -> Circuit:
    """Return the user's circuit, or for the entanglement `none` its unentangled twin.

    The settings that it has `replaced` are refused, as they would have no effect.
    """
    entanglement = getattr(estimator, "entanglement", "linear")
    unused = changed_settings(estimator, replaced)
    if "n_qubits" in unused and estimator.n_qubits == circuit.n_qubits:
        unused.remove("n_qubits")
    if "entanglement" in unused and entanglement == "none":
        unused.remove("entanglement")
    if unused:
        raise InputError(f"{unused[0]} has no effect beside your own circuit. Leave it out.")
    if not circuit.n_features:
        raise InputError(
            "The circuit reads no feature. Name the features as you import it, or call its inputs "
            "x0, x1 and so on."
        )
    return circuit.unentangled() if entanglement == "none" else circuit


def starting_weights(
    choice: InitialWeights, n_weights: int, rng: np.random.Generator
) -> NDArray[np.float64]:
    """Return the weights that were given, or random ones from a named range."""
    if isinstance(choice, str):
        return rng.uniform(*_RANGES[choice], n_weights)
    weights = np.array(choice, dtype=np.float64).ravel()
    if len(weights) != n_weights or not np.isfinite(weights).all():
        raise InputError(f"initial_weights must be {n_weights} finite numbers, not {len(weights)}.")
    return weights


def new_generator(estimator: Any) -> np.random.Generator:
    """Return a generator that the estimator's `random_state` decides."""
    return np.random.default_rng(check_random_state(estimator.random_state).randint(2**31))


def shot_generator(estimator: Any) -> np.random.Generator | None:
    """Return the generator of an estimator's shots. It runs on, so each call draws anew."""
    if estimator.shots is None:
        return None
    if "_shot_generator" not in vars(estimator):
        estimator._shot_generator = new_generator(estimator)
    return estimator._shot_generator


def check_noise_is_used(estimator: Any) -> None:
    """Raise `InputError` if a simulated device would take the place of a model's noise in a fit."""
    device, own = active_device(), noise_model(estimator.noise)
    if isinstance(device, NoisyDevice) and own not in (IDEAL, device.noise):
        raise InputError("The model and the active device have different noise. Leave one out.")


def restart_shots(estimator: Any) -> None:
    """Make the next shots those of a model that has just been loaded."""
    vars(estimator).pop("_shot_generator", None)
