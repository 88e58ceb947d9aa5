"""The command that hands circuits to other tools: `export`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from qmolprop.cli import options


def export(
    model_path: Annotated[
        Path, Option(help="A model's folder, or bde or properties for the shipped quantum heads.")
    ],
    molecules: options.Molecules = None,
    input_path: options.Input = None,
    smiles_column: options.SmilesColumn = None,
    output: Annotated[
        Path | None, Option("-o", "--output", help="Folder to write into. Default: print.")
    ] = None,
    form: Annotated[
        str, Option("--format", help="qasm3, qiskit (QPY), pennylane, or text for a drawing.")
    ] = "qasm3",
) -> None:
    """Export a model's circuits with their observables, and the angles of any molecules given."""
    from qmolprop.workflows.export import export_files

    given = None
    if molecules or input_path:
        given = options.input_source(molecules, input_path, smiles_column)
    for path in export_files(model_path, form.lower(), output, given, smiles_column):
        print(path)
