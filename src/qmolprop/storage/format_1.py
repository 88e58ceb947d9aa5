"""The migration from format 1, which rewrites a manifest's tree before it is decoded.

The numbers here are those that the releases of that format had in their code.
"""

from collections.abc import Callable
from math import inf, log10
from typing import Any

import numpy as np

from qmolprop.storage.kinds import class_of_kind
from qmolprop.storage.tree import Arrays, decode, encode, weights_checksum

# Format 1 has no checksum of its manifest, but it has no other fitted attributes than these.
_FITTED_NAMES = frozenset(
    """all_ atom_types_ bandwidth_ best_estimator_ best_params_ bond_task_ bond_types_ bulk_offset_
    bulk_scale_ children_ coef_ domain_ domains_ doubt_weights_ dual_coef_ estimator_ estimators_
    farthest_ feature_ feature_names_in_ flat_target_ half_width_ held_out_mae_ history_
    input_offset_ input_scale_ intercept_ knots_ known_ low_model_ mean_ median_ n_features_in_
    n_iter_ n_outputs_ n_qubits_ nearest_ network_ networks_ offset_ others_ positions_ projection_
    projections_ quantile_ quantiles_ qubits_ reducer_ roots_ scale_ scaler_ shape_ shifts_ support_
    target_offset_ target_scale_ threshold_ usual_gap_ value_ weights_""".split()  # noqa: SIM905
)
_RELEASED_ENCODER = "22e59beaf11c5147108e27a07195d09ef6eb7e5e2529529e6ebe16f69072bd25"
_BOND_RANGES = {"half_width_kcal_mol": (0.0, 5.0)}
_EXTREMENESS_UNITS = (5, 1, 5, 100, 100)  # they divided the fourth uncertainty feature
_LOG_ATMOSPHERE = log10(760)
_PROPERTIES: list[dict[str, Any]] = [
    {"name": "pka", "quantity": "pka", "label": "pKa", "unit": "", "loader": "",
     "error_unit": 3.0, "law": "strongest-site", "usual": 6.5, "decimals": 2, "easiest": (8,
     inf)},
    {"name": "viscosity_log10_cP", "quantity": "viscosity", "label": "viscosity", "unit": "cP",
     "loader": "", "error_unit": 0.5, "law": "avramov", "is_log10": True, "easiest": (-1.2, -1.2),
     "limits": {"temperature_K": (288.0, 328.15), "is_solid": (0, 0)},
     "extrapolation_share": 0.15},
    {"name": "vapor_pressure_log10_mmHg", "quantity": "vapor_pressure",
     "label": "vapour pressure", "unit": "mmHg", "loader": "", "error_unit": 2.5,
     "law": "clausius-clapeyron", "is_log10": True, "easiest": (_LOG_ATMOSPHERE, _LOG_ATMOSPHERE),
     "limits": {"temperature_K": (273.15, inf), "superheat_K": (-inf, 50)}},
    {"name": "boiling_point_degC", "quantity": "boiling_point", "label": "boiling point",
     "unit": "°C", "loader": "", "error_unit": 50.0, "law": "boiling-point", "easiest": (-inf,
     150)},
    {"name": "melting_point_degC", "quantity": "melting_point", "label": "melting point",
     "unit": "°C", "loader": "", "error_unit": 100.0, "law": "melting-point", "easiest": (-inf,
     50), "is_plentiful": True},
]  # fmt: skip


class _Node:
    """One object of the tree. `take` decodes an entry and removes it; `set` encodes some."""

    def __init__(self, node: dict, arrays: Arrays) -> None:
        self.settings, self.fitted, self.arrays = node["settings"], node["fitted"], arrays

    def raw(self, name: str) -> Any:
        """Remove an entry, and return its tree."""
        return (self.fitted if name.endswith("_") else self.settings).pop(name)

    def take(self, name: str) -> Any:
        return decode(self.raw(name), self.arrays)

    def set(self, **values: Any) -> None:
        for name, value in values.items():
            (self.fitted if name.endswith("_") else self.settings)[name] = encode(
                value, self.arrays
            )

    def domain(self, old: dict, measures: tuple[str, ...] = (), **changes: Any) -> Any:
        """Return a `Domain` from an old one, whose ranges were the size and then the measures."""
        values = decode({"dict": old["settings"]}, self.arrays)
        size, *ranges = zip(values["lowest"].tolist(), values["highest"].tolist(), strict=True)
        settings = {"ranges": dict(zip(measures, ranges, strict=True))} | changes
        return _new("domain", atom_types=values["atom_types"], heavy_atoms=size, **settings)


def migrate(tree: Any, arrays: Arrays) -> Any:
    """Return the tree in today's format, adding to `arrays` what it needs."""
    if isinstance(tree, list):
        return [migrate(item, arrays) for item in tree]
    if not isinstance(tree, dict):
        return tree
    tree = {key: migrate(item, arrays) for key, item in tree.items()}
    if tree.keys() != {"kind", "settings", "fitted"} or not isinstance(tree["kind"], str):
        return tree
    if unknown := tree["fitted"].keys() - _FITTED_NAMES:
        raise ValueError(f"it has the unknown entries {sorted(unknown)}")
    step = _STEPS.get(tree["kind"])
    return (step and step(_Node(tree, arrays))) or tree


