"""The commands that list: `models` and `datasets`."""

from typing import Annotated

from typer import Argument

from qmolprop import progress
from qmolprop.cli import options, printing
from qmolprop.datasets.registry import DATASETS, curated_dataset
from qmolprop.errors import InputError
from qmolprop.models.table import MODELS


def models() -> None:
    """List the models that `train` and `compare` take."""
    printing.print_table(
        ["model", "family", "description"],
        [(name, m.family, m.description) for name, m in MODELS.items()],
    )


def datasets(
    name: Annotated[str | None, Argument(help="Fetch this one, and count what is dropped.")] = None,
    output: options.OutputFile = None,
) -> None:
    """List the public data sets, or fetch and curate one."""
    if name is None and output is not None:
        raise InputError("Name the data set to write.")
    if name is None:
        rows = [(key, d.target, d.description, d.credit) for key, d in DATASETS.items()]
        printing.print_table(["data set", "target", "description", "credit"], rows)
        return
    from qmolprop.tables.writing import check_table_output, write_csv

    check_table_output(output)
    with progress.show():
        curated = curated_dataset(name)
    printing.print_frame(curated.summary())
    if output is not None:
        write_csv(curated.table.drop(columns="skeleton"), output)
