import copy

import numpy as np
import pytest

from qmolprop import InputError, predict_bde
from qmolprop.pretrained.bonds.model import BondModel, shipped_bond_model
from qmolprop.pretrained.encoder import PretrainedEncoder


def test_the_g4_level_has_its_own_values_intervals_and_domain():
    dft, g4 = (predict_bde(["FC(F)(F)Cl", "CSC"], level=level) for level in ("dft", "g4"))
    shift = g4["bde_pred"] - dft["bde_pred"]
    assert 0.3 < shift.abs().max() < 6
    np.testing.assert_allclose(g4["bdfe_pred"] - dft["bdfe_pred"], shift)
    assert dft["in_domain"][2:].all()
    assert g4["in_domain"].tolist() == [True, True, False, False]  # the G4 data has no sulfur
    assert ((g4["bde_upper"] - g4["bde_pred"]) > (dft["bde_upper"] - dft["bde_pred"]))[2:].all()


def test_a_correction_never_turns_a_flag_on():
    dft, g4 = (predict_bde(["N", "C", "FF", "ClCl", "NF"], level=level) for level in ("dft", "g4"))
    assert not dft["in_domain"].all()
    assert (g4["in_domain"] <= dft["in_domain"]).all()


def test_parts_that_were_fitted_to_another_encoder_are_refused():
    shipped = shipped_bond_model("g4")
    other = PretrainedEncoder(shipped.encoder.width, shipped.encoder.n_layers, 1)
    other.network_ = copy.deepcopy(shipped.encoder.network_)
    BondModel(other, shipped.readout, shipped.correction)
    other = PretrainedEncoder(other.width, other.n_layers, 1)
    other.network_ = other.build()
    readout = copy.copy(shipped.readout)
    readout.encoder_checksum = other.checksum
    with pytest.raises(InputError, match="LevelCorrection was fitted to another encoder"):
        BondModel(other, readout, shipped.correction)


@pytest.mark.parametrize(
    ("smiles", "bond_type", "reason"),
    [
        ("CC(C)(C)C(C(C)(C)C)(C(C)(C)C)[Si](C(C)(C)C)(C(C)(C)C)F", "F-Si", "more crowded than"),
        ("CCSI", "I-S", "too few I-S bonds"),
        ("C" * 51, "C-H", "outside 1 to 50 heavy atoms"),
        ("CCCCI(=O)=O", "C-H", "atoms like this I"),
        ("CCO", "C-C", ""),
    ],
)
def test_a_flag_gives_its_reason(smiles, bond_type, reason):
    bonds = predict_bde(smiles, bond_types=bond_type)
    assert bonds["domain_reason"].str.contains(reason).all()
    assert (bonds["in_domain"] == (reason == "")).all()
    assert (bonds["in_domain"] == (bonds["domain_reason"] == "")).all()


def test_the_experiment_level_is_wider_than_dft_and_widest_without_measurements():
    dft, level = (predict_bde("CCCCl", level=name) for name in ("dft", "experiment"))
    widths = level["bde_upper"] - level["bde_pred"]
    assert (widths > 2 * (dft["bde_upper"] - dft["bde_pred"])).all()
    is_measured = level["bond_type"] != "C-Cl"
    assert widths[~is_measured].min() > widths[is_measured].max()
    assert (level["bde_pred"] - dft["bde_pred"]).abs().between(0.01, 4).all()
    assert level["in_domain"].all()
    assert set(level["level"]) == {"experiment"}


@pytest.mark.parametrize(
    ("smiles", "bond_type", "measured"),
    [
        ("C", "C-H", 105.0),
        ("N", "H-N", 107.6),
        ("O", "H-O", 118.8),
        ("CSSC", "S-S", 65.2),
        ("C[SiH3]", "H-Si", 92.7),
    ],
)
def test_the_simplest_molecules_are_near_their_handbook_values(smiles, bond_type, measured):
    assert predict_bde(smiles, bond_types=bond_type)["bde_pred"].item() == pytest.approx(
        measured, abs=4
    )


def test_bulky_groups_weaken_a_bond():
    hexamethyl, crowded = "CC(C)(C)C(C)(C)C", "CC(C)(C)C(C)(C(C)(C)C)C(C)(C)C"
    plain, strained = predict_bde([hexamethyl, crowded], bond_types="C-C", weakest=1)["bde_pred"]
    assert strained < plain - 10
