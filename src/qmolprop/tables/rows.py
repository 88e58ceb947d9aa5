"""Check each row of a user's table, and say why any cannot be used."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from rdkit import Chem

from qmolprop import progress
from qmolprop.chem.bonds import Bond, breakable_bonds, radicals, same_radicals
from qmolprop.chem.molecules import parse
from qmolprop.chem.names import resolve
from qmolprop.errors import InputError
from qmolprop.tables import columns

_LOWEST_PLAUSIBLE_K, _HIGHEST_K = 150, 1000
_OTHER_TEMPERATURE = re.compile(
    "t(?:emp|emperature)?(?:k|kelvin|c|degc|celsius)|t|temp|temperature"
)
_BOND_TYPE = re.compile("[a-z]{1,2}-[a-z]{1,2}")


def check_rows(
    table: pd.DataFrame,
    smiles_column: str | None,
    descriptors: Sequence[str],
    *,
    targets: Sequence[str] = (),
    bond_task: bool,
    names: bool = False,
) -> pd.DataFrame:
    """Return `smiles`, the numeric columns under the names asked for, and `error` (or "").

    A target may be missing; a descriptor may not. A bond task adds `bond_index` and `bond_type`,
    and checks the index against the table's own `bond_type` and fragments, if it has them. With
    `names`, names and CAS numbers are looked up, and `taken_as` says what they were taken for.
    """
    rows = pd.DataFrame(
        {"smiles": _texts(table[columns.smiles_column(table, smiles_column)])}, table.index
    )
    needed = [*descriptors, *(["bond_index"] if bond_task else [])]
    problems = []
    for name in (*needed, *targets):
        rows[name], unreadable = columns.to_numbers(table[columns.require_column(table, name)])
        problems.append(unreadable)
        if name in needed:
            problems.append(_where(rows[name].isna(), f"{name} is missing"))
        if columns.is_temperature(name):
            problems.append(_implausible(rows[name]))

    texts = rows["smiles"]
    checked = {text: _check(text, names) for text in progress.track(texts.unique(), "Checking")}
    found = pd.DataFrame([checked[text] for text in texts], rows.index, ["smiles", "name", "error"])
    error = found["error"].astype(object)
    if names:
        rows = rows.assign(smiles=found["smiles"], taken_as=found["name"])
    if bond_task:
        found = pd.DataFrame(_check_bonds(table, rows, error), rows.index, ["type", "problem"])
        rows["bond_type"] = found["type"]
        rows["bond_index"] = rows["bond_index"].where(found["type"] != "", -1).astype(int)
        problems.append(found["problem"])
    for problem in problems:
        error = error.where(error != "", problem)
    return rows.assign(error=error)


def temperatures(table: pd.DataFrame, default_K: float) -> tuple[NDArray[np.float64], list[str]]:
    """Return each row's `temperature_K`, or the default where it has none, and any problem."""
    if not _LOWEST_PLAUSIBLE_K <= default_K <= _HIGHEST_K:
        raise InputError(
            f"The temperature must be in kelvin, from {_LOWEST_PLAUSIBLE_K} to {_HIGHEST_K}, "
            f"not {default_K:g}. 40 degrees Celsius is 313.15."
        )
    name = columns.find_column(table, columns.TEMPERATURE)
    if name is None:
        return np.full(len(table), float(default_K)), [""] * len(table)
    values, unreadable = columns.to_numbers(table[name])
    problems = unreadable.where(unreadable != "", _implausible(values))
    problems[values > _HIGHEST_K] = f"{name} is over the limit of {_HIGHEST_K}"
    return values.fillna(default_K).to_numpy(copy=True), problems.tolist()


def check_no_other_temperature(table: pd.DataFrame) -> None:
    """Raise `InputError` where falling back on a default would ignore the user's temperatures."""
    others = [name for name in table if _OTHER_TEMPERATURE.fullmatch(columns.plain_name(name))]
    if others and columns.find_column(table, columns.TEMPERATURE) is None:
        raise InputError(
            f"The column {others[0]!r} looks like a temperature. To use it, give it in kelvin and "
            f"call it {columns.TEMPERATURE}. To ignore it, set the temperature (--temperature)."
        )


def _implausible(kelvin: pd.Series) -> pd.Series:
    low = f"{kelvin.name} is under {_LOWEST_PLAUSIBLE_K}: it looks like Celsius, and must be kelvin"
    is_low = kelvin < _LOWEST_PLAUSIBLE_K
    if is_low.sum() > kelvin.count() / 2:  # then its 160 is Celsius too
        return _where(kelvin.notna(), low.replace("is under", "is mostly under"))
    return _where(is_low, low)


def _check(text: str, names: bool) -> tuple[str, str, str]:
    """Return the SMILES, what a name was taken for, and the reason for any refusal."""
    try:
        smiles, name = resolve(text) if names else (text, "")
        parse(smiles)
    except InputError as error:
        return text, "", str(error)
    return str(smiles), f"{name}: {smiles}" * bool(name), ""


def _check_bonds(
    table: pd.DataFrame, rows: pd.DataFrame, errors: pd.Series
) -> Iterator[tuple[str, str]]:
    """Yield each row's bond type, and any problem with its index."""

    @lru_cache(maxsize=1000)
    def bonds_of(smiles: str) -> tuple[Chem.Mol, dict[int, Bond]]:
        mol = parse(smiles)
        return mol, {bond.bond_index: bond for bond in breakable_bonds(mol)}

    names = (columns.find_column(table, name) for name in ("bond_type", "fragment1", "fragment2"))
    claims = [_texts(table[name]) if name else [""] * len(table) for name in names]
    lines = zip(rows["smiles"], rows["bond_index"], errors, *claims, strict=True)
    for smiles, index, error, kind, *fragments in progress.track(
        lines, "Checking bonds", len(rows)
    ):
        mol, bonds = (None, {}) if error else bonds_of(smiles)
        bond, elements = bonds.get(index), "-".join(sorted(kind.lower().split("-")))
        if bond is None:
            yield "", "bond_index is not that of an acyclic single bond"
        elif _BOND_TYPE.fullmatch(elements) and elements != bond.bond_type.lower():
            yield "", "bond_index points at another kind of bond than bond_type"
        elif all(fragments) and not same_radicals(radicals(mol, bond), fragments):
            yield "", "bond_index does not lead to fragment1 and fragment2"
        else:
            yield bond.bond_type, ""


def _texts(column: pd.Series) -> list[str]:
    return [cell.strip() if isinstance(cell, str) else "" for cell in column]


def _where(mask: pd.Series, reason: str) -> pd.Series:
    return mask.map({True: reason, False: ""}).astype(object)
