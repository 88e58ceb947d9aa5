import random

import pandas as pd
import pytest
from rdkit import Chem

from qmolprop.abinitio.relaxed_bonds import RelaxedMolecule
from qmolprop.chem.bonds import MoleculeBonds
from qmolprop.chem.molecules import parse
from qmolprop.datasets.made_molecules import crowded_molecule, halogenated_chain
from qmolprop.datasets.xtb_bonds import XTB_ENERGY
from qmolprop.rebuild import xtb_labels
from qmolprop.rebuild.xtb_labels import Request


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
    class Draw:
        is_affordable = None

        def __init__(self, seed, done):
            self.done = done

        def requests(self, turns):
            every = {"COOC": [3], "CF": [0], "CO": [0, 1], "CN": [0]}
            return (Request(s, "small", every[s]) for s in every if s not in self.done)

    monkeypatch.setattr(xtb_labels, "_Draw", Draw)
    monkeypatch.setattr(xtb_labels, "_MOLECULES_PER_SAVE", 1)
    xtb_labels.label_bonds(path := tmp_path / "labels.csv", 1)
    first = pd.read_csv(path)
    assert xtb_labels.label_bonds(path, 3)["bonds"].item() == 3
    table = pd.read_csv(path)
    assert table["molecule"].tolist() == ["COOC", "CF", "CO", "CO"]
    assert table[XTB_ENERGY][1] == pytest.approx(first[XTB_ENERGY][1])
    assert table["error"].notna().tolist() == [True, False, False, False]


def test_later_rounds_take_what_is_new_from_each_family():
    labelled = pd.DataFrame({"molecule": ["CCCCCC", "CCCCCO"], "bond_index": [0, 0]})
    candidates = [
        Request("CCCCCCC", "alkanes", [0]),
        Request("CC(C)(C)C(C)(C)C(C)(C)C", "alkanes", [3]),
        Request("COOC(C)=O", "with oxygen", [1]),
        Request("C[Ge](C)(C)C", "alkanes", [0]),
        Request("CC[Ge](C)(C)C", "alkanes", [0]),
        Request("CCCCCCO", "with oxygen", [0]),
    ]
    assert xtb_labels._most_useful(candidates, labelled) == candidates[1:4]
