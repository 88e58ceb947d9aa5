"""Training property teachers on measurements, and one student on those and on their labels."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from qmolprop.features.graph_rows import GraphRows
from qmolprop.nn.batches import GraphBatch
from qmolprop.nn.seeding import seeded
from qmolprop.nn.training import Schedule, encoder_schedule, predict, torch_device, train
from qmolprop.parallel import run_jobs
from qmolprop.pretrained.encoder import PretrainedEncoder
from qmolprop.pretrained.properties.corpus import thinned
from qmolprop.pretrained.properties.network import (
    KIND,
    SITE_KINDS,
    WHOLE,
    PropertyNetwork,
    combined_pka,
)
from qmolprop.pretrained.properties.table import BOILING_POINT, PKA, Property
from qmolprop.rebuild.property_transfer import NO_SERIES
from qmolprop.tables.conditions import TEMPERATURE
from qmolprop.units import CELSIUS_ZERO_K, ROOM_TEMPERATURE_K

_NO_SITE_PKA = 40.0  # so weak that the row adds nothing to its molecule's
_MAX_POINTS = 12  # of one curve
_CURVE_DISCOUNT = 0.7  # each of a molecule's n values of a property weighs n to minus this
_COOL_K, _HOT_K, _HOT_SHARE_OF_BOILING = (273, 333), (200, 600), (0.65, 1.1)
_LEAST_RISE_K, _MOST_PKA_FALL = 2.0, 0.03  # from one member of a homologous series to the next
_DISAGREEMENT_WEIGHT = 0.15
_LAST_EPOCHS, _LAST_RATE = 0.3, 0.5  # of the first stage's


@dataclass(frozen=True, kw_only=True)
class PropertyPlan:
    """`n_recombined` is as `transfer_molecules` takes it."""

    n_teachers: int = 6
    dropout: float = 0.05
    teacher: Schedule = encoder_schedule(epochs=40, batch_size=256, learning_rate=3e-3)  # noqa: RUF009
    student: Schedule = encoder_schedule(epochs=50, batch_size=512, learning_rate=3e-3)  # noqa: RUF009
    n_recombined: int = 60_000
    taught_weight: float = 0.3

    def shortened(self) -> Self:
        """Return the plan for networks that have trained on most of the data already."""
        teacher, student = (
            replace(
                each,
                epochs=max(1, round(each.epochs * _LAST_EPOCHS)),
                learning_rate=each.learning_rate * _LAST_RATE,
            )
            for each in (self.teacher, self.student)
        )
        return replace(self, teacher=teacher, student=student)


class Networks(NamedTuple):
    teachers: list[PropertyNetwork]
    student: PropertyNetwork | None = None


class TrainingSet(NamedTuple):
    """A line is one of the `property_rows` at a temperature. Targets are as `InErrorUnits`."""

    row: NDArray[np.int64]
    temperature_K: NDArray[np.float64]
    targets: NDArray[np.float32]
    weights: NDArray[np.float32]


class InErrorUnits(nn.Module):
    """`(rows, 2 * properties)`: the values in their error units, and then the disagreements.

    A whole molecule's pKa is combined from its sites, so each of those must be in the batch once.
    """

    def __init__(self, network: PropertyNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, batch: GraphBatch) -> Tensor:
        network, (kind, warming_K) = self.network, batch.descriptors[:, KIND:].unbind(dim=1)
        outputs, disagreements, _ = network.split(network(batch))
        law_inputs = outputs[:, : len(network.laws.outputs)] * (kind == WHOLE)[:, None]
        values = network.laws.values(law_inputs, ROOM_TEMPERATURE_K + warming_K)
        for p in network.site_properties:
            sign = SITE_KINDS[p.law]
            own = network.site_pkas(outputs, p).masked_fill(kind != sign, -sign * _NO_SITE_PKA)
            combined = combined_pka(own, batch.row_graph, len(batch.sizes), sign)
            values[p.name] = torch.where(kind == WHOLE, combined[batch.row_graph], own)
        scaled = torch.stack([values[p.name] / p.error_unit for p in network.properties], dim=1)
        return torch.cat([scaled, disagreements], dim=1)


def untrained(
    properties: Sequence[Property], encoder: PretrainedEncoder, plan: PropertyPlan, seed: int
) -> Networks:
    """Return teachers that have only the bond encoder's messages."""
    with seeded(seed):
        size = encoder.width, encoder.n_layers
        teachers = [
            PropertyNetwork(properties, *size, plan.dropout) for _ in range(plan.n_teachers)
        ]
    for number, teacher in enumerate(teachers):
        teacher.encoder.atoms.messages.load_state_dict(encoder.member(number).messages.state_dict())
    return Networks(teachers)


