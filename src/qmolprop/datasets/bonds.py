"""Tables of bond energies: loading, checking and sampling."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from rdkit import Chem

from qmolprop import progress
from qmolprop.chem.molecules import skeleton
from qmolprop.chem.standardise import AS_NUMBERED, standardise
from qmolprop.datasets.curation import Curated
from qmolprop.datasets.downloads import GITHUB, Source, cache_dir
from qmolprop.errors import InputError
from qmolprop.parallel import run_jobs
from qmolprop.storage.cache import cached

BOND_TABLE = Source(
    f"{GITHUB}/NREL/alfabet/f1d9d05d7beb4ba819653f62e47da48a4c4ffd25/alfabet/model_files",
    "20201012_bonds_for_neighbors.csv.gz",
    "782c3d04a50598aeabd3c67733e28f81d9274f2acea285920a87f141cafbb5f2",
)
_HALOGENS = (
    f"{GITHUB}/patonlab/BDE-db2/be02a7396b93a3228efbd1363a00b8a5f1151adc"
    "/Datasets/testing%20and%20improving%20training"
)
COMMERCIAL_HALIDES = Source(
    _HALOGENS,
    "test_set_commercial_set.csv",
    "9f1f4e63019d1f2aff2b0c2b0af79ce66d01cc7f9e2ab6b8577291e3487ccf19",
)
HALOCARBONS = Source(
    _HALOGENS,
    "test_set_cfc.csv",
    "7b36993a6fccf461c00de4f4b50ff8d852e39489fc7196dfd8445210fe717a7f",
)
PFAS = Source(
    f"{GITHUB}/patonlab/BDE-db2/be02a7396b93a3228efbd1363a00b8a5f1151adc/Datasets/external%20test",
    "test_set_pfas.csv",
    "9f6c1c87054a4d1319878ec1ee2e807c8a3afdcecec8aaa73fd55fb3c981e352",
)

# No homolysis in the sources exceeds 182 kcal/mol; their values near 270 are heterolyses.
_ENERGY_RANGE = (0.0, 200.0)
_CHECKED = ["molecule", "bond_index", "bond_type", "fragment1", "fragment2"]
_ROWS_PER_JOB = 20_000
_CURATION_VERSION = 2  # raise it with any change to the rules, so that cached tables are redone


def load_bonds(source: Source = BOND_TABLE) -> Curated:
    """Return a public bond table, curated once and then cached."""
    source.fetch()
    inputs = source.sha256, _CURATION_VERSION
    return cached(cache_dir() / "curated", inputs, lambda: curate_bonds(read_bonds(source)))


def read_bonds(source: Source = BOND_TABLE) -> pd.DataFrame:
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
        molecule = standardise(smiles, AS_NUMBERED)
    except InputError:
        yield from ((label, "invalid SMILES", "", "") for label, *_ in claims)
        return
    mol = molecule.mol
    if Chem.GetFormalCharge(mol) or any(a.GetNumRadicalElectrons() for a in mol.GetAtoms()):
        yield from ((label, "parent is an ion or a radical", "", "") for label, *_ in claims)
        return
    key = skeleton(mol)
    for label, index, bond_type, *fragments in claims:
        try:
            bond = molecule.bonds.at_index(index, bond_type, fragments)
        except InputError as error:
            yield label, str(error), "", ""
        else:
            yield label, "", key, molecule.bonds.reaction(bond)
