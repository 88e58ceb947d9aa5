"""`qmolprop predict --sites` and `--draw`: each basic or acidic site, with its own pKa."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from qmolprop.chem.ionisation import acid_kind, base_kind
from qmolprop.chem.numbering import AtomNames
from qmolprop.pretrained.heads import Head
from qmolprop.pretrained.properties.network import ACID, BASE
from qmolprop.pretrained.properties.predictor import Queries, shipped_property_predictor
from qmolprop.tables.rows import Rows
from qmolprop.uncertainty.estimates import Estimate

if TYPE_CHECKING:
    from qmolprop.reports.molecule_picture import Mark

SITE_PKA, ATOM_INDEX = "site_pka", "atom"
_TYPES = {BASE: ("base", base_kind), ACID: ("acid", acid_kind)}


def site_lines(
    rows: Rows, queries: Queries | None, names: dict[int, AtomNames], head: Head
) -> pd.DataFrame:
    """List each row's bases and then its acids, the strongest first. A row with none has a line.

    The index is the row's position. `ATOM_INDEX` counts in the predicted molecule, or is -1.
    """
    sites = pd.concat(_sites(rows, queries, kind, head) for kind in _TYPES)
    lines = pd.DataFrame({"molecule": rows.molecule_numbers}).reset_index(names="position")
    lines = lines.merge(sites, how="left", on="molecule").set_index("position")
    lines[ATOM_INDEX] = lines[ATOM_INDEX].fillna(-1).astype(int)
    atoms = [names[at].of_atom(atom) if atom >= 0 else "" for at, atom in lines[ATOM_INDEX].items()]
    lines.insert(0, "site_atom", atoms)
    flag, texts = f"{SITE_PKA}_in_domain", ["site_type", "site_group", f"{SITE_PKA}_domain_reason"]
    lines[flag] = lines[flag].eq(True)
    return lines.drop(columns="molecule").fillna(dict.fromkeys(texts, ""))


def site_marks(lines: pd.DataFrame) -> list[Mark]:
    """Return the marks to draw for one molecule's `site_lines`."""
    from qmolprop.reports.molecule_picture import Mark  # matplotlib is slow to import

    parts = [f"{SITE_PKA}_{part}" for part in ("pred", "lower", "upper", "in_domain")]
    return [
        Mark(f"{line['site_atom']} {line['site_type']}", *line[parts], int(line[ATOM_INDEX]))
        for _, line in lines[lines[ATOM_INDEX] >= 0].iterrows()
    ]


def _sites(rows: Rows, queries: Queries | None, kind: int, head: Head) -> pd.DataFrame:
    site_type, group_of = _TYPES[kind]
    molecules = atoms = np.empty(0, dtype=np.int64)
    estimate = Estimate.empty()
    if queries:
        part = queries.embedding.parts[kind]
        molecules, atoms = part.rows.graph, part.atoms
        estimate = shipped_property_predictor().estimate_sites(queries.embedding, kind, head)
    places = zip(molecules.tolist(), atoms.tolist(), strict=True)
    groups = np.array([group_of(rows.molecules[m].mol, atom) for m, atom in places], dtype=object)
    found = {"molecule": molecules, ATOM_INDEX: atoms, "site_type": site_type, "site_group": groups}
    order = np.argsort(-kind * estimate.values.round(3), kind="stable")
    return pd.DataFrame(found | estimate.columns(SITE_PKA)).iloc[order]
