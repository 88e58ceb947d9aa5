"""The measured values that the `chemicals` package holds, to show beside predictions.

Its files are read directly: its own look-up by structure takes seconds to start.
"""

from collections.abc import Callable, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from rdkit import Chem, rdBase
from rdkit.Chem.rdMolDescriptors import CalcMolFormula

from qmolprop.units import CELSIUS_ZERO_K, MMHG_PA, ROOM_TEMPERATURE_K

_STRUCTURE_FILES = ("pubchem large", "example user db", "pubchem small")  # later ones prevail
_CRC = "Misc/Physical Constants of Organic Compounds.csv"
_NEAR_K = 5  # a value for room temperature is shown within this


# Some rows of a handbook by column, with the asked temperature `T` and the molar mass `M`.
_Columns = SimpleNamespace


class Handbook(NamedTuple):
    """One table of a target. `value` gives that in the target's unit, or NaN."""

    credit: str
    file: str
    value: Callable[[_Columns], NDArray]


class Measured(NamedTuple):
    values: NDArray[np.float64]
    credits: NDArray[np.object_]


def _in_range(c: _Columns, values: NDArray) -> NDArray:
    return np.where((c.Tmin <= c.T) & (c.Tmax >= c.T), values, np.nan)


def _near(c: _Columns, kelvin: float, values: NDArray) -> NDArray:
    return np.where(np.abs(c.T - kelvin) <= _NEAR_K, values, np.nan)


def _dippr_101(c: _Columns) -> NDArray:
    """Return log10 of the value in SI units."""
    return _in_range(c, c.C1 + c.C2 / c.T + c.C3 * np.log(c.T) + c.C4 * c.T**c.C5) / np.log(10)


def _dippr_105(c: _Columns) -> NDArray:
    return _in_range(c, c.M / 1000 * c.C1 / c.C2 ** (1 + (1 - c.T / c.C3) ** c.C4))


def _dippr_106(c: _Columns) -> NDArray:
    reduced = c.T / c.Tc
    return _in_range(c, c.C1 * (1 - reduced) ** (c.C2 + c.C3 * reduced + c.C4 * reduced**2)) / 1000


def _antoine(c: _Columns, log10_of_base: float) -> NDArray:
    return _in_range(c, log10_of_base * (c.A - c.B / (c.T + c.C))) - np.log10(MMHG_PA)


def _celsius(credit: str, file: str, column: str) -> Handbook:
    return Handbook(credit, file, lambda c: getattr(c, column) - CELSIUS_ZERO_K)


_PERRY = "Perry's Handbook, fitted"
# By target, the most trusted first. Tables that mix in estimates, such as Yaws's, are left out.
HANDBOOKS = {
    "viscosity_log10_cP": [
        Handbook(
            _PERRY,
            "Viscosity/Table 2-313 Viscosity of Inorganic and Organic Liquids.tsv",
            lambda c: _dippr_101(c) + 3,
        ),
        Handbook(
            "Viswanath and Natarajan, fitted",
            "Viscosity/Viswanath Natarajan Dynamic 3 term.tsv",
            lambda c: _in_range(c, c.A + c.B / (c.C - c.T)),
        ),
    ],
    "vapor_pressure_log10_mmHg": [
        Handbook(
            _PERRY,
            "Vapor Pressure/Table 2-8 Vapor Pressure of Inorganic and Organic Liquids.tsv",
            lambda c: _dippr_101(c) - np.log10(MMHG_PA),
        ),
        Handbook(
            "Poling et al., fitted",
            "Vapor Pressure/Antoine Collection Poling.tsv",
            lambda c: _antoine(c, 1),
        ),
        Handbook(
            "Landolt-Börnstein, fitted",
            "Vapor Pressure/Landolt_antoine_V20.tsv",
            lambda c: _antoine(c, np.log10(np.e)),
        ),
    ],
    "boiling_point_degC": [
        _celsius("CRC Handbook", _CRC, "Tb"),
        _celsius("NIST WebBook", "Misc/webbook_constants.tsv", "Tb"),
    ],
    "melting_point_degC": [
        _celsius("CRC Handbook", _CRC, "Tm"),
        _celsius("Bradley et al.", "Phase Change/OpenNotebook Melting Points.tsv", "Tm"),
        _celsius("NIST WebBook", "Misc/webbook_constants.tsv", "Tm"),
    ],
    "density_kg_m3": [
        Handbook(_PERRY, "Density/Perry Parameters 105.tsv", _dippr_105),
        Handbook(
            "CRC Handbook, near 20 °C",
            _CRC,
            lambda c: _near(c, 293.15, np.where((c.Tm < c.T) & (c.Tb > c.T), c.rho, np.nan)),
        ),
    ],
    "vaporization_enthalpy_kJ_mol": [
        Handbook(
            _PERRY,
            "Phase Change/Table 2-150 Heats of Vaporization of Inorganic and Organic Liquids.tsv",
            _dippr_106,
        ),
        Handbook(
            "CRC Handbook, at 25 °C",
            "Phase Change/CRC Handbook Heat of Vaporization.tsv",
            lambda c: _near(c, ROOM_TEMPERATURE_K, c.Hvap298 / 1000),
        ),
    ],
    "flash_point_degC": [
        _celsius("IEC 60079-20-1", "Safety/IS IEC 60079-20-1 2010.tsv", "T_flash"),
        _celsius("NFPA 497", "Safety/NFPA 497 2008.tsv", "T_flash"),
        _celsius("DIPPR, by way of Serat", "Safety/DIPPR T_flash Serat.csv", "T_flash"),
    ],
}


