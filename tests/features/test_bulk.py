import numpy as np
import pytest
from rdkit import Chem
from rdkit.Chem import Descriptors

from qmolprop.chem.molecules import parse
from qmolprop.features.bulk import bulk_descriptors
from qmolprop.features.graphs import build_graphs
from tests.samples import MOLECULES


def test_mass_and_symmetry_are_rdkits():
    mols = [parse(smiles) for smiles in ("c1ccccc1", "O", *MOLECULES)]
    volume, mass_per_volume, size, symmetry = np.exp(bulk_descriptors(build_graphs(mols))).T
    assert 130 * volume[0] == pytest.approx(71.64)  # McGowan's for benzene
    masses = [Descriptors.MolWt(mol) for mol in mols]
    np.testing.assert_allclose(130 * volume * mass_per_volume, masses, rtol=1e-5)
    ranks = (Chem.CanonicalRankAtoms(mol, False, includeChirality=False) for mol in mols)
    np.testing.assert_allclose(12 * size / symmetry, [len(set(r)) for r in ranks], rtol=1e-5)
