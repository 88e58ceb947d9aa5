"""The physics in the shipped predictors: a molecule's six constants give its curves."""

import math

import torch
from torch import Tensor

CONSTANTS = ("a", "p", "Tb", "Tm", "s", "f")
LOG_ATMOSPHERE_MMHG = math.log10(760)
_ROOM_K, _CELSIUS_ZERO_K = 298.15, 273.15
_LOG_LOWEST_VISCOSITY_CP = -1.2  # what liquids tend to when hot
_FUSION_ENTROPY = 2.95  # Walden's rule, 56.5 J/(mol K), over R ln 10


def physical_properties(constants: Tensor, temperature_K: Tensor) -> Tensor:
    """Return `(..., 4)`: log10 viscosity (cP), log10 vapour pressure (mmHg), Tb and Tm (C).

    `constants` is `(..., 6)`. Each is the scaled logarithm of a positive quantity and is 0 for a
    usual molecule, so whatever their values, viscosity falls with temperature, and vapour pressure
    rises through one atmosphere at the boiling point:

        log viscosity = -1.2 + a (298.15 / T)^p                          (Avramov's form)
        log P / atm   = -(s / q) ((Tb / T)^q - 1) - f max(Tm / T - 1, 0),   q = 1 + Tb / 800 K

    The first term is Clausius-Clapeyron with an enthalpy that falls as T rises. The second lowers
    a solid's pressure by its enthalpy of fusion.
    """
    scales = constants.new_tensor([0.3, 0.05, 0.15, 0.25, 0.08, 0.1])
    usual = constants.new_tensor([1.3, 2.2, 470, 350, 5.0, _FUSION_ENTROPY])
    a, p, boiling, melting, s, f = (usual * (scales * constants).clamp(-3, 3).exp()).unbind(-1)
    viscosity = _LOG_LOWEST_VISCOSITY_CP + a * (_ROOM_K / temperature_K) ** p
    q = 1 + boiling / 800
    liquid = LOG_ATMOSPHERE_MMHG - s / q * ((boiling / temperature_K) ** q - 1)
    fusion = f * (torch.minimum(melting, boiling) / temperature_K - 1).clamp(min=0)
    values = viscosity, liquid - fusion, boiling - _CELSIUS_ZERO_K, melting - _CELSIUS_ZERO_K
    return torch.stack(torch.broadcast_tensors(*values), dim=-1)
