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
    other = PretrainedEncoder(shipped.encoder.width, shipped.encoder.n_layers, 2)
    other.network_ = copy.deepcopy(shipped.encoder.network_)
    BondModel(other, shipped.readout, shipped.correction)
    other = PretrainedEncoder(other.width, other.n_layers, 2)
    other.network_ = other.build()
    readout = copy.copy(shipped.readout)
    readout.encoder_checksum = other.checksum
    with pytest.raises(InputError, match="LevelCorrection was fitted to another encoder"):
        BondModel(other, readout, shipped.correction)
