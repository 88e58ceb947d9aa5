"""What the shipped models share: their folder, and the heads and devices that they can run on."""

from pathlib import Path

from qmolprop.errors import InputError, check_choice
from qmolprop.quantum.noise import DEVICES, device_name

SHIPPED = Path(__file__).with_name("weights")
# Each `(head, noise)` has intervals of its own.
SETTINGS = [("default", None), *(("quantum", noise) for noise in (None, *DEVICES))]


def head_setting(head: str, noise: str | None) -> str:
    """Return the name under which a model keeps the intervals of this head on this device."""
    check_choice("head", head, ("default", "quantum"))
    if noise is not None and head != "quantum":
        raise InputError("Noise applies to the quantum head only: add --head quantum.")
    return head if noise is None else device_name(noise)