def train_networks(
    start: Networks,
    rows: GraphRows,
    measured: pd.DataFrame,
    series: pd.Series,
    plan: PropertyPlan,
    *,
    device: str,
    seed: int,
    checkpoints: Path,
) -> Networks:
    """Train copies on these lines of the corpus. The same call resumes.

    The teachers label the molecules in the index of `series`, which has any homologous series.
    """
    fit = partial(_fit, rows=rows, device=device, checkpoints=checkpoints)
    values = measured_set(measured, start.teachers[0].properties)
    with_sites = _joined(values, _site_set(rows, values, start.teachers[0].properties))
    jobs = [
        partial(fit, t, with_sites, plan.teacher, seed + n) for n, t in enumerate(start.teachers)
    ]
    teachers = list(run_jobs(jobs, batch_size=1))
    taught = _taught_set(teachers, rows, series, device, seed)
    taught = taught._replace(weights=taught.weights * np.float32(plan.taught_weight))
    student = copy.deepcopy(start.student or teachers[0])
    for module in student.modules():
        if isinstance(module, nn.Dropout):
            module.p = 0.0
    return Networks(teachers, fit(student, _joined(values, taught), plan.student, seed))


def measured_set(table: pd.DataFrame, properties: Sequence[Property]) -> TrainingSet:
    """Give each measured value a line, but only a few points of a long curve."""
    columns = {p.name: column for column, p in enumerate(properties)}
    table = thinned(table[table["target"].isin(columns)], _MAX_POINTS)
    counts = table.groupby(["molecule", "target"])["value"].transform("size")
    targets, weights = _blank(len(table), properties)
    place = np.arange(len(table)), table["target"].map(columns).to_numpy()
    targets[place] = table["value"] / table["target"].map(
        {p.name: p.error_unit for p in properties}
    )
    weights[place] = table["weight"] * counts**-_CURVE_DISCOUNT
    molecules, kelvin = table["molecule"].to_numpy(), table[TEMPERATURE.name].to_numpy()
    return TrainingSet(molecules, kelvin, targets, weights)


def predict_lines(
    network: PropertyNetwork, rows: GraphRows, row: NDArray, temperature_K: NDArray
) -> NDArray[np.float32]:
    """Return `(lines, properties)` in error units."""
    found = predict(InErrorUnits(network), _inputs(rows, row, temperature_K))
    return found[:, : len(network.properties)]


def _site_set(rows: GraphRows, values: TrainingSet, properties: Sequence[Property]) -> TrainingSet:
    """Give a line with no target to each site of the molecules that have `values`."""
    sites = _sites_of(rows, values.row)
    kelvin = np.full(len(sites), ROOM_TEMPERATURE_K)
    return TrainingSet(sites, kelvin, *_blank(len(sites), properties))


