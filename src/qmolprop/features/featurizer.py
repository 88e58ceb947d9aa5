"""From a table of molecules or bonds to a model's input."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from rdkit import Chem, rdBase

from qmolprop import progress
from qmolprop.chem.molecules import parse
from qmolprop.chem.standardise import standardise
from qmolprop.errors import InputError, check_choice
from qmolprop.features.bond_features import paper_features, rich_features
from qmolprop.features.fingerprints import FINGERPRINTS, descriptor_names, rdkit_descriptors
from qmolprop.features.graph_rows import GraphRows, graph_rows, table_rule
from qmolprop.features.structures import (
    MAX_HEAVY_ATOMS,
    STRUCTURE_FEATURES,
    structure_features,
    with_positions,
)
from qmolprop.parallel import run_jobs, run_short_jobs
from qmolprop.tables.conditions import CONDITIONS

BOND_FEATURES = {"paper": paper_features, "rich": rich_features}
NO_FEATURES = "none"
FEATURES = ("graph", "conformer", *BOND_FEATURES, *STRUCTURE_FEATURES, *FINGERPRINTS, NO_FEATURES)
NO_STRUCTURE = (
    "its 3D features could not be computed: they need one molecule of up to "
    f"{MAX_HEAVY_ATOMS} heavy atoms whose calculation converges"
)
_VALUE_LIMIT = 1e6  # RDKit's Ipc grows past the range of single precision
_MOLECULES_PER_JOB = 250
_MAX_FEW_MOLECULES = 1000


@dataclass
class Featurizer:
    """Joins the feature sets named in `features` ("maccs+avalon") and the numeric `columns`.

    It learns nothing from the rows, so one pass serves every fold.
    """

    features: str
    columns: tuple[str, ...] = ()
    rdkit_names: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self.features = self.features.lower()
        for name in self.parts:
            check_choice("feature set", name, FEATURES)
        if self.features == NO_FEATURES and not self.columns:
            raise InputError("With no features, name the --descriptors-columns to learn from.")
        if "rdesc" in self.parts and not self.rdkit_names:
            self.rdkit_names = descriptor_names()

    @property
    def parts(self) -> list[str]:
        return self.features.split("+")

    def transform(
        self, table: pd.DataFrame, graphs: GraphRows | None = None
    ) -> NDArray[np.float32] | GraphRows:
        """Return a matrix, or with `graph` among the features, graphs that carry that matrix.

        Pass `graphs` if `graph_rows(table)` is at hand. See also `failed_rows`.
        """
        of_bonds = [BOND_FEATURES[name] for name in self.parts if name in BOND_FEATURES]
        in_3d = [name for name in self.parts if name in STRUCTURE_FEATURES]
        if (of_bonds or in_3d) and "bond_index" not in table:
            raise InputError(f"The {self.features} features need a bond_index column.")
        tells_bonds_apart = (
            of_bonds or in_3d or "graph" in self.parts or set(self.columns) - set(CONDITIONS)
        )
        if "bond_index" in table and not tells_bonds_apart:
            raise InputError(
                f"The {self.features} features are the same for every bond of a molecule. "
                f"Join them to those of bonds: --features rich+{self.features}"
            )
        blocks = [self._fingerprints(table)]
        if of_bonds or "graph" in self.parts:
            graphs = graph_rows(table) if graphs is None else graphs
            blocks += [describe(graphs) for describe in of_bonds]
            if "conformer" in self.parts:
                graphs = with_positions(graphs, table)
        if in_3d:
            blocks.append(structure_features(table, in_3d))
        matrix = np.hstack([*blocks, table[list(self.columns)].to_numpy(np.float32)])
        return graphs.with_descriptors(matrix) if graphs and "graph" in self.parts else matrix

    def transform_all(
        self, table: pd.DataFrame, graphs: GraphRows | None = None
    ) -> NDArray[np.float32] | GraphRows:
        """Transform, or raise `InputError` that lists the molecules for which that fails."""
        features = self.transform(table, graphs)
        if (has_failed := failed_rows(features)).any():
            failed = table["smiles"][has_failed].unique()
            raise InputError(f"Leave out {', '.join(failed)}: for each, {NO_STRUCTURE}.")
        return features

    def _fingerprints(self, table: pd.DataFrame) -> NDArray[np.float32]:
        names = [name for name in self.parts if name in FINGERPRINTS]
        if not names:
            return np.empty((len(table), 0), dtype=np.float32)
        (row, distinct), rule = pd.factorize(table["smiles"]), table_rule(table)
        starts = range(0, len(distinct), _MOLECULES_PER_JOB)
        blocks = (run_short_jobs if len(distinct) <= _MAX_FEW_MOLECULES else run_jobs)(
            [
                partial(
                    _describe,
                    list(distinct[at : at + _MOLECULES_PER_JOB]),
                    rule,
                    names,
                    self.rdkit_names,
                )
                for at in starts
            ]
        )
        return np.vstack(list(progress.track(blocks, "Featurising", len(starts))))[row]


def failed_rows(features: NDArray | GraphRows) -> NDArray[np.bool_]:
    """Mark the rows whose 3D features could not be computed."""
    if not isinstance(features, GraphRows):
        return np.isnan(features).any(axis=1)
    failed, positions = failed_rows(features.descriptors), features.graphs.positions
    if positions is not None:
        failed |= features.count_atoms(np.isnan(positions[:, 0])) > 0
    return failed


def _describe(
    smiles: list[str], rule: str, names: list[str], rdkit_names: tuple[str, ...]
) -> NDArray:
    functions = FINGERPRINTS | {"rdesc": partial(rdkit_descriptors, names=rdkit_names)}
    mols = (_in_canonical_order(text, rule) for text in smiles)
    with rdBase.BlockLogs():
        rows = [np.concatenate([functions[name](mol) for name in names]) for mol in mols]
    values = np.nan_to_num(np.array(rows, dtype=np.float64))
    return values.clip(-_VALUE_LIMIT, _VALUE_LIMIT).astype(np.float32)


def _in_canonical_order(smiles: str, rule: str) -> Chem.Mol:
    """Some descriptors depend on the order of the atoms."""
    mol = standardise(smiles, rule).mol
    canonical = Chem.MolToSmiles(mol)
    return mol if canonical == smiles else parse(canonical)
