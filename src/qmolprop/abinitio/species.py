"""The enthalpy of one molecule or radical at one level: computed once, then read from disk."""

import hashlib
import json
import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from rdkit import Chem, rdBase

from qmolprop.abinitio import engines
from qmolprop.abinitio.engines import BOHR_ANGSTROM, CalculationError, TightBinding
from qmolprop.abinitio.minima import Minimum, find_minimum, keeps_its_bonds, optimise
from qmolprop.chem.conformers import find_conformers
from qmolprop.errors import InputError, check_choice, require_extra
from qmolprop.files import replacing

MAX_HEAVY_ATOMS = {"xtb": 60, "dft": 25, "ccsd(t)": 10}
_PROTOCOL = 1  # raise it with any change that alters results, so that cached ones are redone
_TRIES, _REFINED = 100, 8  # conformers embedded, and those of them optimised with xTB


@dataclass(frozen=True)
class Level:
    """`xtb`, `dft`, or `ccsd(t)`: an energy at the DFT minimum, with DFT's thermal correction."""

    method: str = "dft"
    functional: str = "m06-2x"
    basis: str = "def2-tzvp"

    def __str__(self) -> str:
        dft = f"{self.functional}/{self.basis}"
        return {"xtb": "gfn2-xtb", "dft": dft, "ccsd(t)": f"ccsd(t)/cbs//{dft}"}[self.method]

    def check(self) -> None:
        """Raise `InputError` unless the level exists and its libraries are installed."""
        check_choice("method", self.method, MAX_HEAVY_ATOMS)
        require_extra("abinitio", "tblite", "ase", *["pyscf"] * (self.method != "xtb"))
        if self.method == "xtb":
            return
        from pyscf import dft, gto

        try:
            with warnings.catch_warnings(action="ignore"):
                dft.libxc.parse_xc(self.functional)
                gto.basis.load(self.basis, "H")
        except (KeyError, ValueError, RuntimeError) as error:
            raise InputError(f"PySCF does not know {self.functional}/{self.basis}.") from error


def canonical(smiles: str) -> str:
    """Return the one SMILES under which a species is computed."""
    mol = _molecule(smiles)
    for atom in mol.GetAtoms():
        atom.SetAtomMapNum(0)
    return Chem.MolToSmiles(_molecule(Chem.MolToSmiles(mol)))


def cache_path(smiles: str, level: Level, folder: Path) -> Path:
    """Return where the result for a canonical SMILES is kept."""
    key = json.dumps([_PROTOCOL, smiles, str(level)])
    return folder / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.json"


def species_record(smiles: str, level: Level, folder: Path) -> dict:
    """Return `energy`, `thermal` (hartree) and `positions` (bohr), or else an `error`."""
    path = cache_path(smiles, level, folder)
    with suppress(OSError, ValueError):
        return json.loads(path.read_bytes())
    record: dict = {"smiles": smiles, "level": str(level), "error": ""}
    try:
        minimum = _compute(smiles, level, folder)
        record |= minimum._asdict() | {"positions": minimum.positions.tolist()}
    except InputError as error:
        record["error"] = str(error)
    except (ArithmeticError, MemoryError, RuntimeError, np.linalg.LinAlgError) as error:
        return record | {"error": f"the calculation failed ({error!r})"}  # worth trying again
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(record), encoding="utf-8")
    return record


def estimated_seconds(smiles: str, level: Level) -> float:
    """Return the rough time on one core, by laws that were fitted to small molecules."""
    mol = Chem.AddHs(_molecule(smiles))
    atoms, heavy = mol.GetNumAtoms(), mol.GetNumHeavyAtoms()
    seconds = 0.1 + 0.002 * atoms**2.7
    if level.method != "xtb":
        from pyscf import gto

        positions = np.arange(3.0 * atoms).reshape(-1, 3)
        numbers = np.array([atom.GetAtomicNum() for atom in mol.GetAtoms()])
        with suppress(CalculationError):
            built: gto.Mole = engines.pyscf_molecule(numbers, positions, level.basis)
            seconds += 0.004 * atoms * built.nao**2 * (1 + built.spin)
    if level.method == "ccsd(t)":
        seconds += 2 * heavy**3 + 0.002 * (heavy + atoms / 3) ** 7
    return seconds


def _molecule(smiles: str) -> Chem.Mol:
    with rdBase.BlockLogs():  # RDKit warns of every lone hydrogen atom
        return Chem.MolFromSmiles(smiles)


def _compute(smiles: str, level: Level, folder: Path) -> Minimum:
    if level.method == "xtb":
        return _lowest_conformer(smiles)
    cheaper = replace(level, method="xtb" if level.method == "dft" else "dft")
    start = species_record(smiles, cheaper, folder)
    found = find_conformers(_molecule(smiles), 1 if not start["error"] else _TRIES)
    if level.method == "ccsd(t)":
        if start["error"]:
            raise CalculationError(start["error"])
        positions = np.array(start["positions"])
        energy = engines.coupled_cluster_energy(found.numbers, positions)
        return Minimum(positions, energy, start["thermal"])
    engine = engines.DensityFunctional(found.numbers, level.functional, level.basis)
    if start["error"]:  # what xTB breaks may hold together in DFT
        return find_minimum(engine, found.mol, found.positions[0] / BOHR_ANGSTROM)
    positions = np.array(start["positions"])
    return find_minimum(
        engine, found.mol, positions, TightBinding(found.numbers).hessian(positions)
    )


def _lowest_conformer(smiles: str) -> Minimum:
    found = find_conformers(_molecule(smiles), _TRIES)
    starts, relaxed = found.positions[:_REFINED] / BOHR_ANGSTROM, []
    for start in starts:
        with suppress(CalculationError):
            energy, positions = optimise(TightBinding(found.numbers), start)
            if keeps_its_bonds(found.mol, positions):
                relaxed.append((energy, positions))
    # If none held together, going on from the first gives the reason.
    _, best = min(relaxed, key=lambda pair: pair[0], default=(0, starts[0]))
    return find_minimum(TightBinding(found.numbers), found.mol, best)
