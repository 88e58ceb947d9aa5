import chemicals
import numpy as np
import pytest
from chemicals.dippr import EQ101, EQ105, EQ106

from qmolprop.chem.molecules import parse
from qmolprop.datasets.handbook_values import HANDBOOKS, _read, handbook_values

ETHANOL = "64-17-5"


def look_up(smiles, kelvin):
    found = handbook_values([parse(smiles)], np.array([0, -1]), np.array([kelvin, kelvin]))
    assert all(np.isnan(values[1]) and credits[1] == "" for values, credits in found.values())
    return {target: values[0] for target, (values, _) in found.items()}


def test_the_values_are_those_that_the_package_itself_gives():
    pressure = chemicals.vapor_pressure.Psat_data_Perrys2_8.loc[ETHANOL]
    viscosity = chemicals.viscosity.mu_data_Perrys_8E_2_313.loc[ETHANOL]
    density = chemicals.volume.rho_data_Perry_8E_105_l.loc[ETHANOL]
    heat = chemicals.phase_change.phase_change_data_Perrys2_150.loc[ETHANOL]
    five = ["C1", "C2", "C3", "C4", "C5"]
    assert look_up("OCC", 330) == pytest.approx(
        {
            "viscosity_log10_cP": np.log10(1000 * EQ101(330, *viscosity[five])),
            "vapor_pressure_log10_mmHg": np.log10(EQ101(330, *pressure[five]) / 133.3224),
            "boiling_point_degC": chemicals.Tb(ETHANOL, method="CRC_ORG") - 273.15,
            "melting_point_degC": chemicals.Tm(ETHANOL, method="CRC_ORG") - 273.15,
            "density_kg_m3": EQ105(330, *density[five[:4]]) * 0.04606844,
            "vaporization_enthalpy_kJ_mol": EQ106(330, *heat[["Tc", *five[:4]]]) / 1000,
            "flash_point_degC": chemicals.T_flash(ETHANOL, method="IEC 60079-20-1 (2010)") - 273.15,
        },
        rel=1e-5,
    )


@pytest.mark.parametrize("target", HANDBOOKS)
def test_the_handbooks_of_a_target_agree_on_an_ester(target, monkeypatch):
    kelvin, values = 295.0, []
    for handbook in HANDBOOKS[target]:
        assert len(_read(handbook.file)[0]) > 200
        monkeypatch.setitem(HANDBOOKS, target, [handbook])
        values.append(look_up("CCOC(C)=O", kelvin)[target])
    assert np.isfinite(values).sum() > 1
    assert np.nanmax(values) - np.nanmin(values) < (0.05 if "log10" in target else 6)


def test_nothing_is_shown_beyond_a_fit_or_for_another_isomer():
    assert np.isnan(look_up("CCO", 700)["vapor_pressure_log10_mmHg"])
    cis, trans = (look_up(s, 298)["boiling_point_degC"] for s in (r"Cl/C=C\Cl", "Cl/C=C/Cl"))
    assert cis - trans > 10
    assert np.isnan(list(look_up("CCC(F)C(O)CC(N)CCBr", 298).values())).all()
