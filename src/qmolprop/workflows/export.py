"""`qmolprop export`."""

import json
import re
from pathlib import Path

import pandas as pd

from qmolprop import storage
from qmolprop.errors import InputError, check_choice
from qmolprop.files import replacing
from qmolprop.models.circuits import circuit_angles, export
from qmolprop.models.predictor import Predictor
from qmolprop.pretrained.heads import SHIPPED
from qmolprop.quantum.interop.exported import ExportedCircuit
from qmolprop.tables.writing import beside, write_csv, write_text

FORMATS = {"qasm3": ".qasm", "qiskit": ".qpy", "pennylane": ".py", "text": ".txt"}
MAX_ANGLE_ROWS = 2000


def export_files(
    source: Path, form: str, folder: Path | None, molecules: pd.DataFrame | None = None
) -> list[Path]:
    """Write each circuit of a model, its drawing and its observable; with no `folder`, print them.

    `source` is a model's folder, or `bde` or `properties` for a shipped model's quantum heads. With
    `molecules`, `angles.csv` holds what each feeds the circuits.
    """
    check_choice("format", form, FORMATS)
    is_shipped = str(source) in ("bde", "properties") and not (source / storage.MANIFEST).exists()
    model = storage.load(SHIPPED / source if is_shipped else source)
    circuits = export(model)
    if folder is None:
        if form == "qiskit" or molecules is not None or (len(circuits) > 1 and form != "text"):
            raise InputError("This export has several files, or a binary one: give -o FOLDER.")
        titles = {name: f"{name}\n" * (form == "text") for name in circuits}
        write_text(
            (titles[name] + _text(circuit, form) for name, circuit in circuits.items()), None
        )
        return []
    written = [] if molecules is None else [_write_angles(model, molecules, list(circuits), folder)]
    stems: list[str] = []
    for number, (name, circuit) in enumerate(circuits.items()):
        stem = re.sub(r"[^\w-]", "_", name)  # a target's name is the user's text
        stems.append(f"{stem}_{number}" if stem.lower() in map(str.lower, stems) else stem)
        paths = [folder / (stems[-1] + end) for end in (FORMATS[form], ".txt", ".observable.json")]
        if form == "qiskit":
            converted, _ = circuit.to_qiskit()
            from qiskit import qpy

            with replacing(paths[0]) as scratch, scratch.open("wb") as file:
                qpy.dump(converted, file)
        else:
            write_text([_text(circuit, form)], paths[0])
        write_text([_text(circuit, "text")], paths[1])
        write_text([json.dumps(circuit.observable, indent=1), "\n"], paths[2])
        written += dict.fromkeys(paths)
    return written


def _text(circuit: ExportedCircuit, form: str) -> str:
    if form == "text":
        return circuit.draw() + "\n"
    return circuit.to_qasm3() if form == "qasm3" else circuit.pennylane_source()


def _write_angles(model: object, molecules: pd.DataFrame, names: list[str], folder: Path) -> Path:
    if not isinstance(model, Predictor) or len(molecules) > MAX_ANGLE_ROWS:
        raise InputError(f"Angles need a model from `train`, and at most {MAX_ANGLE_ROWS} rows.")
    angles = circuit_angles(model, molecules)
    table = pd.DataFrame(angles.reshape(-1, angles.shape[2])).add_prefix("x")
    table.insert(0, "circuit", names * len(molecules))
    rows = molecules.iloc[pd.RangeIndex(len(molecules)).repeat(len(names))]
    write_csv(beside(rows, table), folder / "angles.csv")
    return folder / "angles.csv"
