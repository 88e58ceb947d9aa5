"""From a table's `smiles` and `bond_index` columns to molecules and graph rows."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from rdkit import Chem

from qmolprop import progress
from qmolprop.chem.molecules import parse
from qmolprop.features.graphs import GraphRows, bond_sites, build_graphs


def graph_rows(table: pd.DataFrame) -> GraphRows:
    """Build each distinct molecule's graph once, and point the rows at them."""
    graph, distinct = pd.factorize(table["smiles"])
    is_bond_task = "bond_index" in table
    sites: list[list[int]] = []

    def mols() -> Iterator[Chem.Mol]:  # lazily: RDKit molecules take far more memory than graphs
        for smiles in progress.track(distinct, "Reading molecules"):
            mol = parse(smiles)
            if is_bond_task:
                sites.append(bond_sites(mol))
            yield mol

    graphs = build_graphs(mols())
    site = None
    if is_bond_task:
        pairs = zip(graph.tolist(), table["bond_index"].tolist(), strict=True)
        site = np.array([sites[g][bond] for g, bond in pairs], dtype=np.int64)
    return GraphRows(graphs, graph, np.empty((len(table), 0), dtype=np.float32), site)
