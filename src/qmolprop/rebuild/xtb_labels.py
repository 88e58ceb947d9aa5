"""`qmolprop rebuild --model xtb-labels`: GFN2-xTB energies of bonds that the DFT table lacks."""

import random
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from rdkit import Chem

from qmolprop import progress
from qmolprop.abinitio.relaxed_bonds import RelaxedMolecule
from qmolprop.chem.bonds import Bond, MoleculeBonds, breakable_bonds
from qmolprop.chem.molecules import parse, skeleton
from qmolprop.datasets.bond_corpus import bond_corpus, tested_skeletons
from qmolprop.datasets.made_molecules import crowded_molecule, halogenated_chain
from qmolprop.datasets.measured_bonds import load_measured_bonds
from qmolprop.datasets.xtb_bonds import XTB_ENERGY
from qmolprop.errors import InputError, require_extra
from qmolprop.features.crowding import nearby_branches
from qmolprop.features.graph_rows import graph_rows
from qmolprop.parallel import run_jobs
from qmolprop.pretrained.properties.table import PROPERTIES
from qmolprop.rebuild.property_corpus import property_corpus
from qmolprop.tables.writing import write_csv
from qmolprop.workflows.suggest import suggest

COLUMNS = ["molecule", "bond_index", "bond_type", "family", XTB_ENERGY, "error"]
N_BONDS = 15_000
_MAX_HEAVY_ATOMS = 38
_MOLECULES_PER_SAVE = 40
_N_RANDOM_BONDS = 5600
_CANDIDATES_PER_ROUND, _SHARE_LABELLED = 800, 0.5
# A label's cost grows as about the cube of its atoms, and `suggest` favours large molecules.
_AFFORDABLE_ATOMS = 36
# Family -> its turns in a cycle of draws. The bond table is cheap, and ties the two levels.
_RANDOM_TURNS = {
    "crowded": 20, "real": 7, "bond table": 6, "halogenated chain": 2, "halogen sets": 2,
}  # fmt: skip
_ROUND_TURNS = _RANDOM_TURNS | {
    "crowded": 16, "very crowded": 5, "real": 3, "bond table": 12, "halogenated chain": 1,
}  # fmt: skip
_MANY_BRANCHES = 9
_UNCOVERED = Chem.MolFromSmarts("[!#1;!#5;!#6;!#7;!#8;!#9;!#14;!#15;!#16;!#17;!#35;!#53]")
# Crowded molecules with handbook values. They stay unlabelled, so that they can test the model.
_HANDBOOK_TESTS = (
    "c1ccccc1N(c1ccccc1)N(c1ccccc1)c1ccccc1",
    "CC(C)(c1ccccc1)N=NC(C)(C)c1ccccc1",
    "c1ccccc1C(c1ccccc1)(c1ccccc1)C(c1ccccc1)(c1ccccc1)c1ccccc1",
    "Cc1cc(C(C)(C)C)c(O)c(C(C)(C)C)c1",
)


class Request(NamedTuple):
    """Bonds of one molecule to label. `family` says where it came from."""

    smiles: str
    family: str
    bonds: list[int]


def label_bonds(path: Path, n_bonds: int, seed: int = 0) -> pd.DataFrame:
    """Add to the table at `path` until it has `n_bonds` energies; return the counts by family.

    The first bonds are drawn at random, and later rounds are chosen with `suggest`. The same call
    resumes.
    """
    require_extra("abinitio", "tblite", "ase")
    table = pd.DataFrame(columns=COLUMNS)
    if path.exists():
        table = pd.read_csv(path).fillna({"error": ""})
    draw = _Draw(seed, done=table["molecule"].unique().tolist())
    at_random = draw.requests(_RANDOM_TURNS)
    candidates = filter(draw.is_affordable, draw.requests(_ROUND_TURNS))
    waiting: list[Request] = []
    with progress.task("Bonds", n_bonds) as advance:
        advance(table[XTB_ENERGY].count())
        while table[XTB_ENERGY].count() < n_bonds:
            if not waiting and table[XTB_ENERGY].count() < _N_RANDOM_BONDS:
                waiting = list(islice(at_random, _MOLECULES_PER_SAVE))
            elif not waiting:
                waiting = _most_useful(list(islice(candidates, _CANDIDATES_PER_ROUND)), table)
            batch, waiting = waiting[:_MOLECULES_PER_SAVE], waiting[_MOLECULES_PER_SAVE:]
            results = run_jobs([partial(_label, request) for request in batch])
            new = pd.DataFrame([row for rows in results for row in rows], columns=COLUMNS)
            table = pd.concat([table, new], ignore_index=True) if len(table) else new
            write_csv(table, path)
            advance(new[XTB_ENERGY].count())
    by_family = table.groupby("family")
    counts = {"molecules": by_family["molecule"].nunique(), "bonds": by_family[XTB_ENERGY].count()}
    return pd.DataFrame(counts).reset_index()


