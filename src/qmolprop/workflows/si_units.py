"""`qmolprop predict --units si`."""

import re
from typing import Any

import numpy as np

from qmolprop.pretrained.heads import Head
from qmolprop.pretrained.properties.equations import Equation, andrade, antoine
from qmolprop.pretrained.properties.predictor import Queries, shipped_property_predictor
from qmolprop.pretrained.properties.table import VAPOR_PRESSURE, VISCOSITY
from qmolprop.tables.rows import Rows

_NUMBER = re.compile(r"_(?:pred|lower|upper|measured|neighbour\d+_value)")
_EQUATIONS = {"antoine": (antoine, VAPOR_PRESSURE), "andrade": (andrade, VISCOSITY)}


def converted(results: dict[str, Any]) -> dict[str, Any]:
    """Return the columns with each property's in plain SI units, and named so."""
    properties, found = [p for p in shipped_property_predictor().reported if p.si], {}
    for name, column in results.items():
        p = next((p for p in properties if name.startswith(f"{p.name}_")), None)
        if p and p.si:
            ending = name.removeprefix(p.name)
            name = p.si.name + ending
            if _NUMBER.fullmatch(ending):
                column = p.si.factor * (10 ** np.minimum(column, 99) if p.is_log10 else column)
                column = column + p.si.offset
        found[name] = column
    return found


def equations(rows: Rows, queries: Queries | None, head: Head) -> dict[str, Any]:
    """Return each equation's constants and range, and whether the molecule is in its domain."""
    model, found = shipped_property_predictor(), {}
    for name, (fit, target) in _EQUATIONS.items():
        constants, flags = np.empty((5, 0)), np.empty(0, dtype=object)
        if queries:
            constants = np.array(fit(model, queries.embedding, head))
            flags = model.structure_flags(queries.embedding, target)
        for part, column in zip(Equation._fields, constants, strict=True):
            found[f"{name}_{part}"] = np.append(column, np.nan)[rows.molecule_numbers]
        reasons = np.append(flags, "")[rows.molecule_numbers]
        found[f"{name}_in_domain"] = (reasons == "") & rows.is_usable
        found[f"{name}_domain_reason"] = reasons
    return found