def handbook_values(
    mols: Sequence[Chem.Mol], molecule: NDArray[np.int64], temperature_K: NDArray
) -> dict[str, Measured]:
    """Return each target's values for these pairs of one of `mols`, or -1, and a temperature."""
    cas, mass = np.array([*map(_identify, mols), (0, 0)]).T[:, molecule]
    found = {}
    for target, handbooks in HANDBOOKS.items():
        values, credits = np.full(len(cas), np.nan), np.full(len(cas), "", dtype=object)
        for handbook in handbooks if cas.any() else ():
            numbers, columns = _read(handbook.file)
            lines = np.flatnonzero(np.isnan(values) & (cas > 0))
            asked, rows = _matches(cas[lines], numbers)
            own = {name: column[rows] for name, column in columns.items()}
            lines = lines[asked]
            with np.errstate(all="ignore"):  # outside a fit's range
                new = handbook.value(_Columns(**own, T=temperature_K[lines], M=mass[lines]))
            lines, new = lines[np.isfinite(new)], new[np.isfinite(new)]
            values[lines], credits[lines] = new, handbook.credit
        found[target] = Measured(values, credits)
    return found


def _matches(asked: NDArray, numbers: NDArray) -> tuple[NDArray, NDArray]:
    """Pair each asked number with all its places in the sorted `numbers`: a curve has pieces."""
    first, end = (np.searchsorted(numbers, asked, side) for side in ("left", "right"))
    which, step = np.nonzero(np.arange((end - first).max(initial=0)) < (end - first)[:, None])
    return which, first[which] + step


def _identify(mol: Chem.Mol) -> tuple[float, float]:
    """Return the digits of the CAS number and the molar mass, or zeros."""
    if isomers := _structures().get(CalcMolFormula(mol).encode()):
        with rdBase.BlockLogs():
            if entry := isomers.get(Chem.MolToInchiKey(mol).encode()):
                return float(entry[0].replace(b"-", b"")), float(entry[1])
    return 0, 0


@cache
def _structures() -> dict[bytes, dict[bytes, tuple[bytes, bytes]]]:
    """Return CAS numbers and molar masses, by formula and then by InChIKey."""
    structures: dict[bytes, dict[bytes, tuple[bytes, bytes]]] = {}
    for name in _STRUCTURE_FILES:
        with (_folder() / f"Identifiers/chemical identifiers {name}.tsv").open("rb") as lines:
            for line in lines:
                _, cas, formula, mass, _, _, key, _ = line.split(b"\t", 7)
                structures.setdefault(formula, {})[key] = cas, mass
    return structures


@cache
def _read(file: str) -> tuple[NDArray, dict[str, NDArray]]:
    """Return a table's CAS numbers as sorted digits, and its numeric columns."""
    table = pd.read_csv(_folder() / file, sep="\t", dtype={"CAS": str})
    digits = [number.replace("-", "") for number in table.pop("CAS").tolist()]
    numbers = np.array([int(each) if each.isdigit() else -1 for each in digits], dtype=float)
    order = np.argsort(numbers, kind="stable")
    columns = {
        name: column.to_numpy(float) for name, column in table.select_dtypes("number").items()
    }
    return numbers[order], {name: column[order] for name, column in columns.items()}


def _folder() -> Path:
    spec = find_spec("chemicals")
    assert spec and spec.origin
    return Path(spec.origin).parent
