"""The classes that a stored file may name. The names are part of the format."""

from functools import cache

from qmolprop.lazy import import_name

# Name in a file -> where the class lives. A model's own class goes by its name in `models.table`.
_PARTS = {
    "gnn": "models.neural.graph_networks.GNN",
    "hybrid": "models.neural.hybrid.Hybrid",
    "molecule-network": "models.neural.molecule_network.MoleculeNetwork",
    "kernel-ridge": "models.classical.kernel_ridge.KernelRidge",
    "delta": "models.meta.delta.Delta",
    "search": "models.meta.search.Search",
    "reduced": "models.meta.reduced.Reduced",
    "conformal": "models.meta.conformal.Conformal",
    "both-scalers": "models.quantum.multiple_kernels.BothScalers",
    "qubit-scaler": "models.quantum.qubit_scaler.QubitScaler",
    "reducer": "models.scaling.Reducer",
    "predictor": "models.predictor.Predictor",
    "encoder": "pretrained.encoder.PretrainedEncoder",
    "bond-model": "pretrained.bonds.model.BondModel",
    "bond-readout": "pretrained.bonds.readout.BondReadout",
    "level-correction": "pretrained.bonds.levels.LevelCorrection",
    "experiment-level": "pretrained.bonds.experiment.ExperimentLevel",
    "property-predictor": "pretrained.properties.predictor.PropertyPredictor",
    "property": "pretrained.properties.table.Property",
    "domain": "uncertainty.domain.Domain",
    "interval": "uncertainty.intervals.ScaledInterval",
    "featurizer": "features.featurizer.Featurizer",
    "curated": "datasets.curation.Curated",
    "circuit": "quantum.circuit.Circuit",
    "noise": "quantum.noise.NoiseModel",
}


def class_of_kind(kind: str) -> type:
    """Return the class that a file means by `kind`, or raise `KeyError`."""
    return import_name(_places()[kind])


@cache
def kind_of_class(cls: type) -> str | None:
    """Return the name under which a class is stored, if it can be."""
    place = f"{cls.__module__}.{cls.__name__}".removeprefix("qmolprop.")
    return next((kind for kind, other in _places().items() if other == place), None)


@cache
def _places() -> dict[str, str]:
    models = import_name("models.table.MODELS")
    own = {name: model.place for name, model in models.items()}
    return {name: place for name, place in own.items() if place not in _PARTS.values()} | _PARTS