def _new(kind: str, **settings: Any) -> Any:
    return class_of_kind(kind)(**settings)


def _interval(weights: Any, quantiles: Any) -> Any:
    return _new("interval", weights=np.atleast_1d(weights), quantiles=np.atleast_1d(quantiles))


def _conformal(node: _Node) -> None:
    node.set(interval_=_interval(1.0, node.take("half_width_")))


def _auto(node: _Node) -> None:
    node.set(intervals_=[_interval(1.0, width) for width in node.take("half_width_")])


def _predictor(node: _Node) -> None:
    """It was trained on molecules as written, and did not note which bonds it had seen."""
    kelvin = node.settings.pop("fixed_temperature_K", None)
    fixed = {} if kelvin is None else {"temperature_K": kelvin}
    measures = (*node.settings["featurizer"]["settings"]["columns"]["tuple"], *fixed)
    parts = (1, 1 if node.settings["bond_task"] else inf)  # it may have been trained on salts
    node.set(
        domains={
            name: node.domain(old, measures, fragments=parts)
            for name, old in node.raw("domains")["dict"].items()
        },
        fixed_conditions=fixed,
        standardisation="as-numbered-1" if node.settings["bond_task"] else "as-written",
    )


def _bond_predictor(node: _Node) -> dict:
    """Split it into the encoder and the read-out. The last scale was the quantum heads'."""
    weights = node.take("network_")
    members = {k: weights.pop(k) for k in list(weights) if k.startswith(("encoders.", "heads."))}
    for name in ("offset", "scale"):
        members[name], weights[name] = weights[name][:-1], weights[name][-1]
    scale = np.append(0.0, node.take("doubt_weights_"))  # it had no term for crowding
    atom_types = node.take("atom_types_")
    readout = {"kind": "bond-readout", "settings": {}, "fitted": {}}
    _Node(readout, node.arrays).set(
        encoder_checksum=weights_checksum(members),
        n_inputs=len(weights["centre"]),
        network_=weights,
        intervals_={
            head: {
                "bde": _interval(scale, by_group[:, 0]),
                "bdfe": _interval(scale, by_group[:, 1]),
            }
            for head, by_group in node.take("quantiles_").items()
        },
        domain_=_new(
            "domain",
            atom_types=atom_types,
            heavy_atoms=(1, 50),
            bond_types=node.take("bond_types_"),
            end_types=atom_types,
            ranges=_BOND_RANGES,
        ),
        dft_domain_=_new("domain", atom_types=atom_types, heavy_atoms=(1, 50)),
    )
    node.set(network_=members)
    encoder = {"kind": "encoder", "settings": node.settings, "fitted": node.fitted}
    return {
        "kind": "bond-model",
        "settings": {"encoder": encoder, "readout": readout},
        "fitted": {},
    }


def _level_correction(node: _Node) -> None:
    """It was fitted to the encoder that shipped, as `rebuild` took no other."""
    node.set(
        encoder_checksum=_RELEASED_ENCODER,
        interval_=_interval(node.take("doubt_weights_"), node.take("quantile_")),
        domain_=node.domain(
            node.raw("domain_"), bond_types=node.take("bond_types_"), ranges=_BOND_RANGES
        ),
    )


def _property_predictor(node: _Node) -> None:
    """Its lists had one place for each of five fixed properties."""
    names, ensembles = [p["name"] for p in _PROPERTIES], {"0": "basicity", "1": "physical"}
    scales = node.take("doubt_weights_").copy()
    scales[:, 3] /= _EXTREMENESS_UNITS
    domains = zip(_PROPERTIES, node.raw("domains_"), node.take("farthest_").tolist(), strict=True)
    node.set(
        properties=[_new("property", **p) for p in _PROPERTIES],
        standardisation="neutral-parent-2",
        network_={ensembles[key[0]] + key[1:]: x for key, x in node.take("network_").items()},
        projections_=dict(zip(ensembles.values(), node.take("projections_"), strict=True)),
        known_=dict(zip(names, node.take("known_"), strict=True)),
        least_distances_=dict(zip(names, node.take("nearest_").tolist(), strict=True)),
        domains_={
            p["name"]: node.domain(old, ranges=p.get("limits", {}) | {"distance": (0.0, farthest)})
            for p, old, farthest in domains
        },
        intervals_={
            head: dict(zip(names, map(_interval, scales, quantiles, strict=True), strict=True))
            for head, quantiles in node.take("quantiles_").items()
        },
    )


_STEPS: dict[str, Callable[[_Node], dict | None]] = {
    "conformal": _conformal,
    "auto": _auto,
    "predictor": _predictor,
    "bond-predictor": _bond_predictor,
    "level-correction": _level_correction,
    "property-predictor": _property_predictor,
}
