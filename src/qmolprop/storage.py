"""The model file format: a folder with `model.json` and `weights.safetensors`.

The manifest is a tree of plain values. It names arrays by key, and objects by their name in
`_KINDS`, so loading runs no code from the file.
"""

import dataclasses
import hashlib
import json
import math
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import safetensors
import safetensors.numpy
import torch

from qmolprop.errors import InputError
from qmolprop.files import replacing

FORMAT_VERSION = 1
MANIFEST, WEIGHTS = "model.json", "weights.safetensors"
MAX_MANIFEST_BYTES = 100 << 20
_DAMAGE = (
    OSError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    RuntimeError,
    safetensors.SafetensorError,
)
_SIZES = ("width", "hidden", "n_layers", "n_members", "n_inputs", "n_qubits", "depth", "shape")

# Name in the file -> where the class lives today. The names are part of the format.
_KINDS = {
    "vqr": "models.quantum.variational.VQR",
    "qnn": "models.quantum.variational.QNN",
    "qcnn": "models.quantum.variational.QCNN",
    "qrf": "models.quantum.variational.QRF",
    "qsvr": "models.classical.support_vector.QSVR",
    "svr": "models.classical.support_vector.SVR",
    "rf": "models.classical.trees.RandomForest",
    "gbm": "models.classical.trees.GradientBoosting",
    "mlp": "models.neural.classical.MLP",
    "gnn": "models.neural.classical.GNN",
    "hybrid": "models.neural.hybrid.Hybrid",
    "bondnet": "models.neural.bond_network.BondNetwork",
    "molecule-network": "models.neural.molecule_network.MoleculeNetwork",
    "kernel-ridge": "models.classical.support_vector.KernelRidge",
    "auto": "models.meta.auto.Auto",
    "linear": "models.meta.stacking.Linear",
    "stack": "models.meta.stacking.Stack",
    "mkl": "models.quantum.multiple_kernels.MKL",
    "both-scalers": "models.quantum.multiple_kernels.BothScalers",
    "painn": "models.neural.classical.PaiNNRegressor",
    "delta": "models.meta.delta.Delta",
    "level-correction": "pretrained.bonds.levels.LevelCorrection",
    "median": "models.meta.wrappers.Median",
    "search": "models.meta.wrappers.Search",
    "reduced": "models.meta.wrappers.Reduced",
    "conformal": "models.meta.conformal.Conformal",
    "domain": "uncertainty.domain.Domain",
    "reducer": "models.scaling.Reducer",
    "qubit-scaler": "models.scaling.QubitScaler",
    "predictor": "models.predictor.Predictor",
    "bond-predictor": "pretrained.bonds.predictor.BondPredictor",
    "property-predictor": "pretrained.properties.predictor.PropertyPredictor",
    "featurizer": "features.featurizer.Featurizer",
    "noise": "quantum.noise.NoiseModel",
}
_NAMES = {f"qmolprop.{place}": name for name, place in _KINDS.items()}


def save(model: object, path: str | Path, *, overwrite: bool = False) -> None:
    """Write a fitted model into the folder `path`."""
    folder = Path(path)
    check_vacant(folder, overwrite)
    arrays: dict[str, np.ndarray] = {}
    tree = _encode(model, arrays)
    weights = safetensors.numpy.save(arrays)
    manifest = {
        "format": "qmolprop",
        "format_version": FORMAT_VERSION,
        "weights_sha256": hashlib.sha256(weights).hexdigest(),
        "model": tree,
    }
    with replacing(folder / MANIFEST) as manifest_file, replacing(folder / WEIGHTS) as weights_file:
        manifest_file.write_text(json.dumps(manifest, indent=1) + "\n", encoding="utf-8")
        weights_file.write_bytes(weights)


def check_vacant(folder: Path, overwrite: bool) -> None:
    """Raise `InputError` if saving into `folder` would replace a model unasked."""
    if (folder / MANIFEST).exists() and not overwrite:
        raise InputError(f"{folder} already holds a model. Choose another folder, or overwrite it.")


