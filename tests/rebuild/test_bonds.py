import numpy as np
import pandas as pd

import qmolprop
from qmolprop.datasets import bond_corpus, bonds
from qmolprop.datasets.bonds import curate_bonds
from qmolprop.datasets.computed_levels import read_g4
from qmolprop.rebuild.bonds import rebuild_bond_model
from tests.samples import MOLECULES, bond_rows


def test_rebuilding_on_made_up_tables(tmp_path, monkeypatch):
    def table(molecules, **columns):
        return bond_rows(molecules).assign(bdfe=lambda rows: rows["bde"] - 10, **columns)

    parts = [
        table([*MOLECULES[:50], "C[C@H](N)CO"], set="train"),
        table(MOLECULES[50:70], set="valid"),
        table([*MOLECULES[70:], "C[C@@H](N)CO"], set="test"),
    ]
    sources = {
        bonds.BOND_TABLE: pd.concat(parts, ignore_index=True),
        bonds.COMMERCIAL_HALIDES: table(["CI", "CCBr", "BrCCO", "C" * 18 + "Br", "CCl"]),
        bonds.HALOCARBONS: table(["FC(F)(F)C(F)(F)C(F)(F)Cl", "F" + "C(F)(F)" * 4 + "Cl"]),
    }
    monkeypatch.setattr(
        bond_corpus, "load_bonds", lambda s=bonds.BOND_TABLE: curate_bonds(sources[s])
    )
    bond_rows(["CCCF", "FCCl", MOLECULES[75]]).to_csv(g4 := tmp_path / "g4.csv", index=False)

    corpus = bond_corpus.bond_corpus(read_g4([g4]))
    trained = set(corpus.query("part == 'train'")["smiles"])
    assert not trained & {"C[C@H](N)CO", MOLECULES[75], "C" * 18 + "Br"}

    scores = rebuild_bond_model(tmp_path, [g4], epochs=2).set_index("subset")
    assert scores.loc["bond table, test", "bonds"] == (corpus["part"] == "test").sum()
    assert np.isfinite(scores["bde_mae"]).all()
    assert scores.loc["bond table, valid", "coverage"] > 0.7
    assert set(qmolprop.load(tmp_path / "bde").intervals_) >= {"default", "quantum", "ibm_fez"}
