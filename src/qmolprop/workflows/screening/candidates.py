"""All that a screen finds out about each candidate, before any ranking."""

from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from rdkit import Chem
from rdkit.Chem import Descriptors

from qmolprop.chem.amines import amines
from qmolprop.chem.drawing import sketch
from qmolprop.features.graphs import build_graphs
from qmolprop.tables.conditions import TEMPERATURE
from qmolprop.tables.pipeline import RowPipeline
from qmolprop.units import CELSIUS_ZERO_K
from qmolprop.workflows.properties import predict_rows
from qmolprop.workflows.screening.weakest_bond import WEAKEST_BOND, weakest_hydrogens

if TYPE_CHECKING:
    from qmolprop.pretrained.properties.embedding import MoleculeEmbedding

CURVE_DEGC = list(range(20, 141, 10))
PAGE_ONLY = ["sketch", "curves"]


class _Chemistry(NamedTuple):
    amine_classes: str
    capacity_mol_per_mol: float
    capacity_mol_per_kg: float
    molar_mass: float
    nitrosamine_risk: bool


def assess(pipeline: RowPipeline, for_page: bool, chunk: pd.DataFrame) -> pd.DataFrame:
    """Return the columns of `predict`, the chemistry and the weakest bond, numbered from 0."""
    rows = pipeline(chunk)
    results, embedding = predict_rows(pipeline, rows)
    mols = [molecule.mol for molecule in rows.molecules]
    types = _Chemistry.__annotations__ | {"nitrosamine_risk": "boolean"}
    each = pd.DataFrame(map(_chemistry, mols), columns=_Chemistry._fields).astype(types)
    graphs = embedding.molecules.graphs if embedding else build_graphs([])
    each = each.assign(**weakest_hydrogens(rows.molecules, graphs))
    if for_page and embedding:
        each = each.assign(sketch=[sketch(mol) for mol in mols], curves=_curves(embedding))
    each = each.reindex(rows.molecule_numbers).reset_index(drop=True)
    flag = f"{WEAKEST_BOND}_in_domain"
    return pd.DataFrame(results).join(each.assign(**{flag: each[flag].eq(True)}))


def _chemistry(mol: Chem.Mol) -> _Chemistry:
    found, mass = amines(mol), Descriptors.MolWt(mol)
    kinds = Counter(f"hindered {amine.kind}" if amine.hindered else amine.kind for amine in found)
    classes = [f"{count} {kind}" if count > 1 else kind for kind, count in sorted(kinds.items())]
    capacity = sum(amine.capacity for amine in found)
    return _Chemistry(
        amine_classes="; ".join(classes),
        capacity_mol_per_mol=capacity,
        capacity_mol_per_kg=1000 * capacity / mass,
        molar_mass=mass,
        nitrosamine_risk=any(amine.kind == "secondary" for amine in found),
    )


def _curves(embedding: MoleculeEmbedding) -> list[dict[str, list[int]]]:
    """Return each molecule's temperature-dependent values over `CURVE_DEGC`, in hundredths."""
    from qmolprop.pretrained.properties.predictor import Queries, shipped_property_predictor

    model, count = shipped_property_predictor(), len(embedding.molecules)
    kelvin = np.array(CURVE_DEGC) + CELSIUS_ZERO_K
    values = model.values(
        Queries(embedding, np.arange(count).repeat(len(kelvin)), np.tile(kelvin, count))
    )
    curves = {
        p.name: (100 * values[p.name].clip(-1e6, 1e6))
        .round()
        .astype(int)
        .reshape(count, -1)
        .tolist()
        for p in model.properties
        if TEMPERATURE.name in p.limits
    }
    return [{name: each[number] for name, each in curves.items()} for number in range(count)]
