"""`qmolprop bde` from file to file, beside RDKit's parse and rewrite: python -m benchmarks.bde"""

from pathlib import Path
from tempfile import TemporaryDirectory

from rdkit import Chem

import qmolprop
from benchmarks.timing import command, header, row, seconds
from qmolprop.datasets.bonds import read_bonds
from qmolprop.datasets.registry import curated_dataset

if __name__ == "__main__":
    small = read_bonds()["molecule"].drop_duplicates().sample(frac=1, random_state=0)
    inputs = {
        "Bond table": small[:5000],
        "Bond table, all": small,
        "Melting-point table": curated_dataset("melting_point").table["smiles"],
    }
    header("Molecules from", "Number", "Molecules/s", "Times RDKit's time", "Largest process (GB)")
    with TemporaryDirectory() as folder:
        for name, smiles in inputs.items():
            smiles.to_csv(path := Path(folder, "in.csv"), index=False, header=["smiles"])
            time, memory = command("bde", "-i", path, "-o", Path(folder, "out.csv"))
            rdkit = seconds(
                lambda s=smiles: [Chem.MolToSmiles(Chem.MolFromSmiles(x)) for x in s],
                0,
                warm_up=False,
            )
            row(name, f"{len(smiles):,}", len(smiles) / time, time / rdkit, memory)
    print(f"\nOne molecule, cold: {seconds(lambda: command('bde', 'NCCO'), 6):.2f} s")
    print(f"One molecule, warm: {1e3 * seconds(lambda: qmolprop.predict_bde('NCCO')):.1f} ms")
