"""The physics in the property model: a molecule's few constants give its curves.

Each constant is positive whatever the network says, so viscosity always falls with temperature,
and vapour pressure rises through one atmosphere at the boiling point.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from qmolprop.pretrained.properties.table import PLAIN, STRONGEST_SITE, Property
from qmolprop.units import ATMOSPHERE_MMHG, CELSIUS_ZERO_K, ROOM_TEMPERATURE_K

Constants = Mapping[str, Tensor]

_LOG_LOWEST_VISCOSITY_CP = -1.2  # what liquids tend to when hot


class Constant(NamedTuple):
    """The constant is `usual * exp(sensitivity * output)`."""

    usual: float
    sensitivity: float


# Stored networks give their outputs in this order, so a new constant goes last.
CONSTANTS = {
    "a": Constant(1.3, 0.3),
    "p": Constant(2.2, 0.05),
    "Tb": Constant(470, 0.15),
    "Tm": Constant(350, 0.25),
    "s": Constant(5.0, 0.08),
    "f": Constant(2.95, 0.1),  # Walden's rule, 56.5 J/(mol K), over R ln 10
}


def _avramov(c: Constants, temperature_K: Tensor) -> Tensor:
    """log10 viscosity / cP = -1.2 + a (298.15 K / T)^p"""
    return _LOG_LOWEST_VISCOSITY_CP + c["a"] * (ROOM_TEMPERATURE_K / temperature_K) ** c["p"]


def _clausius_clapeyron(c: Constants, temperature_K: Tensor) -> Tensor:
    """log10 P / atm = -(s / q) ((Tb / T)^q - 1) - f max(Tm / T - 1, 0),  q = 1 + Tb / 800 K

    The enthalpy in the first term falls as T rises. The second is a solid's enthalpy of fusion.
    """
    q = 1 + c["Tb"] / 800
    liquid = math.log10(ATMOSPHERE_MMHG) - c["s"] / q * ((c["Tb"] / temperature_K) ** q - 1)
    return liquid - c["f"] * (torch.minimum(c["Tm"], c["Tb"]) / temperature_K - 1).clamp(min=0)


class Law(NamedTuple):
    """A property as a function of these `constants` and the temperature."""

    constants: tuple[str, ...]
    function: Callable[[Constants, Tensor], Tensor]


LAWS = {
    "avramov": Law(("a", "p"), _avramov),
    "clausius-clapeyron": Law(("Tb", "Tm", "s", "f"), _clausius_clapeyron),
    "boiling-point": Law(("Tb",), lambda c, _: c["Tb"] - CELSIUS_ZERO_K),
    "melting-point": Law(("Tm",), lambda c, _: c["Tm"] - CELSIUS_ZERO_K),
}


class Laws:
    """From a network's outputs to those of the properties that belong to the whole molecule."""

    def __init__(self, properties: Sequence[Property]) -> None:
        self.properties = [p for p in properties if p.law != STRONGEST_SITE]
        needed = {name for p in self.properties if p.law != PLAIN for name in LAWS[p.law].constants}
        self.outputs = [
            *filter(needed.__contains__, CONSTANTS),
            *(p.name for p in self.properties if p.law == PLAIN),
        ]

    def values(self, outputs: Tensor, temperature_K: Tensor) -> dict[str, Tensor]:
        """Return each property's `(...)` values, from `(..., outputs)`."""
        named = dict(zip(self.outputs, outputs.unbind(-1), strict=True))
        constants = {
            name: constant.usual * (constant.sensitivity * named[name]).clamp(-3, 3).exp()
            for name, constant in CONSTANTS.items()
            if name in named
        }
        return {
            p.name: p.usual + p.error_unit * named[p.name]
            if p.law == PLAIN
            else LAWS[p.law].function(constants, temperature_K)
            for p in self.properties
        }

    def in_error_units(self, outputs: Tensor, temperature_K: Tensor) -> Tensor:
        """Return `(rows, properties)` as training compares them."""
        values = self.values(outputs, temperature_K)
        return torch.stack([values[p.name] / p.error_unit for p in self.properties], dim=1)
