"""The table of properties. `rebuild` reads it and stores it in the model; all else asks the model.

A new property is a data set in `datasets/` and an entry here.
"""

from dataclasses import KW_ONLY, dataclass, field
from math import inf, log10
from typing import Any, Self

from qmolprop.units import ATMOSPHERE_MMHG, CELSIUS_ZERO_K, MMHG_PA

PLAIN = "plain"
STRONGEST_BASE, STRONGEST_ACID = "strongest-site", "strongest-acid"
SECOND_PROTON, VANT_HOFF = "second-proton", "van-t-hoff"
PKA, BOILING_POINT, MELTING_POINT = "pka", "boiling_point_degC", "melting_point_degC"
VISCOSITY, VAPOR_PRESSURE = "viscosity_log10_cP", "vapor_pressure_log10_mmHg"
LIQUID_PRESSURE = "liquid_vapor_pressure_log10_mmHg"


@dataclass(frozen=True)
class SiUnit:
    """The value in this unit is `factor * value + offset`, after undoing any logarithm."""

    name: str
    unit: str
    factor: float = 1.0
    offset: float = 0.0


@dataclass(frozen=True)
class Property:
    """One predicted quantity.

    Parameters
    ----------
    name, quantity : Its column, which ends in the unit, and that name without the unit.
    label, unit, decimals, is_log10 : How it is shown. A logarithm is shown as the plain value.
    si : Its column and unit under `--units si`, if they differ.
    datasets : Those of `datasets.registry` that it is learnt from, each with its weight.
    law : `plain` for an output of its own, one of `laws.LAWS`, or one of the four for a pKa.
    usual : The value that a plain or site output starts from.
    error_unit : An error of this size costs the same in training for every property.
    easiest : The range of values that are predicted best. Intervals may widen beyond it.
    limits : The domain's range for any of the predictor's measures.
    extrapolation_share : Beyond the limits of temperature nothing was calibrated, so the interval
        grows by this share of the predicted change.
    is_side : It only helps the network to learn the others, and is not reported.
    """

    name: str
    _: KW_ONLY
    quantity: str
    label: str
    unit: str
    error_unit: float
    si: SiUnit | None = None
    datasets: dict[str, float] = field(default_factory=dict)
    law: str = PLAIN
    usual: float = 0.0
    decimals: int = 0
    is_log10: bool = False
    easiest: tuple[float, float] = (-inf, inf)
    limits: dict[str, tuple[float, float]] = field(default_factory=dict)
    extrapolation_share: float = 0.0
    is_side: bool = False

    @classmethod
    def from_data(cls, loader: str = "", is_plentiful: bool = False, **settings: Any) -> Self:
        """Stored ensembles have two more settings, which only their training read."""
        return cls(**settings)


_LOG_ATMOSPHERE = log10(ATMOSPHERE_MMHG)
_MEASURABLE_PKA = {"value": (-2.0, 14.0)}
_LIQUID = {"is_solid": (0, 0), "superheat_K": (-inf, 50)}