def load(path: str | Path) -> Any:
    """Return the model that `save`, or `qmolprop train`, wrote into the folder `path`."""
    folder = Path(path).parent if Path(path).name in (MANIFEST, WEIGHTS) else Path(path)
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder} holds no model: it has no {MANIFEST}.")
    try:
        _check_sizes(folder)
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{folder} is in format version {manifest['format_version']}, and this release "
                f"reads up to {FORMAT_VERSION}. Upgrade qmolprop."
            )
        weights = (folder / WEIGHTS).read_bytes()
        if hashlib.sha256(weights).hexdigest() != manifest["weights_sha256"]:
            raise ValueError(f"{WEIGHTS} does not match its checksum")
        return _decode(manifest["model"], safetensors.numpy.load(weights))
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"The model in {folder} is damaged: {error!r}") from error


def _check_sizes(folder: Path) -> None:
    if (folder / MANIFEST).stat().st_size > MAX_MANIFEST_BYTES:
        raise ValueError(f"{MANIFEST} is over the limit of {MAX_MANIFEST_BYTES >> 20} MB")
    if (folder / WEIGHTS).stat().st_size > psutil.virtual_memory().total / 2:
        raise InputError(f"{folder / WEIGHTS} is over the limit: half of this machine's memory.")


def _check_shape(settings: Any, limit: int) -> None:
    """Refuse a network that is larger than its weights, before building it would use up memory."""
    for name, value in getattr(settings, "__dict__", {}).items():
        if name.rstrip("_") in _SIZES and np.max(value or 0) > limit:
            raise ValueError(f"{name} is {value}, which the weights do not bear out")
        if name == "base":
            _check_shape(value, limit)


def _encode(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):  # JSON has no infinity
        return {"float": str(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return [_encode(item, arrays) for item in value]
    if isinstance(value, tuple):
        return {"tuple": _encode(list(value), arrays)}
    if isinstance(value, dict):
        return {"dict": {key: _encode(item, arrays) for key, item in value.items()}}
    if isinstance(value, torch.nn.Module):
        return _encode({key: item.numpy() for key, item in value.state_dict().items()}, arrays)
    if isinstance(value, np.ndarray):
        if value.dtype == object:
            return {"strings": value.tolist()}
        arrays[key := str(len(arrays))] = np.array(value, order="C")
        return {"array": key}
    if type(value).__name__ == "FrozenEstimator":  # only a fit needs it frozen
        value = value.estimator
    name = _NAMES.get(f"{type(value).__module__}.{type(value).__name__}")
    if name is None:
        raise InputError(f"A {type(value).__name__} cannot be stored in a model file.")
    if dataclasses.is_dataclass(value):
        settings = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    else:
        settings = value.get_params(deep=False)
    fitted = {key: item for key, item in vars(value).items() if _is_fitted_name(key)}
    return {
        "kind": name,
        "settings": _encode(settings, arrays)["dict"],
        "fitted": _encode(fitted, arrays)["dict"],
    }


def _decode(node: Any, arrays: dict[str, np.ndarray]) -> Any:
    match node:
        case list():
            return [_decode(item, arrays) for item in node]
        case {"float": text}:
            return float(text)
        case {"tuple": items}:
            return tuple(_decode(items, arrays))
        case {"dict": items}:
            return {key: _decode(item, arrays) for key, item in items.items()}
        case {"strings": items}:
            return np.array(items, dtype=object)
        case {"array": key}:
            return arrays[key]
        case {"kind": name, "settings": settings, "fitted": fitted}:
            module, _, class_name = _KINDS[name].rpartition(".")
            build = getattr(import_module(f"qmolprop.{module}"), class_name)
            model = build(**_decode({"dict": settings}, arrays))
            for key in filter(_is_fitted_name, fitted):
                setattr(model, key, _decode(fitted[key], arrays))
            if "network_" in fitted:
                state = {key: torch.tensor(array) for key, array in model.network_.items()}
                _check_shape(model, max(len(state), *(n for t in state.values() for n in t.shape)))
                with torch.random.fork_rng(devices=[]):
                    model.network_ = model.build().eval()
                model.network_.load_state_dict(state)
            return model
    return node


def _is_fitted_name(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")
