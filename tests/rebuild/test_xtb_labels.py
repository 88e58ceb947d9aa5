import random

import pandas as pd
import pytest
from rdkit import Chem

from qmolprop.abinitio.relaxed_bonds import RelaxedMolecule
from qmolprop.chem.bonds import MoleculeBonds
from qmolprop.chem.molecules import parse
from qmolprop.datasets.made_molecules import crowded_molecule, halogenated_chain
from qmolprop.rebuild import xtb_labels
from qmolprop.rebuild.xtb_labels import ENERGY, Request


def test_made_molecules_are_whole_and_their_bond_can_break():
    rng = random.Random(0)
    for _ in range(150):
        smiles, index = crowded_molecule(rng)
        assert index in MoleculeBonds(parse(smiles)).by_index
        for mol in map(parse, (smiles, halogenated_chain(rng))):
            assert len(Chem.GetMolFrags(mol)) == 1
            assert not any(atom.GetNumRadicalElectrons() for atom in mol.GetAtoms())


def test_crowding_weakens_a_bond():
    ethane, crowded = (
        RelaxedMolecule(parse(smiles)).bond_energy_kcal_mol(index)
        for smiles, index in (("CC", 0), ("CC(C)(C)C(C)(C)C", 3))
    )
    assert 10 < ethane - crowded < 40


def test_labelling_resumes_and_keeps_its_failures(tmp_path, monkeypatch):
    def requests(seed, done):
        every = {"COOC": [3], "CF": [0], "CO": [0, 1], "CN": [0]}
        return (Request(smiles, "small", every[smiles]) for smiles in every if smiles not in done)

    monkeypatch.setattr(xtb_labels, "_draw_requests", requests)
    monkeypatch.setattr(xtb_labels, "_MOLECULES_PER_SAVE", 1)
    xtb_labels.label_bonds(path := tmp_path / "labels.csv", 1)
    first = pd.read_csv(path)
    assert xtb_labels.label_bonds(path, 3)["bonds"].item() == 3
    table = pd.read_csv(path)
    assert table["molecule"].tolist() == ["COOC", "CF", "CO", "CO"]
    assert table[ENERGY][1] == pytest.approx(first[ENERGY][1])
    assert table["error"].notna().tolist() == [True, False, False, False]
