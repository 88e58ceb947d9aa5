"""Finding a table's columns whatever their case and punctuation."""

import re
from collections.abc import Iterable

import pandas as pd

from qmolprop.errors import InputError
from qmolprop.tables.numbers import as_text

_NAME_COLUMNS = (
    *("name", "names", "compound", "compoundname", "chemical", "chemicalname", "substance"),
    *("amine", "amines", "aminename", "solvent", "abbreviation", "candidate"),
)
_ABOUT_SMILES = re.compile("(has|^is|valid)smiles|smiles(ok|valid|check|status|source|len)")
_IDENTIFIER_RANKS = {
    **dict.fromkeys(("inchi", "stdinchi", "standardinchi"), 4),
    **dict.fromkeys(("cas", "casno", "casnumber", "casrn"), 3),
    **dict.fromkeys(_NAME_COLUMNS, 2),
    "inchikey": 1,
}


def plain_name(name: object) -> str:
    """Return a column's name without case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", str(name).casefold())


def smiles_rank(name: object) -> int:
    """Say how surely a column's name means SMILES: 0 not at all, 3 beyond doubt."""
    name = plain_name(name)
    if "smiles" in name and not _ABOUT_SMILES.search(name):
        return 3 if name == "smiles" else 2
    return 1 if name in ("molecule", "smi") else 0


def name_rank(name: object) -> int:
    """Say how well a column of this name identifies compounds, where there are no SMILES."""
    return _IDENTIFIER_RANKS.get(plain_name(name), 0)


def is_name_column(name: object) -> bool:
    """Say whether a column of this name holds what people call the compounds."""
    return plain_name(name) in _NAME_COLUMNS


def compound_names(table: pd.DataFrame) -> list[str]:
    """Return each row's names and identifiers as one text, which is empty if it has none."""
    names = [
        as_text(cells).tolist()
        for heading, cells in table.items()
        if is_name_column(heading) or plain_name(heading) in ("id", "label")
    ]
    return [" · ".join(filter(None, own)) for own in zip([""] * len(table), *names, strict=True)]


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


def split_names(table: pd.DataFrame, values: Iterable[str]) -> list[str]:
    """Return the columns in values such as "a,b". A column's own commas are no separators."""
    names = []
    for value in values:
        parts = value.split(",")
        while parts:
            runs = (",".join(parts[:count]) for count in range(len(parts), 1, -1))
            name = next((run for run in runs if "," in str(find_column(table, run))), parts[0])
            names.append(name.strip())
            del parts[: name.count(",") + 1]
    return [name for name in names if name]


def _listed(columns: Iterable) -> str:
    return ", ".join(map(repr, columns))
