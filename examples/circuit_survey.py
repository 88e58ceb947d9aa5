"""A survey of 168 five-qubit circuits on bond energies: python examples/circuit_survey.py

It has the size of arXiv:2507.08183: 14 encodings, each before 12 ansatzes. Choosing the best of
168 flatters that one's error, so the best three then meet their controls on other molecules.
"""

from itertools import product

from joblib import parallel_config

import qmolprop
from qmolprop import quantum

QUBITS, BONDS = 5, 2500

ENCODINGS = {
    "amplitude": quantum.amplitude_encoding(QUBITS, 2 * QUBITS),
    "angle": quantum.angle_encoding(QUBITS),
}
for (name, encoding), pairs, reps in product(
    {"iqp": quantum.iqp_encoding, "zz": quantum.zz_feature_map}.items(), ("linear", "full"), (1, 2)
):
    ENCODINGS[f"{name} {pairs} x{reps}"] = encoding(QUBITS, reps, pairs)
for pairs, reps in product(("linear", "full"), (2, 3)):
    ENCODINGS[f"angle {pairs} x{reps}"] = quantum.angle_encoding(QUBITS, reps, pairs)

ANSATZES = {}
for layers in (1, 3, 5):
    ANSATZES[f"real linear x{layers}"] = quantum.real_amplitudes(QUBITS, layers, "linear")
    ANSATZES[f"real ring x{layers}"] = quantum.real_amplitudes(QUBITS, layers, "ring")
    ANSATZES[f"su2 x{layers}"] = quantum.efficient_su2(QUBITS, layers)
    ANSATZES[f"strong x{layers}"] = quantum.strongly_entangling_layers(QUBITS, layers)

CIRCUITS = {f"{e}, {a}": ENCODINGS[e] + ANSATZES[a] for e, a in product(ENCODINGS, ANSATZES)}

if __name__ == "__main__":
    bonds = qmolprop.load_dataset("bde").sample(frac=1, random_state=0).drop_duplicates("smiles")
    bonds = bonds[["smiles", "bond_index", "bde"]]
    with parallel_config(n_jobs=-1):
        survey = qmolprop.compare(bonds[:BONDS], "bde", CIRCUITS, controls=False).summary
        best = {label: CIRCUITS[label] for label in survey["model"][:3]}
        final = qmolprop.compare(bonds[BONDS : 2 * BONDS], "bde", best, output="survey")
    survey.to_csv("survey/all-circuits.csv", index=False)
    print(survey[["model", "mae"]].head(10).to_string(index=False), final, sep="\n\n")
