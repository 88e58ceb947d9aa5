"""Tables of bond energies: loading, checking and sampling."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from joblib import Memory
from rdkit import Chem

from qmolprop import progress
from qmolprop.chem.bonds import Bond, breakable_bonds, first_equivalents, radicals, same_radicals
from qmolprop.chem.molecules import parse, skeleton
from qmolprop.datasets import downloads
from qmolprop.datasets.curation import Curated
from qmolprop.errors import InputError
from qmolprop.parallel import run_jobs

# No homolysis in the sources exceeds 182 kcal/mol; their values near 270 are heterolyses.
_ENERGY_RANGE = (0.0, 200.0)
_CHECKED = ["molecule", "bond_index", "bond_type", "fragment1", "fragment2"]
_ROWS_PER_JOB = 20_000
_CURATION_VERSION = 1  # raise it with any change to the rules, so that cached tables are redone


def load_bonds(source: downloads.Source = downloads.BOND_TABLE) -> Curated:
    """Return a public bond table, curated once and then cached."""
    source.fetch()
    cache = Memory(downloads.cache_dir() / "curated", verbose=0)
    return cache.cache(_curate_source)(source, _CURATION_VERSION, pd.__version__)


def read_bonds(source: downloads.Source = downloads.BOND_TABLE) -> pd.DataFrame:
    """Return a public bond table as published."""
    return pd.read_csv(source.fetch()).drop(columns=["rid", "bdscfe"], errors="ignore")


def curate_bonds(table: pd.DataFrame) -> Curated:
    """Keep one row for each distinct bond of a neutral, closed-shell molecule.

    `table` has `molecule`, `bond_index`, `bond_type`, `fragment1`, `fragment2` and `bde`; the index
    must lead to that type and those fragments. The result calls the molecule `smiles` and adds
    `skeleton`, which stereoisomers share.
    """
    starts = range(0, len(table), _ROWS_PER_JOB)
    jobs = (partial(_check_rows, table[_CHECKED][at : at + _ROWS_PER_JOB]) for at in starts)
    results = run_jobs(jobs, -1 if len(starts) > 2 else 1)
    checks = pd.concat(progress.track(results, "Checking bonds", len(starts)))
    curated = Curated(table.join(checks).rename(columns={"molecule": "smiles"}))
    curated.drop_problems()
    curated.drop(~curated.table["bde"].between(*_ENERGY_RANGE), "energy outside 0 to 200 kcal/mol")
    curated.drop(curated.table.duplicated("reaction"), "duplicate or equivalent bond")
    curated.table = curated.table.drop(columns=["reaction", "fragment1", "fragment2"])
    return curated


def sample_by_class(table: pd.DataFrame, n: int, *, seed: int, floor: int = 5) -> pd.DataFrame:
    """Draw about `n` bonds in the table's proportions, with at least `floor` of each bond type."""
    shuffled = table.sample(frac=1, random_state=seed)
    types = shuffled.groupby("bond_type")["bond_type"]
    quota = np.maximum(floor, (types.transform("size") * n / len(table)).round())
    return shuffled[types.cumcount() < quota].sort_index().reset_index(drop=True)


def _curate_source(source: downloads.Source, *_versions: object) -> Curated:
    return curate_bonds(read_bonds(source))


def _check_rows(rows: pd.DataFrame) -> pd.DataFrame:
    by_molecule: dict[str, list[tuple]] = {}
    for label, smiles, *claim in rows.itertuples():
        by_molecule.setdefault(smiles, []).append((label, *claim))
    checks = [check for item in by_molecule.items() for check in _check_molecule(*item)]
    columns = ["label", "problem", "skeleton", "reaction"]
    return pd.DataFrame(checks, columns=columns).set_index("label")


def _check_molecule(smiles: str, claims: list[tuple]) -> Iterator[tuple]:
    """Yield each row's label, problem, skeleton, and a key that equal reactions share."""
    try:
        mol = parse(smiles)
    except InputError:
        yield from ((label, "invalid SMILES", "", "") for label, *_ in claims)
        return
    if Chem.GetFormalCharge(mol) or any(a.GetNumRadicalElectrons() for a in mol.GetAtoms()):
        yield from ((label, "parent is an ion or a radical", "", "") for label, *_ in claims)
        return
    key, parent = skeleton(mol), Chem.MolToSmiles(mol)
    bonds = breakable_bonds(mol)
    first = dict(zip((b.bond_index for b in bonds), first_equivalents(mol, bonds), strict=True))
    products: dict[Bond, tuple[str, str]] = {}
    for label, index, bond_type, *claimed in claims:
        bond = first.get(index)
        if bond is None:
            yield label, "bond index is no acyclic single bond", "", ""
        elif bond.bond_type != bond_type:
            yield label, "bond index does not match the bond type", "", ""
        else:
            if bond not in products:
                products[bond] = radicals(mol, bond)
            found = products[bond]
            problem = (
                "" if same_radicals(found, claimed) else "bond index does not match the fragments"
            )
            yield label, problem, key, f"{parent}>>{'.'.join(found)}"
