"""From electronic bond energies to enthalpies at 298 K, by xTB frequencies."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from rdkit import Chem, rdBase
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import HuberRegressor

from qmolprop import progress
from qmolprop.abinitio.engines import TightBinding
from qmolprop.abinitio.minima import find_minimum
from qmolprop.chem.bonds import MoleculeBonds
from qmolprop.chem.conformers import find_conformers
from qmolprop.chem.molecules import parse
from qmolprop.errors import InputError, require_extra
from qmolprop.parallel import run_jobs
from qmolprop.storage.cache import cached
from qmolprop.units import BOHR_ANGSTROM, HARTREE_KCAL_MOL

_COMPUTED_PER_TYPE = 10
_MAX_ATOMS = 16  # with hydrogens; a Hessian's cost grows as the fourth power


def thermal_terms(table: pd.DataFrame, checkpoints: Path | None, seed: int = 0) -> NDArray:
    """Return each bond's enthalpy less its electronic energy, in kcal/mol.

    The term is local, so frequencies are computed for a few bonds of each type. The others follow
    from a robust fit to the type and to the hydrogens and double bonds at the two ends.
    """
    require_extra("abinitio", "tblite", "ase")
    table = table.reset_index(drop=True)
    bonds = list(zip(table["smiles"], table["bond_index"].tolist(), strict=True))
    sizes = table["smiles"].map(lambda smiles: parse(smiles).GetNumAtoms(onlyExplicit=False))
    shuffled = table.assign(excess=sizes.clip(lower=_MAX_ATOMS)).sample(frac=1, random_state=seed)
    by_size = shuffled.sort_values("excess", kind="stable")
    chosen = by_size.groupby("bond_type").head(_COMPUTED_PER_TYPE).index.to_numpy()
    jobs = [
        partial(
            cached, checkpoints, ("thermal term", bonds[row]), partial(thermal_term, *bonds[row])
        )
        for row in chosen
    ]
    computed = np.array(list(progress.track(run_jobs(jobs), "Frequencies", len(jobs))))
    features = DictVectorizer(sparse=False).fit_transform([_describe(*bond) for bond in bonds])
    is_known = ~np.isnan(computed)
    fit = HuberRegressor(alpha=0.3, max_iter=1000).fit(
        features[chosen[is_known]], computed[is_known]
    )
    return fit.predict(features)


def thermal_term(smiles: str, bond_index: int) -> float:
    """Return the change of zero-point and thermal enthalpy in kcal/mol, or NaN if xTB fails."""
    bonds = MoleculeBonds(parse(smiles))
    try:
        products = sum(map(_thermal_enthalpy, bonds.radicals(bonds.by_index[bond_index])))
        return (products - _thermal_enthalpy(smiles)) * HARTREE_KCAL_MOL
    except InputError:
        return float("nan")


def _thermal_enthalpy(smiles: str) -> float:
    with rdBase.BlockLogs():  # RDKit warns of a lone hydrogen atom
        found = find_conformers(Chem.MolFromSmiles(smiles), 1)
    start = found.positions[0] / BOHR_ANGSTROM
    return find_minimum(TightBinding(found.numbers), found.mol, start).thermal


def _describe(smiles: str, bond_index: int) -> dict[str, int]:
    bond = Chem.AddHs(parse(smiles)).GetBondWithIdx(bond_index)
    ends = bond.GetBeginAtom(), bond.GetEndAtom()
    symbols = sorted(atom.GetSymbol() for atom in ends)
    hydrogens = [atom.GetTotalNumHs(includeNeighbors=True) for atom in ends]
    to_hydrogen = "H" in symbols
    return {
        "-".join(symbols): 1,
        **{symbol: symbols.count(symbol) for symbol in symbols},
        f"hydrogens, {to_hydrogen=}": sum(hydrogens),
        "double bonds": sum(atom.GetTotalValence() - atom.GetTotalDegree() for atom in ends),
    }
