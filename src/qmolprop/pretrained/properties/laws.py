"""The physics in the property model: a molecule's few constants give its curves.

Each constant is positive whatever the network says, so viscosity always falls with temperature,
as does density, and vapour pressure rises through one atmosphere at the boiling point.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from qmolprop.chem.vapors import vapor_ideality
from qmolprop.features.bulk import BULK
from qmolprop.pretrained.properties.table import PLAIN, Property
from qmolprop.units import (
    ATMOSPHERE_MMHG,
    CELSIUS_ZERO_K,
    GAS_CONSTANT_KJ_MOL_K,
    ROOM_TEMPERATURE_K,
)

Constants = Mapping[str, Tensor]

_LOG_LOWEST_VISCOSITY_CP = -1.2  # what liquids tend to when hot
_CRITICAL_COMPRESSIBILITY = 0.26
_MOST_LOG_ATM = 1.3


class Constant(NamedTuple):
    """The constant is `usual * exp(sensitivity * output)`.

    `powers` says how it grows, roughly, with any of the `BULK` descriptors' ratios.
    """

    usual: float
    sensitivity: float
    powers: Mapping[str, float] = {}


# Stored networks give their outputs in this order, so a new constant goes last.
CONSTANTS = {
    "a": Constant(1.3, 0.3),
    "p": Constant(2.2, 0.05),
    "Tb": Constant(470, 0.15, {"log_volume": 0.4}),
    "Tm": Constant(350, 0.25),
    "s": Constant(5.0, 0.08),
    "f": Constant(2.95, 0.1),  # Walden's rule, 56.5 J/(mol K), over R ln 10
    "rho_c": Constant(265, 0.05, {"log_mass_per_volume": 1.0}),
    "k": Constant(0.48, 0.15),
    "flash": Constant(0.72, 0.05),
}


def _avramov(c: Constants, temperature_K: Tensor) -> Tensor:
    """log10 viscosity / cP = -1.2 + a (298.15 K / T)^p"""
    return _LOG_LOWEST_VISCOSITY_CP + c["a"] * (ROOM_TEMPERATURE_K / temperature_K) ** c["p"]


def _curvature(c: Constants) -> Tensor:
    """q = 1 + Tb / 800 K, by which the enthalpy of vaporisation falls as T rises."""
    return 1 + c["Tb"] / 800


def _liquid_pressure(c: Constants, temperature_K: Tensor) -> Tensor:
    """log10 P / atm = -(s / q) ((Tb / T)^q - 1)"""
    q = _curvature(c)
    return math.log10(ATMOSPHERE_MMHG) - c["s"] / q * ((c["Tb"] / temperature_K) ** q - 1)


def _clausius_clapeyron(c: Constants, temperature_K: Tensor) -> Tensor:
    """The liquid's log10 P, less f max(Tm / T - 1, 0) for a solid's enthalpy of fusion."""
    frozen = (torch.minimum(c["Tm"], c["Tb"]) / temperature_K - 1).clamp(min=0)
    return _liquid_pressure(c, temperature_K) - c["f"] * frozen


def _vaporization_enthalpy(c: Constants, temperature_K: Tensor) -> Tensor:
    """H = Z R T^2 d ln P / dT of the liquid, where Z is its `vapor_ideality`."""
    log_atm = _liquid_pressure(c, temperature_K) - math.log10(ATMOSPHERE_MMHG)
    ideality = vapor_ideality(log_atm.clamp(max=_MOST_LOG_ATM))
    slope = math.log(10) * c["s"] * (c["Tb"] / temperature_K) ** _curvature(c)
    return ideality * GAS_CONSTANT_KJ_MOL_K * temperature_K * slope


def _rackett(c: Constants, temperature_K: Tensor) -> Tensor:
    """density = rho_c / 0.26^((1 - T / Tc)^(2/7)),  Tc = (1 + k) Tb"""
    below_critical = (1 - temperature_K / ((1 + c["k"]) * c["Tb"])).clamp(min=0.01)
    return c["rho_c"] * (-math.log(_CRITICAL_COMPRESSIBILITY) * below_critical ** (2 / 7)).exp()


class Law(NamedTuple):
    """A property as a function of these `constants` and the temperature."""

    constants: tuple[str, ...]
    function: Callable[[Constants, Tensor], Tensor]


LAWS = {
    "avramov": Law(("a", "p"), _avramov),
    "clausius-clapeyron": Law(("Tb", "Tm", "s", "f"), _clausius_clapeyron),
    "boiling-point": Law(("Tb",), lambda c, _: c["Tb"] - CELSIUS_ZERO_K),
    "melting-point": Law(("Tm",), lambda c, _: c["Tm"] - CELSIUS_ZERO_K),
    "liquid-pressure": Law(("Tb", "s"), _liquid_pressure),
    "vaporization-enthalpy": Law(("Tb", "s"), _vaporization_enthalpy),
    "rackett": Law(("Tb", "rho_c", "k"), _rackett),
    "flash-point": Law(("Tb", "flash"), lambda c, _: c["flash"] * c["Tb"] - CELSIUS_ZERO_K),
}


class Laws:
    """From a network's outputs to those of the properties that belong to the whole molecule."""

    def __init__(self, properties: Sequence[Property]) -> None:
        self.properties = [p for p in properties if p.law == PLAIN or p.law in LAWS]
        needed = {name for p in self.properties if p.law != PLAIN for name in LAWS[p.law].constants}
        self.outputs = [
            *filter(needed.__contains__, CONSTANTS),
            *(p.name for p in self.properties if p.law == PLAIN),
        ]

    def bulk_weights(self) -> Tensor:
        """Return the `(BULK, outputs)` matrix that gives each constant its `powers`."""
        weights = torch.zeros(len(BULK), len(self.outputs))
        for name in CONSTANTS.keys() & self.outputs:
            for descriptor, power in CONSTANTS[name].powers.items():
                place = BULK.index(descriptor), self.outputs.index(name)
                weights[place] = power / CONSTANTS[name].sensitivity
        return weights

    def constants(self, outputs: Tensor) -> dict[str, Tensor]:
        """Return each constant's `(...)` values, from `(..., outputs)`."""
        return {
            name: constant.usual * (constant.sensitivity * output).clamp(-3, 3).exp()
            for name, output in zip(self.outputs, outputs.unbind(-1), strict=True)
            if (constant := CONSTANTS.get(name))
        }

    def values(self, outputs: Tensor, temperature_K: Tensor) -> dict[str, Tensor]:
        """Return each property's `(...)` values, from `(..., outputs)`."""
        constants = self.constants(outputs)
        return {
            p.name: p.usual + p.error_unit * outputs[..., self.outputs.index(p.name)]
            if p.law == PLAIN
            else LAWS[p.law].function(constants, temperature_K)
            for p in self.properties
        }
