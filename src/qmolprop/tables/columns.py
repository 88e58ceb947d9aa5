"""Finding a table's columns whatever their case, and reading numbers as people write them."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from qmolprop.errors import InputError

TEMPERATURE = "temperature_K"
ROOM_TEMPERATURE_K = 298.15
CELSIUS_ZERO_K = 273.15
PROPERTIES = PKA, VISCOSITY, VAPOR_PRESSURE, BOILING_POINT, MELTING_POINT = (
    "pka",
    "viscosity_log10_cP",
    "vapor_pressure_log10_mmHg",
    "boiling_point_degC",
    "melting_point_degC",
)

_MISSING = ("", "-", "na", "n/a", "#n/a", "nan", "null", "none")
_NAME_COLUMNS = (
    *("name", "names", "compound", "compoundname", "chemical", "chemicalname", "substance"),
    *("amine", "amines", "aminename", "solvent", "abbreviation", "candidate"),
)
_GROUPED = r"[-+]?[1-9]\d{0,2}(?:%s\d{3})+"


def plain_name(name: object) -> str:
    """Return a column's name without case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", str(name).casefold())


def smiles_rank(name: object) -> int:
    """Say how surely a column's name means SMILES: 0 not at all, 3 beyond doubt."""
    name = plain_name(name)
    return 3 if name == "smiles" else 2 if "smiles" in name else int(name in ("molecule", "smi"))


def name_rank(name: object) -> int:
    """Say how well a column of this name identifies compounds, where there are no SMILES."""
    name = plain_name(name)
    return 2 if name in ("cas", "casno", "casnumber", "casrn") else int(name in _NAME_COLUMNS)


def as_table(molecules: str | Iterable[str] | pd.DataFrame) -> pd.DataFrame:
    """Return a table as it is, and one or more SMILES as a table."""
    if isinstance(molecules, pd.DataFrame):
        return molecules
    several = isinstance(molecules, Iterable) and not isinstance(molecules, str)
    return pd.DataFrame({"smiles": list(molecules) if several else [molecules]})


def find_column(table: pd.DataFrame, name: str) -> str | None:
    """Return the column that `name` means, if there is one."""
    exact = [column for column in table.columns if column == name]
    found = exact or [column for column in table.columns if plain_name(column) == plain_name(name)]
    if len(found) > 1:
        raise InputError(f"Several columns are called {name!r}. Rename all but one.")
    return found[0] if found else None


def require_column(table: pd.DataFrame, name: str) -> str:
    """Return the column that `name` means, or raise `InputError`."""
    found = find_column(table, name)
    if found is None:
        raise InputError(f"No column {name!r}. The columns are: {_listed(table.columns)}.")
    return found


def smiles_column(table: pd.DataFrame, name: str | None = None) -> str:
    """Return the column of that name, or else the one that plainly holds the molecules."""
    if name is not None:
        return require_column(table, name)
    rank = smiles_rank if any(map(smiles_rank, table.columns)) else name_rank
    best = max(map(rank, table.columns), default=0)
    found = [column for column in table.columns if rank(column) == best]
    if not best or len(found) > 1:
        raise InputError(
            f"Which column holds the SMILES: {_listed(found)}? Name it with --smiles-columns."
        )
    return found[0]


def to_numbers(column: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Return the column's values (NaN if missing or unreadable), and each unreadable one's reason.

    Decimal commas are read. "1,234" may be one or a thousand, so it is read only if the column's
    other values settle that.
    """
    if pd.api.types.is_numeric_dtype(column):
        values = column.astype(float)
        missing, ambiguous = values.isna(), pd.Series(False, column.index)
    else:
        text = column.astype(object).fillna("").astype(str).str.strip()
        text = text.str.replace("\N{MINUS SIGN}", "-")
        text = text.str.replace(
            "(?<=\\d)[ '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}](?=\\d{3})", "", regex=True
        )
        missing = text.str.lower().isin(_MISSING)
        comma_groups, point_groups = (text.str.fullmatch(_GROUPED % mark) for mark in (",", r"\."))
        english = text.str.fullmatch(_GROUPED % "," + r"\.\d+")
        continental = text.str.fullmatch(_GROUPED % r"\." + r",\d+")
        decimal_comma = continental | text.str.fullmatch(r"[-+]?\d*,\d+(?:[eE][-+]?\d+)?")
        if (decimal_comma & ~comma_groups).any():
            ambiguous = point_groups & (not continental.any())
            continental |= point_groups
        else:
            ambiguous = comma_groups & (not english.any())
            english |= comma_groups
        text = text.mask(english, text.str.replace(",", ""))
        text = text.mask(continental, text.str.replace(".", ""))
        values = pd.to_numeric(text.str.replace(",", "."), errors="coerce").astype(float)

    unreadable = ambiguous | ~(missing | (values.abs() < np.finfo(np.float32).max))
    reasons = pd.Series("", column.index, dtype=object)
    reasons[unreadable] = [
        f"{column.name} {cell!r} is "
        + (
            "ambiguous: write it with a decimal point and no thousands mark"
            if unsure
            else "not a number"
        )
        for cell, unsure in zip(column[unreadable], ambiguous[unreadable], strict=True)
    ]
    return values.mask(unreadable), reasons


def _listed(columns: Iterable) -> str:
    return ", ".join(map(repr, columns))


def is_temperature(name: str) -> bool:
    """Say whether a column's name is `temperature_K`, however it is written."""
    return plain_name(name) == plain_name(TEMPERATURE)
