import hashlib
import json

import numpy as np
import pandas as pd
import pytest
from pyscf.hessian import thermo
from rdkit import Chem

from qmolprop import InputError, compute_bde, errors
from qmolprop.abinitio import engines, minima, species
from qmolprop.abinitio.basis_sets import core_potentials
from qmolprop.abinitio.engines import TightBinding, pyscf_molecule
from qmolprop.chem.conformers import find_conformers
from qmolprop.errors import CalculationError
from qmolprop.units import BOHR_ANGSTROM, HARTREE_KCAL_MOL

SMALL = {"functional": "lda", "basis": "sto-3g"}


def start(smiles):
    found = find_conformers(Chem.MolFromSmiles(smiles), 1)
    return found, found.positions[0] / BOHR_ANGSTROM


@pytest.mark.parametrize("smiles", ["CO", "C#N", "[CH3]"])
def test_thermal_enthalpy_against_pyscf(smiles):
    found, positions = start(smiles)
    engine, n = TightBinding(found.numbers), len(positions)
    minimum = minima.find_minimum(engine, found.mol, positions)
    field = pyscf_molecule(found.numbers, minimum.positions, "sto-3g").HF()
    blocks = engine.hessian(minimum.positions).reshape(n, 3, n, 3).transpose(0, 2, 1, 3)
    frequencies = thermo.harmonic_analysis(field.mol, blocks)["freq_au"]
    assert minimum.thermal == pytest.approx(thermo.thermo(field, frequencies)["H_tot"][0], abs=2e-5)


def test_a_saddle_point_is_left_or_reported(monkeypatch):
    found, _ = start("N")
    flat = 1.9 * np.array(
        [[0, 0, 0], *([np.cos(a), np.sin(a), 0] for a in np.radians([0, 120, 240]))]
    )
    positions = minima.find_minimum(TightBinding(found.numbers), found.mol, flat).positions
    assert abs(np.linalg.det(positions[1:] - positions[0])) > 1
    monkeypatch.setattr(minima, "_ATTEMPTS", 1)
    with pytest.raises(CalculationError, match="imaginary mode"):
        minima.find_minimum(TightBinding(found.numbers), found.mol, flat)


def test_a_bad_scf_and_spin_contamination_are_reported():
    stretched = np.array([[0, 0, 0], [0, 0, 4.5], [0, 0, 9.0]])
    with pytest.raises(CalculationError, match="spin contamination"):
        engines.converge(pyscf_molecule(np.array([1, 1, 1]), stretched, "sto-3g").HF(), None, 0.9)
    found, positions = start("CO")
    with pytest.raises(CalculationError, match="did not converge"):
        engines.converge(pyscf_molecule(found.numbers, positions, "sto-3g").HF(max_cycle=1))


def test_a_failure_stays_with_its_bond(tmp_path):
    found = compute_bde(["COOC", "C1C", "C" * 70], method="xtb", cache=tmp_path)
    by_type = found[:3].set_index("bond_type")
    assert "[CH2]OOC: it rearranged" in by_type["error"]["C-H"]
    assert by_type["bde"]["O-O"] < by_type["bde"]["C-O"]
    assert found["bde"].isna().equals(found["error"] != "")
    assert found["bde"].notna().sum() == 2
    assert "up to 60 heavy atoms" in found["error"].iloc[-1]


def test_each_species_is_computed_once(tmp_path):
    counts = []
    options = {"method": "xtb", "cache": tmp_path, "announce": lambda n, _: counts.append(n)}
    first = compute_bde(["CO", "OC"], **options)
    chosen = compute_bde(
        pd.DataFrame({"smiles": ["[CH3:1]O", "C"], "bond_index": [2, 0]}), **options
    )
    assert counts == [6, 1]
    assert chosen["bde"][0] == first["bde"].iloc[1]
    h = {
        name: species.cached_species(name, species.Level("xtb"), tmp_path).enthalpy
        for name in ("[CH3]", "[OH]", "CO")
    }
    assert first["bde"].iloc[0] == pytest.approx(627.5095 * (h["[CH3]"] + h["[OH]"] - h["CO"]))


def test_dft_and_coupled_cluster_on_hydrogen(tmp_path):
    def bde(method):
        level = species.Level(method, **SMALL)
        atom, molecule = (species.compute_species(s, level, tmp_path) for s in ("[H]", "[H][H]"))
        return (2 * atom.enthalpy - molecule.enthalpy) * HARTREE_KCAL_MOL

    assert 110 < bde("dft") < 160  # a minimal basis overbinds
    assert bde("ccsd(t)") == pytest.approx(104.2, abs=1.5)  # measured


def test_the_command(cli, tmp_path, monkeypatch):
    status, output, note = cli("compute", "NCCO", "--estimate", "--cache", tmp_path, "-j", 1)
    assert (status, output, list(tmp_path.iterdir())) == (0, "", [])
    assert "12 species" in note
    status, output, _ = cli("compute", "O", "--method", "xtb", "-j", 1)
    assert output.startswith("molecule,bond_index,bond_type,fragment1,fragment2,bde,")
    assert "does not know" in cli("compute", "O", "--functional", "nonsense")[2]
    monkeypatch.setattr(errors, "find_spec", lambda name: None)
    with pytest.raises(InputError, match="abinitio"):
        compute_bde("O")


def test_heavy_elements_get_their_core_potential_or_a_refusal():
    positions = np.array([[0, 0, 0], [0, 0, 3.0]])
    for basis, electrons in (("ma-def2-svp", 26), ("def2-tzvp", 26), ("sto-3g", 54)):
        assert pyscf_molecule(np.array([53, 1]), positions, basis).nelectron == electrons
    assert core_potentials([17, 6], "lanl2dz") == {"Cl": "lanl2dz"}
    with pytest.raises(CalculationError, match="does not cover I"):
        core_potentials([53], "6-31g*")


def test_a_failure_of_the_machine_is_not_kept(tmp_path, monkeypatch):
    def no_memory(*_):
        raise MemoryError

    level = species.Level("ccsd(t)", **SMALL)
    with monkeypatch.context() as patch:
        patch.setattr(engines.DensityFunctional, "evaluate", no_memory)
        assert "MemoryError" in species.compute_species("[H]", level, tmp_path).error
    assert species.compute_species("[H]", level, tmp_path).enthalpy == pytest.approx(-0.5, abs=0.01)


@pytest.mark.parametrize(
    ("basis", "error", "is_kept"),
    [("def2-svp", "", True), ("ma-def2-svp", "", False), ("def2-svp", "MemoryError", False)],
)
def test_sound_results_of_release_0_2_are_still_found(basis, error, is_kept, tmp_path):
    level = species.Level("dft", "b3lyp", basis)
    key = hashlib.sha256(json.dumps([1, "[I]", f"b3lyp/{basis}"]).encode()).hexdigest()[:32]
    record = {"error": error, "energy": -297.0, "thermal": 0.5, "positions": [[0, 0, 0]]}
    (tmp_path / f"{key}.json").write_text(json.dumps(record))
    found = species.cached_species("[I]", level, tmp_path)
    assert (found and found.enthalpy) == (-296.5 if is_kept else None)
