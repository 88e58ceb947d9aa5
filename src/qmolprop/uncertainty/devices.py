"""Intervals on a quantum device. They were calibrated on the simulator, so they have to grow."""

from collections.abc import Callable, Mapping
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from qmolprop.errors import InputError
from qmolprop.quantum.devices.active import active_device, using

Values = Mapping[str, NDArray[np.float64]]  # by target


def device_errors(values: Values, predict: Callable[[], Values]) -> Mapping[str, NDArray | float]:
    """Return how far an active device's `values` are from those that `predict` gives without it.

    An interval that is wider by so much holds the simulator's interval, and so covers as often.
    """
    if active_device() is not None:
        with using(None), suppress(InputError):  # too wide to simulate: calibrated on a device
            return {name: np.abs(values[name] - exact) for name, exact in predict().items()}
    return dict.fromkeys(values, 0.0)