def _most_useful(candidates: list[Request], labelled: pd.DataFrame) -> list[Request]:
    """Keep the share of each family that `suggest` ranks first, in the order given."""
    bonds = [(each.smiles, index, each.family) for each in candidates for index in each.bonds]
    pool = pd.DataFrame(bonds, columns=["molecule", "bond_index", "family"])
    ranked = suggest(pool, len(pool), known=labelled[["molecule", "bond_index"]], n_jobs=1)
    molecules = ranked.drop_duplicates("molecule")
    families = molecules.groupby("family")["family"]
    is_kept = families.cumcount() < _SHARE_LABELLED * families.transform("size")
    # The model cannot rank a new element, so those molecules keep their share unranked.
    unranked = pool["molecule"][~pool["molecule"].isin(molecules["molecule"])].unique()
    kept = {*molecules["molecule"][is_kept], *unranked[: round(_SHARE_LABELLED * len(unranked))]}
    return [each for each in candidates if each.smiles in kept]


class _Draw:
    """Draws molecules, but none twice, none that is `done`, and none that tests any model."""

    def __init__(self, seed: int, done: Sequence[str]) -> None:
        corpus = bond_corpus()
        train = corpus[corpus["part"] == "train"]
        self._taken = {
            *tested_skeletons(corpus),
            *load_measured_bonds().table["skeleton"],
            *(skeleton(parse(smiles)) for smiles in (*_HANDBOOK_TESTS, *done)),
        }
        in_table = train["source"] == "bond table"
        small, halides = (train["smiles"][rows].unique() for rows in (in_table, ~in_table))
        real = property_corpus(PROPERTIES)["smiles"].unique()
        real = [smiles for smiles in real if 11 <= parse(smiles).GetNumHeavyAtoms() <= 30]
        # With the same seed, a resumed run would meet the molecules that it passed over.
        self._rng = rng = random.Random(seed + len(done))
        # Family -> what draws a molecule with the bonds that it must have, and how many to add.
        self._families: dict[str, tuple[Callable[[], tuple], int]] = {
            "crowded": (partial(crowded_molecule, rng), 1),
            "very crowded": (self._very_crowded, 0),
            "real": (lambda: (rng.choice(real),), 5),
            "halogenated chain": (lambda: (halogenated_chain(rng),), 5),
            "bond table": (lambda: (rng.choice(small),), 5),
            "halogen sets": (lambda: (rng.choice(halides),), 5),
        }

    def requests(self, turns: Mapping[str, int]) -> Iterator[Request]:
        """Yield without end, the families in turn, so that any first part is balanced."""
        for family in cycle(Counter(turns).elements()):
            draw, n_others = self._families[family]
            smiles, *required = draw()
            mol = parse(smiles)
            if mol.GetNumHeavyAtoms() > _MAX_HEAVY_ATOMS or mol.HasSubstructMatch(_UNCOVERED):
                continue
            if (key := skeleton(mol)) not in self._taken:
                self._taken.add(key)
                if bonds := required + _sample_bonds(mol, required, n_others, self._rng):
                    yield Request(smiles, family, bonds)

    def is_affordable(self, request: Request) -> bool:
        """Pass a large molecule only by a chance that falls as its cost grows."""
        atoms = parse(request.smiles).GetNumAtoms(onlyExplicit=False)
        affordable = _AFFORDABLE_ATOMS * (1.6 if request.family == "very crowded" else 1)
        return self._rng.random() < (affordable / atoms) ** 3

    def _very_crowded(self) -> tuple[str, int]:
        while True:
            bonds = [crowded_molecule(self._rng) for _ in range(20)]
            rows = graph_rows(pd.DataFrame(bonds, columns=["smiles", "bond_index"]))
            for bond, branches in zip(bonds, nearby_branches(rows), strict=True):
                if branches >= _MANY_BRANCHES:
                    return bond


def _sample_bonds(mol: Chem.Mol, chosen: list[int], n: int, rng: random.Random) -> list[int]:
    """Draw other distinct bonds. Aromatic C-H bonds are many and alike, so they come last."""

    def priority(bond: Bond) -> float:
        is_aryl = bond.bond_type == "C-H" and mol.GetAtomWithIdx(bond.begin).GetIsAromatic()
        return rng.random() * (0.3 if is_aryl else 1.0 if bond.bond_type == "C-H" else 1.5)

    bonds = MoleculeBonds(mol)
    covered = {bonds.first_equivalent[bonds.by_index[index]] for index in chosen}
    others = [bond for bond in bonds.distinct if bond not in covered]
    return [bond.bond_index for bond in sorted(others, key=priority, reverse=True)[:n]]


def _label(request: Request) -> list[tuple]:
    mol = parse(request.smiles)
    types = {bond.bond_index: bond.bond_type for bond in breakable_bonds(mol)}
    keys = [(request.smiles, index, types[index], request.family) for index in request.bonds]
    try:
        relaxed = RelaxedMolecule(mol)
    except InputError as error:
        return [(*key, float("nan"), str(error)) for key in keys]
    rows = []
    for key, index in zip(keys, request.bonds, strict=True):
        try:
            rows.append((*key, round(relaxed.bond_energy_kcal_mol(index), 2), ""))
        except InputError as error:
            rows.append((*key, float("nan"), str(error)))
    return rows
