"""`qmolprop export`."""

import io
import json
import re
import sys
from pathlib import Path

import pandas as pd

from qmolprop.errors import InputError, check_choice
from qmolprop.files import check_outputs, replacing_all
from qmolprop.models.circuits import circuit_angles, export
from qmolprop.models.predictor import Predictor
from qmolprop.pretrained.shipped import load_shipped
from qmolprop.quantum.interop.exported import ExportedCircuit
from qmolprop.storage.folders import MANIFEST, load
from qmolprop.tables.sources import TableSource
from qmolprop.tables.writing import csv_text, join_results, write_text

FORMATS = {"qasm3": ".qasm", "qiskit": ".qpy", "pennylane": ".py", "text": ".txt"}
MAX_ANGLE_ROWS = 100_000


def export_files(
    source: Path,
    form: str,
    folder: Path | None,
    molecules: TableSource | None = None,
    smiles_column: str | None = None,
) -> list[Path]:
    """Write each circuit of a model, its drawing and its observable; with no `folder`, print them.

    `source` is a model's folder, or `bde` or `properties` for a shipped model's quantum heads. With
    `molecules`, `angles.csv` holds what each feeds the circuits.
    """
    check_choice("format", form, FORMATS)
    is_shipped = str(source) in ("bde", "properties") and not (source / MANIFEST).exists()
    model = load_shipped(str(source)) if is_shipped else load(source)
    circuits = export(model)
    for note in dict.fromkeys(note for circuit in circuits.values() for note in circuit.notes):
        print(note, file=sys.stderr)
    if folder is None:
        if form == "qiskit" or molecules is not None or (len(circuits) > 1 and form != "text"):
            raise InputError("This export has several files, or a binary one: give -o FOLDER.")
        for name, circuit in circuits.items():
            title = f"{name}\n" if form == "text" else ""
            write_text([title, _content(circuit, form).decode()], None)
        return []
    files: dict[str, bytes] = {}
    if molecules is not None:
        files["angles.csv"] = _angles(model, molecules, smiles_column, list(circuits))
    stems: list[str] = []
    for number, (name, circuit) in enumerate(circuits.items()):
        stem = re.sub(r"[^\w-]", "_", name)  # a target's name is the user's text
        stem = f"{stem}_{number}" if stem.lower() in map(str.lower, stems) else stem
        stems.append(stem)
        files[stem + FORMATS[form]] = _content(circuit, form)
        files[stem + FORMATS["text"]] = _content(circuit, "text")
        files[f"{stem}.observable.json"] = f"{json.dumps(circuit.observable, indent=1)}\n".encode()
    paths = [folder / name for name in files]
    check_outputs(paths, [molecules.path if molecules else None])
    with replacing_all(folder) as scratch:
        for name, content in files.items():
            (scratch / name).write_bytes(content)
    return paths


def _content(circuit: ExportedCircuit, form: str) -> bytes:
    if form == "qiskit":
        converted, _ = circuit.to_qiskit()
        from qiskit import qpy

        qpy.dump(converted, buffer := io.BytesIO())
        return buffer.getvalue()
    if form == "text":
        return f"{circuit.draw()}\n".encode()
    return (circuit.to_qasm3() if form == "qasm3" else circuit.pennylane_source()).encode()


def _angles(
    model: object, source: TableSource, smiles_column: str | None, names: list[str]
) -> bytes:
    if not isinstance(model, Predictor):
        raise InputError("Angles need a model from `train`.")
    molecules = source.whole(MAX_ANGLE_ROWS, "An export of angles")
    angles = circuit_angles(model, molecules, smiles_column=smiles_column)
    table = pd.DataFrame(angles.reshape(-1, angles.shape[2])).add_prefix("x")
    table.insert(0, "circuit", names * len(molecules))
    rows = molecules.iloc[pd.RangeIndex(len(molecules)).repeat(len(names))]
    return csv_text(join_results(rows, table)).encode()