PROPERTIES = (
    Property(
        PKA,
        quantity="pka",
        label="pKa at 25 °C",
        unit="",
        datasets={"first_protonation": 1.0, "drug_like_bases": 1.0},
        law=STRONGEST_BASE,
        usual=6.5,
        error_unit=1.2,
        decimals=2,
        easiest=(8, inf),
        limits=_MEASURABLE_PKA,
    ),
    Property(
        "pka_at_temperature",
        quantity="pka_at_temperature",
        label="pKa at this temperature",
        unit="",
        law=VANT_HOFF,
        error_unit=1.2,
        decimals=2,
        limits={"temperature_K": (CELSIUS_ZERO_K, 423.15)},
    ),
    Property(
        "second_pka",
        quantity="second_pka",
        label="second pKa at 25 °C",
        unit="",
        datasets={"second_protonation": 1.0},
        law=SECOND_PROTON,
        error_unit=1.2,
        decimals=2,
        easiest=(6, inf),
        limits=_MEASURABLE_PKA,
    ),
    Property(
        "acid_pka",
        quantity="acid_pka",
        label="acid pKa at 25 °C",
        unit="",
        datasets={"acid_pka": 1.0, "drug_like_acids": 1.0},
        law=STRONGEST_ACID,
        usual=9.0,
        error_unit=1.7,
        decimals=2,
        easiest=(2.5, 5),
        limits=_MEASURABLE_PKA,
    ),
    Property(
        VISCOSITY,
        quantity="viscosity",
        label="viscosity",
        unit="cP",
        si=SiUnit("viscosity_Pa_s", "Pa s", 1e-3),
        datasets={"open_viscosity": 1.0},
        law="avramov",
        error_unit=0.35,
        is_log10=True,
        easiest=(-1.2, -1.2),
        # The range of the measurements, and 5 K more.
        limits={"temperature_K": (288.0, 328.15), "is_solid": (0, 0)},
        extrapolation_share=0.15,
    ),
    Property(
        VAPOR_PRESSURE,
        quantity="vapor_pressure",
        label="vapour pressure",
        unit="mmHg",
        si=SiUnit("vapor_pressure_Pa", "Pa", MMHG_PA),
        datasets={"vapor_pressure": 1.0},
        law="clausius-clapeyron",
        error_unit=2.0,
        is_log10=True,
        easiest=(_LOG_ATMOSPHERE, _LOG_ATMOSPHERE),
        limits={"temperature_K": (200.0, 600.0), "superheat_K": (-inf, 100)},
    ),
    Property(
        BOILING_POINT,
        quantity="boiling_point",
        label="boiling point",
        unit="°C",
        si=SiUnit("boiling_point_K", "K", offset=CELSIUS_ZERO_K),
        datasets={"boiling_point": 1.0},
        law="boiling-point",
        error_unit=35.0,
        easiest=(-inf, 150),
    ),
    Property(
        MELTING_POINT,
        quantity="melting_point",
        label="melting point",
        unit="°C",
        si=SiUnit("melting_point_K", "K", offset=CELSIUS_ZERO_K),
        datasets={"open_melting_point": 0.7, "enamine_melting_point": 0.3},
        law="melting-point",
        error_unit=110.0,
        easiest=(-inf, 50),
    ),
    Property(
        "density_kg_m3",
        quantity="density",
        label="liquid density",
        unit="kg/m³",
        datasets={"density": 1.0},
        law="rackett",
        error_unit=120.0,
        easiest=(-inf, 900),
        limits={"temperature_K": (200.0, 600.0), **_LIQUID},
    ),
    Property(
        "vaporization_enthalpy_kJ_mol",
        quantity="vaporization_enthalpy",
        label="heat of vaporisation",
        unit="kJ/mol",
        si=SiUnit("vaporization_enthalpy_J_mol", "J/mol", 1000.0),
        datasets={"vaporization_enthalpy": 0.5},
        law="vaporization-enthalpy",
        error_unit=30.0,
        decimals=1,
        easiest=(-inf, 30),
        limits={"temperature_K": (200.0, 600.0), **_LIQUID},
    ),
    Property(
        "flash_point_degC",
        quantity="flash_point",
        label="flash point",
        unit="°C",
        si=SiUnit("flash_point_K", "K", offset=CELSIUS_ZERO_K),
        datasets={"flash_point": 0.7},
        law="flash-point",
        error_unit=90.0,
        easiest=(-inf, 50),
    ),
    Property(
        "water_solubility_log10_mol_L",
        quantity="water_solubility",
        label="water solubility",
        unit="mol/L",
        si=SiUnit("water_solubility_mol_m3", "mol/m³", 1000.0),
        datasets={"water_solubility": 0.7},
        usual=-3.0,
        error_unit=4.0,
        is_log10=True,
        easiest=(-3, 0),
    ),
    # These tables hold supercooled liquids too, whose pressure is above the solid's.
    Property(
        LIQUID_PRESSURE,
        quantity="liquid_vapor_pressure",
        label="vapour pressure of the liquid",
        unit="mmHg",
        datasets={"liquid_vapor_pressure": 1.0},
        law="liquid-pressure",
        error_unit=0.7,
        is_log10=True,
        is_side=True,
    ),
    Property(
        "log_p",
        quantity="log_p",
        label="logP",
        unit="",
        datasets={"log_p": 0.4},
        usual=2.0,
        error_unit=3.0,
        is_side=True,
    ),
)
