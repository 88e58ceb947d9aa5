"""Check each row of a user's table, and say why any cannot be used."""

from collections.abc import Sequence

import pandas as pd
from rdkit import Chem

from qmolprop import progress
from qmolprop.chem.bonds import breakable_bonds
from qmolprop.chem.molecules import parse
from qmolprop.data import columns
from qmolprop.errors import InputError

_LOWEST_PLAUSIBLE_K = 150


def check_rows(
    table: pd.DataFrame,
    smiles_column: str | None,
    descriptors: Sequence[str],
    *,
    targets: Sequence[str] = (),
    bond_task: bool,
) -> pd.DataFrame:
    """Return `smiles`, the numeric columns under the names asked for, and `error` (or "").

    A target may be missing; a descriptor may not. A bond task adds `bond_index` and `bond_type`.
    """
    smiles = table[columns.smiles_column(table, smiles_column)]
    rows = pd.DataFrame(
        {"smiles": [s.strip() if isinstance(s, str) else "" for s in smiles]}, table.index
    )
    needed = [*descriptors, *(["bond_index"] if bond_task else [])]
    problems = []
    for name in (*needed, *targets):
        rows[name], unreadable = columns.to_numbers(table[columns.require_column(table, name)])
        problems.append(unreadable)
        if name in needed:
            problems.append(_where(rows[name].isna(), f"{name} is missing"))
        if columns.is_temperature(name):
            reason = (
                f"{name} is under {_LOWEST_PLAUSIBLE_K}: it looks like Celsius, and must be kelvin"
            )
            problems.append(_where(rows[name] < _LOWEST_PLAUSIBLE_K, reason))

    errors, bond_types = {}, {}
    for text in progress.track(rows["smiles"].unique(), "Checking molecules"):
        try:
            mol = parse(text)
        except InputError as refusal:
            errors[text] = str(refusal)
        else:
            bond_types[text] = _bond_types(mol) if bond_task else {}
    error = rows["smiles"].map(errors).astype(object).fillna("")
    if bond_task:
        pairs = zip(rows["smiles"].tolist(), rows["bond_index"].tolist(), strict=True)
        rows["bond_type"] = [bond_types.get(text, {}).get(index, "") for text, index in pairs]
        problems += _bond_problems(table, rows["bond_type"])
        rows["bond_index"] = rows["bond_index"].where(rows["bond_type"] != "", -1).astype(int)
    for problem in problems:
        error = error.where(error != "", problem)
    return rows.assign(error=error)


def _bond_types(mol: Chem.Mol) -> dict[int, str]:
    return {bond.bond_index: bond.bond_type for bond in breakable_bonds(mol)}


def _bond_problems(table: pd.DataFrame, found: pd.Series) -> list[pd.Series]:
    problems = [_where(found == "", "bond_index is not that of an acyclic single bond")]
    if claimed := columns.find_column(table, "bond_type"):

        def elements(types: pd.Series) -> pd.Series:
            return types.map(
                {t: "-".join(sorted(str(t).strip().lower().split("-"))) for t in types.unique()}
            )

        claims = elements(table[claimed])
        wrong = claims.str.fullmatch("[a-z]{1,2}-[a-z]{1,2}") & (claims != elements(found))
        problems.append(_where(wrong, "bond_index points at another kind of bond than bond_type"))
    return problems


def _where(mask: pd.Series, reason: str) -> pd.Series:
    return mask.map({True: reason, False: ""}).astype(object)
