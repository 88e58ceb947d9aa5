"""The table of properties. `rebuild` reads it and stores it in the model; all else asks the model.

A new property is a loader in `datasets/` and an entry here.
"""

from dataclasses import KW_ONLY, dataclass, field
from math import inf, log10

from qmolprop.units import ATMOSPHERE_MMHG, CELSIUS_ZERO_K

STRONGEST_SITE, PLAIN = "strongest-site", "plain"


@dataclass(frozen=True)
class Property:
    """One predicted quantity.

    Parameters
    ----------
    name, quantity : Its column, which ends in the unit, and that name without the unit.
    label, unit, decimals, is_log10 : How it is shown. A logarithm is shown as the plain value.
    loader : The function in this package that gives `smiles`, `skeleton`, the column `name`, and
        `temperature_K` if it depends on that.
    law : `plain` for an output of its own, `strongest-site` for the pKa, or one of `laws.LAWS`.
    usual : The value that a plain or site output starts from.
    error_unit : An error of this size costs the same in training for every property.
    easiest : The range of values that are predicted best. Intervals may widen beyond it.
    limits : The domain's range for any of the predictor's measures.
    extrapolation_share : Beyond the limits of temperature nothing was calibrated, so the interval
        grows by this share of the predicted change.
    is_plentiful : Its values outnumber the others', so a molecule with only these counts half.
    """

    name: str
    _: KW_ONLY
    quantity: str
    label: str
    unit: str
    loader: str
    error_unit: float
    law: str = PLAIN
    usual: float = 0.0
    decimals: int = 0
    is_log10: bool = False
    easiest: tuple[float, float] = (-inf, inf)
    limits: dict[str, tuple[float, float]] = field(default_factory=dict)
    extrapolation_share: float = 0.0
    is_plentiful: bool = False


PROPERTIES = (
    Property(
        "pka",
        quantity="pka",
        label="pKa",
        unit="",
        loader="datasets.pka.load_bases_and_acids",
        law=STRONGEST_SITE,
        usual=6.5,
        error_unit=3.0,
        decimals=2,
        easiest=(8, inf),
    ),
    Property(
        "viscosity_log10_cP",
        quantity="viscosity",
        label="viscosity",
        unit="cP",
        loader="datasets.viscosity.load_open_viscosities",
        law="avramov",
        error_unit=0.5,
        is_log10=True,
        easiest=(-1.2, -1.2),
        # The range of the measurements, and 5 K more.
        limits={"temperature_K": (288.0, 328.15), "is_solid": (0, 0)},
        extrapolation_share=0.15,
    ),
    Property(
        "vapor_pressure_log10_mmHg",
        quantity="vapor_pressure",
        label="vapour pressure",
        unit="mmHg",
        loader="datasets.epi_suite.load_vapor_pressure",
        law="clausius-clapeyron",
        error_unit=2.5,
        is_log10=True,
        easiest=(log10(ATMOSPHERE_MMHG), log10(ATMOSPHERE_MMHG)),
        limits={"temperature_K": (CELSIUS_ZERO_K, inf), "superheat_K": (-inf, 50)},
    ),
    Property(
        "boiling_point_degC",
        quantity="boiling_point",
        label="boiling point",
        unit="°C",
        loader="datasets.epi_suite.load_boiling_point",
        law="boiling-point",
        error_unit=50.0,
        easiest=(-inf, 150),
    ),
    Property(
        "melting_point_degC",
        quantity="melting_point",
        label="melting point",
        unit="°C",
        loader="datasets.melting_points.load_all_melting_points",
        law="melting-point",
        error_unit=100.0,
        easiest=(-inf, 50),
        is_plentiful=True,
    ),
)
