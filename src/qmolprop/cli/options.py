"""Options that several commands share."""

import ast
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from qmolprop import progress
from qmolprop.errors import InputError
from qmolprop.parallel import on_cluster

if TYPE_CHECKING:
    from qmolprop.tables.sources import TableSource

_DATA, _MODEL = "Data", "Model"

Molecules = Annotated[
    list[str] | None,
    Argument(
        metavar="[MOLECULE]...",
        help="SMILES, InChIs, names, CAS numbers, or abbreviations such as MEA.",
        show_default=False,
    ),
]
Input = Annotated[
    Path | None,
    Option(
        "-i", "--input", help="CSV, TSV, .smi, SDF, Excel or Parquet file; - for standard input."
    ),
]
OutputFile = Annotated[
    Path | None, Option("-o", "--output", help="CSV file to write. Default: print.")
]
OutputFolder = Annotated[Path, Option("-o", "--output", help="Folder to write into.")]
SmilesColumn = Annotated[
    str | None, Option("--smiles-columns", help="The SMILES column. Default: found by its name.")
]
Seed = Annotated[int, Option(min=0, max=2**31, help="Seed of all random choices.")]
Jobs = Annotated[
    int, Option("-j", "--jobs", min=-1, help="Processes to use; -1 or 0 is one a core.")
]
Workers = Annotated[
    int | None, Option("-j", "--jobs", min=-1, help="Processes. Default: one a core, up to four.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run the jobs on this Dask scheduler's workers.")
]
Strict = Annotated[bool, Option("--strict", help="Fail if any row gets no result.")]
Head = Annotated[str, Option(help="default, or quantum for the quantum head.")]
HeadNoise = Annotated[str | None, Option(help="Device for the quantum head, such as ibm_fez.")]
Device = Annotated[str, Option(help="Torch device that networks train on, such as cuda.")]
Split = Annotated[
    str | None, Option(help="molecule (the default), scaffold, bond-class, random or stratified.")
]

Dataset = Annotated[
    str | None, Option(help="A public data set, in place of -i.", rich_help_panel=_DATA)
]
Targets = Annotated[
    list[str] | None,
    Option("--target-columns", help="Columns to predict: A,B.", rich_help_panel=_DATA),
]
Descriptors = Annotated[
    list[str] | None,
    Option(
        "--descriptors-columns",
        help="Numeric inputs: A,B, or none. A temperature that varies joins them, unless none.",
        rich_help_panel=_DATA,
    ),
]
Sample = Annotated[
    int | None,
    Option(min=1, help="Use this many molecules, drawn at random.", rich_help_panel=_DATA),
]
SkipInvalid = Annotated[
    bool,
    Option(
        "--skip-invalid", help="Leave out unusable rows instead of stopping.", rich_help_panel=_DATA
    ),
]

Features = Annotated[
    str | None,
    Option(help="Feature sets joined by +, such as maccs+avalon.", rich_help_panel=_MODEL),
]
Baseline = Annotated[
    str | None,
    Option(
        help="Learn the difference from this column, or from the `shipped` bond model.",
        rich_help_panel=_MODEL,
    ),
]
Calibration = Annotated[
    str, Option(help="Of the baseline: none, isotonic or residual.", rich_help_panel=_MODEL)
]
Preset = Annotated[
    str | None, Option(help="The amine paper's network for this property.", rich_help_panel=_MODEL)
]
Search = Annotated[
    str | None, Option(help="Nested grid search: small or paper.", rich_help_panel=_MODEL)
]
Qubits = Annotated[
    int | None,
    Option(
        "--n-qubits", min=1, help="Qubits of a quantum or hybrid model.", rich_help_panel=_MODEL
    ),
]
Depth = Annotated[
    int | None, Option(min=1, help="Layers of a hybrid's quantum head.", rich_help_panel=_MODEL)
]
Strategy = Annotated[
    str | None,
    Option(help="scratch, finetune or frozen (hybrids, bondnet).", rich_help_panel=_MODEL),
]
Noise = Annotated[
    str | None,
    Option(help="A device such as ibm_fez, or a TOML file of rates.", rich_help_panel=_MODEL),
]
Epochs = Annotated[int | None, Option(min=1, help="Epochs of a network.", rich_help_panel=_MODEL)]
Settings = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="NAME=VALUE",
        help="Any other argument, such as shots=1000 or circuit=mine.qasm. In compare, LABEL.NAME "
        "is one model's.",
        rich_help_panel=_MODEL,
    ),
]


def names(values: list[str] | None) -> list[str]:
    """Return the names in repeated or comma-separated values."""
    return [name.strip() for value in values or () for name in value.split(",") if name.strip()]


def model_settings(assignments: list[str] | None, **options: Any) -> dict[str, Any]:
    """Return the options that were given, and each NAME=VALUE, as models' arguments."""
    given = [(name, str(value)) for name, value in options.items() if value is not None]
    texts = _by_name([*given, *(_assignment("--set", each) for each in assignments or ())])
    return {name: _setting_value(name, text) for name, text in texts.items()}


def sweep_values(assignments: list[str] | None) -> dict[str, list]:
    """Return the values of each NAME=A,B,C."""
    texts = _by_name([_assignment("--sweep", each) for each in assignments or ()])
    return {name: [_setting_value(name, v) for v in names([text])] for name, text in texts.items()}


def _assignment(option: str, text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not (equals and value.strip()):
        raise InputError(f"{option} takes NAME=VALUE, not {text!r}.")
    label, dot, name = key.strip().rpartition(".")
    return label.lower() + dot + name.replace("-", "_"), value


def _by_name(pairs: list[tuple[str, str]]) -> dict[str, str]:
    for name, count in Counter(name for name, _ in pairs).items():
        if count > 1:
            raise InputError(f"{name} is set twice. Give it once.")
    return dict(pairs)


def _setting_value(name: str, text: str) -> Any:
    from qmolprop.quantum import from_qasm
    from qmolprop.quantum.noise_files import read_noise

    if name.rpartition(".")[2] == "noise":
        return None if text.lower() == "none" else read_noise(text)
    if text.lower().endswith((".qasm", ".qasm2", ".qasm3")):
        return from_qasm(Path(text))
    value: Any = text
    with suppress(ValueError, SyntaxError):
        value = ast.literal_eval(text)
    return tuple(value) if isinstance(value, list) else value


def input_source(
    molecules: list[str] | None,
    path: Path | None,
    smiles_column: str | None,
    with_atom_numbers: bool = False,
) -> TableSource:
    """Return the molecules typed, or the file's rows."""
    from qmolprop.tables.sources import TableFile, TableInMemory

    if (path is None) == (not molecules):
        raise InputError("Give either molecules or -i FILE.")
    if path is not None:
        return TableFile(path, smiles_column, with_atom_numbers)
    typed = TableInMemory(molecules or [])
    typed.table.index += 1  # as people count
    return typed


def refuse_unused(reason: str, **options: object) -> None:
    """Raise `InputError` if any of these options was given, since it would have no effect."""
    for name, value in options.items():
        if value not in (None, False):
            raise InputError(f"--{name.replace('_', '-')} has no effect {reason}. Leave it out.")


@contextmanager
def working(jobs: int, scheduler: str | None = None) -> Iterator[None]:
    """Show progress, and let folds and featurising use that many processes, or a cluster."""
    from joblib import parallel_config

    # joblib replaces a worker that has grown large, and loses no job by it.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs")
    with progress.show(), parallel_config(n_jobs=jobs or -1), on_cluster(scheduler):
        yield
