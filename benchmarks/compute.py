"""`qmolprop compute` against the bond table, for a few small molecules.

python -m benchmarks.compute [METHOD...]
"""

import sys

from qmolprop import compute_bde
from qmolprop.datasets.bonds import load_bonds

MOLECULES = ["CO", "C", "N", "O"]


def main(*methods):
    table = load_bonds().table
    table = table.loc[table["smiles"].isin(MOLECULES), ["smiles", "bond_index", "bond_type", "bde"]]
    table = table.rename(columns={"bde": "table"})
    for method in methods or ("xtb", "dft", "ccsd(t)"):
        table[method] = compute_bde(table[["smiles", "bond_index"]], method=method)["bde"]
        print(table.round(2).to_string(index=False), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
