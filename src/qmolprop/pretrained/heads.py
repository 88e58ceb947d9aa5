"""The heads and noisy devices that the shipped models can run on."""

from typing import NamedTuple, Self

from qmolprop.errors import InputError, check_choice
from qmolprop.quantum.noise import DEVICES, device_name

QUBITS, DEPTH = 9, 2


class Head(NamedTuple):
    """The classical head, or the quantum one under a device's noise."""

    is_quantum: bool = False
    noise: str | None = None

    @classmethod
    def named(cls, head: str, noise: str | None = None) -> Self:
        """Return the head for the options `--head` and `--noise`."""
        check_choice("head", head, ("default", "quantum"))
        if noise is not None and head != "quantum":
            raise InputError("Noise applies to the quantum head only: add --head quantum.")
        return cls(head == "quantum", None if noise is None else device_name(noise))

    @property
    def name(self) -> str:
        """The name under which a model keeps this head's intervals."""
        return self.noise or ("quantum" if self.is_quantum else "default")


DEFAULT_HEAD = Head()
HEADS = [DEFAULT_HEAD, *(Head(is_quantum=True, noise=noise) for noise in (None, *DEVICES))]
