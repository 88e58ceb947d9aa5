from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

import qmolprop
from qmolprop.chem.molecules import parse, skeleton
from qmolprop.datasets import bond_corpus, bonds
from qmolprop.datasets.bonds import curate_bonds
from qmolprop.datasets.xtb_bonds import XTB_ENERGY
from qmolprop.features.graph_rows import graph_rows
from qmolprop.nn.batches import collate
from qmolprop.nn.encoders.gated import BondEncoder, OffsetHead
from qmolprop.nn.network import Network
from qmolprop.rebuild import bond_levels, bond_transfer
from qmolprop.rebuild.bond_training import NetworkPlan, TrainingPlan, WithXtb, XtbOffset, _tied
from qmolprop.rebuild.bonds import _is_rare, rebuild_bond_model
from tests.samples import MOLECULES, bond_rows

PERFLUOROALKANES = ["F" + "C(F)(F)" * n + "F" for n in range(2, 9)]
SILANES = ["C" * n + "[SiH3]" for n in range(1, 16)]
CROWDED = ["CC(C)(C)C(C(C)(C)C)(C(C)(C)C)C(C)(C)" + "C" * n for n in range(1, 16)]
REAL = ["CCCCCCCCCCCCO", "C[Sn](C)(C)C", "[Na+].[Cl-]"]


@pytest.fixture
def g4(tmp_path, monkeypatch):
    """Put made-up tables in place of the public ones and of the xTB labels."""

    def table(molecules, **columns):
        return bond_rows(molecules).assign(bdfe=lambda rows: rows["bde"] - 10, **columns)

    parts = [
        table([*MOLECULES[:50], "C[C@H](N)CO", "O"], set="train"),
        table(MOLECULES[50:70], set="valid"),
        table([*MOLECULES[70:], "C[C@@H](N)CO"], set="test"),
    ]
    sources = {
        bonds.BOND_TABLE: pd.concat(parts, ignore_index=True),
        bonds.COMMERCIAL_HALIDES: table(["CI", "CCBr", "BrCCO", "C" * 18 + "Br", "CCl"]),
        bonds.HALOCARBONS: table(["FC(F)(F)C(F)(F)C(F)(F)Cl", "F" + "C(F)(F)" * 4 + "Cl"]),
        bonds.PFAS: table(PERFLUOROALKANES),
    }
    monkeypatch.setattr(
        bond_corpus, "load_bonds", lambda s=bonds.BOND_TABLE: curate_bonds(sources[s])
    )
    borane = ["C" * n + "B" for n in range(1, 9)]
    xtb = curate_bonds(bond_rows([*CROWDED, *borane, MOLECULES[76], *PERFLUOROALKANES])).table
    xtb = xtb.assign(**{XTB_ENERGY: xtb["bde"] + 24, "family": "crowded"}).drop(columns="bde")
    monkeypatch.setattr(bond_levels, "load_xtb_bonds", xtb.copy)
    monkeypatch.setattr(bond_transfer, "real_molecules", lambda: [*MOLECULES[70:], *REAL])
    bond_rows([*SILANES, MOLECULES[75], *PERFLUOROALKANES]).to_csv(tmp_path / "g4.csv", index=False)
    return tmp_path / "g4.csv"


@pytest.mark.parametrize("with_g4", [True, False])
def test_no_test_molecule_trains_at_any_level(g4, with_g4):
    corpus = bond_levels.all_levels([g4] if with_g4 else [], g4.parent, seed=0)
    trained = set(corpus.query("part == 'train'")["smiles"])
    pfas_tests = set(corpus.query("source == 'PFAS' and part == 'test'")["smiles"])
    assert 0 < len(pfas_tests) < len(PERFLUOROALKANES)
    assert not trained & {"C[C@H](N)CO", *MOLECULES[75:77], "C" * 18 + "Br", *pfas_tests}
    assert bool(trained & set(SILANES)) == with_g4


def test_teachers_label_only_new_molecules(g4):
    corpus = bond_levels.all_levels([g4], g4.parent, seed=0)
    table = bond_transfer.transfer_bonds(corpus, 200, seed=0)
    molecules = [parse(smiles) for smiles in table["smiles"].unique()]
    assert not set(map(skeleton, molecules)) & set(corpus["skeleton"])
    assert sum(mol.GetNumHeavyAtoms() <= 10 for mol in molecules) > 10
    assert set(REAL) & set(table["smiles"]) == {REAL[0]}


def test_rebuilding_on_made_up_tables(g4, tmp_path):
    network = NetworkPlan(
        width=64, n_layers=2, dropout=0.1, epochs=2, batch_size=64, learning_rate=4e-3
    )
    plan = TrainingPlan(teachers=(network, replace(network, width=32)), student=network, n_small=60)
    scores = rebuild_bond_model(tmp_path, [g4], plan=plan).set_index("subset")
    assert {"bond table, test", "PFAS, test", "rare", "crowded"} <= set(scores.index)
    assert np.isfinite(scores["bde_mae"]).all()
    assert scores.loc["bond table, valid", "coverage"] > 0.7
    readout = qmolprop.load(tmp_path / "bde")
    assert set(readout.intervals_) >= {"default", "quantum", "ibm_fez"}
    assert "C-Si" in set(readout.domain_.bond_types) - set(readout.dft_domain_.bond_types)
    assert "B-C" not in readout.domain_.bond_types  # xTB alone has it
    water = graph_rows(pd.DataFrame({"smiles": ["O"], "bond_index": [0]}))
    assert readout.domain_.bond_flags(water)[0] == readout.domain_.molecule_flags(water)[0] == ""


def test_only_a_rare_bonds_composite_value_stands_in_for_dft(g4):
    corpus = bond_levels.all_levels([g4], g4.parent, seed=0)
    tied = _tied(corpus, _is_rare(corpus, graph_rows(corpus)))
    filled = tied[corpus["bde"].isna() & tied["bde"].notna()]
    assert "C-Si" in set(filled["bond_type"])
    assert filled["bde"].equals(filled[bond_levels.COMPOSITE].rename("bde"))
    assert len(filled) < corpus[bond_levels.COMPOSITE].count() / 2


def test_each_xtb_output_teaches_one_part():
    encoder = BondEncoder(16, 1, 0.0, 0)
    model = WithXtb(Network(encoder, OffsetHead(encoder.width, 3)))
    batch = collate(graph_rows(curate_bonds(bond_rows(["CCO"])).table))
    for output, taught, spared in (
        (3, model.offset, model.network),
        (4, model.network, model.offset),
    ):
        model.zero_grad()
        model(batch)[:, output].sum().backward()
        assert all(p.grad is None or not p.grad.any() for p in spared.parameters())
        assert any(p.grad is not None and p.grad.any() for p in taught.parameters())


def test_the_xtb_offset_cannot_see_a_distant_bulky_group():
    phenols = ["Oc1c(C)cccc1C", "Oc1c(C(C)(C)C)cccc1C(C)(C)C"]
    rows = graph_rows(pd.DataFrame({"smiles": phenols, "bond_index": 0}))
    small, bulky = XtbOffset()(collate(rows))
    torch.testing.assert_close(small, bulky)
