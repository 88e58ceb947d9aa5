"""The likely site of hydrogen abstraction, for `qmolprop screen`."""

from contextlib import suppress

import numpy as np
import pandas as pd
from rdkit import Chem

from qmolprop.chem.bonds import radicals
from qmolprop.chem.homolysis import homolytic_bonds
from qmolprop.errors import InputError
from qmolprop.features.graphs import GraphRows, build_graphs
from qmolprop.tables.writing import interval_columns


def weakest_hydrogens(mols: list[Chem.Mol]) -> pd.DataFrame:
    """Return each molecule's weakest C-H or N-H bond, and the radical that its loss leaves."""
    from qmolprop.pretrained.bonds.predictor import shipped_bond_predictor

    found = []
    for number, mol in enumerate(mols):
        with suppress(InputError):
            bonds = homolytic_bonds(mol := Chem.Mol(mol), Chem.MolToSmiles(mol))
            hydrogens = {b.begin: b for b in bonds if b.bond_type in ("C-H", "H-N")}
            found += [(number, mol, bond) for bond in hydrogens.values()]
    table = pd.DataFrame(found, columns=["molecule", "mol", "bond"], dtype=object)
    table["pred"] = table["half_width"] = np.nan
    table["in_domain"] = False
    if found:
        graph, _ = pd.factorize(table["molecule"])
        graphs = build_graphs(table.drop_duplicates("molecule")["mol"])
        site = np.array([-1 - bond.begin for bond in table["bond"]])
        rows = GraphRows(graphs, graph, np.empty((len(site), 0), "f4"), site)
        estimates = shipped_bond_predictor().estimate(rows, [b.bond_type for b in table["bond"]])
        table["pred"], table["half_width"] = estimates.energies[:, 0], estimates.half_widths[:, 0]
        table["in_domain"] = estimates.in_domain
    order = table["pred"].round(2).argsort(kind="stable")  # of equivalent bonds, the first
    table = table.iloc[order].drop_duplicates("molecule").set_index("molecule")
    pairs = zip(table["mol"], table["bond"], strict=True)
    results = {
        "weakest_bond": [bond.bond_type for bond in table["bond"]],
        "weakest_bond_radical": [min(radicals(mol, bond), key="[H]".__eq__) for mol, bond in pairs],
    }
    parts = (table[[name]].to_numpy() for name in ("pred", "half_width", "in_domain"))
    results |= interval_columns(["weakest_bond_kcal_mol"], *parts)
    return pd.DataFrame(results, table.index.astype(int))
