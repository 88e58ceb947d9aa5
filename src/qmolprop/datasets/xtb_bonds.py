"""Our own GFN2-xTB bond energies, which `qmolprop rebuild --model xtb-labels` computes."""

from pathlib import Path

import pandas as pd

from qmolprop.chem.molecules import parse, skeleton

XTB_BONDS = Path(__file__).with_name("xtb-bonds.csv")
XTB_ENERGY = "xtb_energy_kcal_mol"


def load_xtb_bonds() -> pd.DataFrame:
    """Return the bonds that have an energy, with `smiles`, `skeleton` and `family`."""
    table = pd.read_csv(XTB_BONDS).dropna(subset=XTB_ENERGY).drop(columns="error")
    table = table.rename(columns={"molecule": "smiles"})
    skeletons = {smiles: skeleton(parse(smiles)) for smiles in table["smiles"].unique()}
    return table.assign(skeleton=table["smiles"].map(skeletons))
