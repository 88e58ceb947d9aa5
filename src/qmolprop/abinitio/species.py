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
from qmolprop.abinitio.basis_sets import core_potentials
from qmolprop.abinitio.engines import TightBinding
from qmolprop.abinitio.minima import Minimum, find_minimum, keeps_its_bonds, optimise
from qmolprop.chem.conformers import find_conformers
from qmolprop.errors import CalculationError, InputError, check_choice, require_extra
from qmolprop.storage.cache import CacheEntry
from qmolprop.units import BOHR_ANGSTROM

MAX_HEAVY_ATOMS = {"xtb": 60, "dft": 25, "ccsd(t)": 10}
_STARTS_FROM = {"dft": "xtb", "ccsd(t)": "dft"}
_PROTOCOL = 2  # raise it with any change that alters results, so that cached ones are redone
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
        require_extra("abinitio", "tblite", "ase")
        if self.method == "xtb":
            if self != Level("xtb"):
                raise InputError("xtb takes no functional or basis set.")
            return
        require_extra("abinitio", "pyscf")
        from pyscf import gto

        if not self.functional.strip(" ,"):
            raise InputError("Name a functional.")
        try:  # hydrogen takes an instant, and needs all that any molecule does
            with warnings.catch_warnings(action="ignore"):
                hydrogen = gto.M(atom="H 0 0 0; H 0 0 0.74", basis=self.basis, verbose=0)
                hydrogen.KS(xc=self.functional).set(max_cycle=0, chkfile=None).run()
        except Exception as error:
            raise InputError(
                f"PySCF does not know {self.functional}/{self.basis}, or cannot run it: "
                f"{' '.join(str(error).split())}"
            ) from error


def canonical(smiles: str) -> str:
    """Return the one SMILES under which a species is computed."""
    mol = _molecule(smiles)
    for atom in mol.GetAtoms():
        atom.SetAtomMapNum(0)
    return Chem.MolToSmiles(_molecule(Chem.MolToSmiles(mol)))


@dataclass(frozen=True)
class Species:
    """A computed molecule or radical: its `minimum`, or else an `error`."""

    minimum: Minimum | None = None
    error: str = ""
    may_pass: bool = False  # the error came from the machine, such as a lack of memory

    @property
    def enthalpy(self) -> float:
        """At 298 K, in hartree."""
        return self.minimum.energy + self.minimum.thermal if self.minimum else np.nan


def cached_species(smiles: str, level: Level, folder: Path) -> Species | None:
    """Return the result for a canonical SMILES, if `folder` has it."""
    record = CacheEntry(folder, _PROTOCOL, smiles, str(level)).load()
    record = record or _record_of_version_0_2(smiles, level, folder)
    if record is None:
        return None
    if record["error"]:
        return Species(error=record["error"])
    return Species(Minimum(np.array(record["positions"]), record["energy"], record["thermal"]))


def compute_species(smiles: str, level: Level, folder: Path) -> Species:
    """Return the result for a canonical SMILES. All but a passing failure is kept in `folder`."""
    if found := cached_species(smiles, level, folder):
        return found
    try:
        found = _compute(smiles, level, folder)
    except InputError as error:
        found = Species(error=str(error))
    except (ArithmeticError, MemoryError, RuntimeError, np.linalg.LinAlgError) as error:
        found = Species(error=f"the calculation failed ({error!r})", may_pass=True)
    if not found.may_pass:
        record = {"error": found.error} | (found.minimum._asdict() if found.minimum else {})
        CacheEntry(folder, _PROTOCOL, smiles, str(level)).save(record)
    return found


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


def _record_of_version_0_2(smiles: str, level: Level, folder: Path) -> dict | None:
    """Return a result that release 0.2 cached, unless it is of the kinds that were unsound.

    Those are failures, and results that may have lacked a core potential.
    """
    key = hashlib.sha256(json.dumps([1, smiles, str(level)]).encode()).hexdigest()[:32]
    try:
        record = json.loads((folder / f"{key}.json").read_bytes())
        if record["error"]:
            return None
        if level.method == "xtb":
            return record
        elements = {atom.GetAtomicNum() for atom in _molecule(smiles).GetAtoms()}
        cores = core_potentials(elements, level.basis)
    except OSError, ValueError, KeyError:
        return None
    return record if not cores or level.basis.startswith("def2") else None


def _compute(smiles: str, level: Level, folder: Path) -> Species:
    if level.method == "xtb":
        return Species(_lowest_conformer(smiles))
    cheaper = compute_species(smiles, replace(level, method=_STARTS_FROM[level.method]), folder)
    start = cheaper.minimum
    if cheaper.may_pass or (start is None and level.method == "ccsd(t)"):
        return cheaper
    found = find_conformers(_molecule(smiles), 1 if start else _TRIES)
    if start and level.method == "ccsd(t)":
        energy = engines.coupled_cluster_energy(found.numbers, start.positions)
        return Species(start._replace(energy=energy))
    engine = engines.DensityFunctional(found.numbers, level.functional, level.basis)
    if start is None:  # what xTB breaks may hold together in DFT
        return Species(find_minimum(engine, found.mol, found.positions[0] / BOHR_ANGSTROM))
    hessian = TightBinding(found.numbers).hessian(start.positions)
    return Species(find_minimum(engine, found.mol, start.positions, hessian))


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
