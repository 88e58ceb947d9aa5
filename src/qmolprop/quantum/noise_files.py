"""A user's own noise numbers, from a TOML file."""

import math
import tomllib
from dataclasses import fields
from pathlib import Path

from qmolprop.errors import InputError
from qmolprop.quantum.devices.backends import backend_noise, fake_backend
from qmolprop.quantum.noise import NoiseModel, device_name


def read_noise(text: str) -> str | NoiseModel:
    """Return a device's name, or the model in a `.toml` file whose keys are its fields.

    A name such as `fake_fez` gives the noise of IBM's stored calibration of that device.
    """
    if text.lower().startswith("fake_"):
        return backend_noise(fake_backend(text.lower()))
    if not text.lower().endswith(".toml"):
        return device_name(text)
    try:
        noise = NoiseModel(**tomllib.loads(Path(text).read_text(encoding="utf-8-sig")))
    except (TypeError, UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        keys = ", ".join(field.name for field in fields(NoiseModel))
        raise InputError(f"Cannot read {text}: {error}. It may give numbers for {keys}.") from error
    if not noise.gate_time_s and min(noise.t1_s, noise.t2_s) < math.inf:
        raise InputError(f"{text} gives T1 or T2, which act only over a gate_time_s. Add that.")
    return noise
