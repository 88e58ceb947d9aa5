"""A user's own noise numbers, from a TOML file."""

import tomllib
from dataclasses import fields
from pathlib import Path

from qmolprop.errors import InputError
from qmolprop.quantum.noise import NoiseModel, device_name


def read_noise(text: str) -> str | NoiseModel:
    """Return a device's name, or the model in a `.toml` file whose keys are its fields."""
    if not text.lower().endswith(".toml"):
        return device_name(text)
    try:
        return NoiseModel(**tomllib.loads(Path(text).read_text(encoding="utf-8-sig")))
    except (TypeError, UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        keys = ", ".join(field.name for field in fields(NoiseModel))
        raise InputError(f"Cannot read {text}: {error}. It may give numbers for {keys}.") from error
