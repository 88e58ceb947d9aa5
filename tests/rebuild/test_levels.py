import numpy as np
import pytest

import qmolprop
from qmolprop import InputError, predict_bde
from qmolprop.chem.molecules import parse, skeleton
from qmolprop.datasets.bonds import curate_bonds
from qmolprop.features.graph_rows import graph_rows
from qmolprop.rebuild import bond_levels, experiment, g4, thermal_terms
from tests.samples import MOLECULES

TESTED = "CCCCCBr"


@pytest.fixture
def table(monkeypatch):
    """Made-up G4 values, in which C-H bonds lie 4 above DFT. A test molecule has a new element."""
    for module in (g4, experiment):
        monkeypatch.setattr(module, "tested_skeletons", lambda: {skeleton(parse(TESTED))})
    bonds = predict_bde([*(smiles for smiles in MOLECULES if "Br" not in smiles), TESTED])
    return bonds.assign(bde=bonds["bde_pred"] + 4 * (bonds["bond_type"] == "C-H"))


def test_the_g4_correction_can_be_rebuilt_without_test_molecules(table, tmp_path):
    table.to_csv(tmp_path / "g4.csv", index=False)
    scores = g4.rebuild_g4_model(tmp_path, [tmp_path / "g4.csv"], epochs=15).set_index("subset")
    assert scores.loc["C-H", "dft_mae"] == pytest.approx(4, abs=0.01)
    assert scores.loc["all", "g4_mae"] < 0.5
    bromide = graph_rows(curate_bonds(table[table["molecule"] == TESTED]).table)
    assert "like this Br" in qmolprop.load(tmp_path / "bde-g4").domain_.molecule_flags(bromide)[0]


def test_the_experiment_level_joins_two_tables_and_learns_a_shift(table, tmp_path, monkeypatch):
    molecules = table["molecule"].unique()
    table[table["molecule"].isin(molecules[:50])].to_csv(tmp_path / "g4.csv", index=False)
    bse49 = table[table["molecule"].isin(molecules[40:])][["molecule", "bond_index", "bond_type"]]
    bse49.assign(electronic_energy=table["bde"] + 7).to_csv(tmp_path / "bse49.csv", index=False)
    noise = np.random.default_rng(0).normal(0, 1, len(table))
    measured = curate_bonds(table.assign(bde=table["bde"] - 3 + noise))
    measured.table = measured.table.query("bond_type in ['C-H', 'C-C']")
    monkeypatch.setattr(experiment, "load_measured_bonds", lambda: measured)
    monkeypatch.setattr(bond_levels, "thermal_terms", lambda *_: -5.0)

    files = [tmp_path / "bse49.csv", tmp_path / "g4.csv"]
    with pytest.raises(InputError, match="one table of BSE49"):
        experiment.rebuild_experiment_level(tmp_path, files[1:])
    scores = experiment.rebuild_experiment_level(tmp_path, files, epochs=15).set_index("subset")
    assert scores.loc["BSE49", "dft_mae"] < 4  # shifted onto G4, where it was 2 higher
    assert scores.loc["all", "mae"] < 1.1
    assert 0.82 < scores.loc["all", "coverage"] < 0.97
    assert qmolprop.load(tmp_path / "bde-experiment").measured_types_ == ["C-C", "C-H"]


def test_thermal_terms_are_those_of_the_lost_vibrations(monkeypatch):
    monkeypatch.setattr(thermal_terms, "_COMPUTED_PER_TYPE", 3)
    bonds = predict_bde(["CC", "CCl", "C", "ClCCl", "CCCl"], bond_types="C-H,C-Cl")
    terms = thermal_terms.thermal_terms(curate_bonds(bonds.assign(bde=90.0)).table, None)
    # A C-H bond takes a stretch and two bends with it, and a heavy chlorine much less.
    assert ((terms > -9) & (terms < -5.5))[bonds["bond_type"] == "C-H"].all()
    assert ((terms > -5) & (terms < -1))[bonds["bond_type"] == "C-Cl"].all()
    assert np.isnan(thermal_terms.thermal_term("FS(F)(F)(F)(F)F", 0))  # no force field has SF5