def _taught_set(
    teachers: list[PropertyNetwork], rows: GraphRows, series: pd.Series, device: str, seed: int
) -> TrainingSet:
    """Label each site, and each molecule near room temperature and near its boiling point."""
    teachers = [copy.deepcopy(teacher).to(torch_device(device)) for teacher in teachers]
    properties, rng = teachers[0].properties, np.random.default_rng(seed)
    names, molecules = [p.name for p in properties], series.index.to_numpy()
    cool = rng.uniform(*_COOL_K, len(molecules))
    boiling = names.index(BOILING_POINT)
    boiling_degC = predict_lines(teachers[0], rows, molecules, cool)[:, boiling]
    boiling_K = boiling_degC * properties[boiling].error_unit + CELSIUS_ZERO_K
    hot = (boiling_K * rng.uniform(*_HOT_SHARE_OF_BOILING, len(molecules))).clip(*_HOT_K)
    sites = _sites_of(rows, molecules)
    row = np.concatenate([molecules, molecules, sites])
    kelvin = np.concatenate([cool, hot, np.full(len(sites), ROOM_TEMPERATURE_K)])
    each = np.stack([predict_lines(teacher, rows, row, kelvin) for teacher in teachers])
    values, spreads = each.mean(axis=0), each.std(axis=0)
    kinds = rows.descriptors[row, KIND:]
    is_own = kinds == [SITE_KINDS.get(p.law, WHOLE) for p in properties]
    has_site = np.abs(values * [p.error_unit for p in properties]) < _NO_SITE_PKA - 5
    applies = is_own | ((kinds == WHOLE) & has_site)
    _mend_series(values, applies, rows.graph[row], series, properties)
    # A label counts less the more the teachers disagree on it.
    usual = np.nanmedian(np.where(applies, spreads, np.nan), axis=0).clip(min=1e-6)
    trust = applies / (1 + spreads / usual)
    weights = np.hstack([trust, _DISAGREEMENT_WEIGHT * applies]).astype(np.float32)
    return TrainingSet(row, kelvin, np.hstack([values, spreads]), weights)


def _mend_series(
    values: NDArray,
    applies: NDArray,
    molecule: NDArray,
    series: pd.Series,
    properties: Sequence[Property],
) -> None:
    """Make a longer chain boil higher, and leave its bases as strong. `values` changes in place."""
    least_changes = {BOILING_POINT: _LEAST_RISE_K, PKA: -_MOST_PKA_FALL}
    lines = pd.DataFrame({"molecule": molecule, "series": series.loc[molecule].to_numpy()})
    for column, p in enumerate(properties):
        if p.name in least_changes:
            own = lines[applies[:, column] & (lines["series"] != NO_SERIES)]
            keys = [own["series"], own.groupby("molecule").cumcount()]  # follows each site
            rise = own.groupby(keys).cumcount() * least_changes[p.name] / p.error_unit
            values[own.index, column] = (values[own.index, column] - rise).groupby(
                keys
            ).cummax() + rise


def _fit(
    network: PropertyNetwork,
    lines: TrainingSet,
    schedule: Schedule,
    seed: int,
    *,
    rows: GraphRows,
    device: str,
    checkpoints: Path,
) -> PropertyNetwork:
    network, inputs = copy.deepcopy(network), _inputs(rows, lines.row, lines.temperature_K)
    train(
        InErrorUnits(network).to(torch_device(device)),
        inputs,
        lines.targets,
        replace(schedule, accelerated=True),
        seed=seed,
        weights=lines.weights,
        units=inputs.graph,
        checkpoint_dir=checkpoints,
    )
    return network.cpu()


def _inputs(rows: GraphRows, row: NDArray, temperature_K: NDArray) -> GraphRows:
    """The last descriptor is 0 at room temperature, so that a row of padding has finite values."""
    warming_K = temperature_K - ROOM_TEMPERATURE_K
    return rows[row].with_descriptors(np.column_stack([rows.descriptors[row], warming_K]))


def _sites_of(rows: GraphRows, molecules: NDArray) -> NDArray[np.int64]:
    return np.flatnonzero((rows.descriptors[:, KIND] != WHOLE) & np.isin(rows.graph, molecules))


def _blank(n_lines: int, properties: Sequence[Property]) -> tuple[NDArray, NDArray]:
    shape = n_lines, 2 * len(properties)
    return np.full(shape, np.nan, dtype=np.float32), np.zeros(shape, dtype=np.float32)


def _joined(*sets: TrainingSet) -> TrainingSet:
    return TrainingSet(*map(np.concatenate, zip(*sets, strict=True)))
