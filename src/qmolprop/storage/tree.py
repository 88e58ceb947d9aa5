"""Objects as a tree of JSON values beside named arrays.

The tree names objects by their kind in a fixed list, so decoding runs no code from a file.
"""

import dataclasses
import hashlib
import io
import math
from typing import Any

import numpy as np

from qmolprop.errors import InputError
from qmolprop.storage.kinds import class_of_kind, kind_of_class

Arrays = dict[str, np.ndarray]

_SIZES = ("width", "hidden", "n_layers", "n_members", "n_inputs", "n_qubits", "depth", "shape")


def encode(value: Any, arrays: Arrays) -> Any:
    """Return the tree of `value`, adding its arrays to `arrays`."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):  # JSON has no infinity
        return {"float": str(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return [encode(item, arrays) for item in value]
    if isinstance(value, tuple):
        return {"tuple": encode(list(value), arrays)}
    if isinstance(value, dict):
        return {"dict": {key: encode(item, arrays) for key, item in value.items()}}
    if isinstance(value, np.ndarray):
        if value.dtype == object:
            return {"strings": value.tolist()}
        key = str(len(arrays))
        arrays[key] = np.array(value, order="C")
        return {"array": key}
    # Torch and pandas are told by their methods, since importing them here would slow each start.
    if hasattr(value, "state_dict"):
        return encode({key: item.cpu().numpy() for key, item in value.state_dict().items()}, arrays)
    if hasattr(value, "to_parquet"):
        return {"table": encode(np.frombuffer(value.to_parquet(), dtype=np.uint8), arrays)}
    return _encode_object(value, arrays)


def decode(node: Any, arrays: Arrays) -> Any:
    """Return the value that `encode` described."""
    match node:
        case list():
            return [decode(item, arrays) for item in node]
        case {"float": text}:
            return float(text)
        case {"tuple": items}:
            return tuple(decode(items, arrays))
        case {"dict": items}:
            return {key: decode(item, arrays) for key, item in items.items()}
        case {"strings": items}:
            return np.array(items, dtype=object)
        case {"array": key}:
            return arrays[key]
        case {"table": content}:
            import pandas as pd

            return pd.read_parquet(io.BytesIO(decode(content, arrays).tobytes()))
        case {"kind": kind, "settings": settings, "fitted": fitted}:
            cls = class_of_kind(kind)
            model = getattr(cls, "from_data", cls)(**decode({"dict": settings}, arrays))
            for name in filter(_is_fitted_name, fitted):
                setattr(model, name, decode(fitted[name], arrays))
            if "network_" in fitted:
                _restore_network(model)
            return model
        case dict():
            raise ValueError(f"an entry has the unknown keys {list(node)}")
    return node


def weights_checksum(weights: Arrays) -> str:
    """Return the SHA-256 of the arrays in the order of their names. It is part of the format."""
    digest = hashlib.sha256()
    for name in sorted(weights):
        digest.update(np.ascontiguousarray(weights[name]).data)
    return digest.hexdigest()


def settings_and_fitted(value: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return a dataclass's or an estimator's arguments, and what it has learnt."""
    if hasattr(value, "to_data"):
        return value.to_data(), {}
    if dataclasses.is_dataclass(value):
        settings = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    else:
        settings = value.get_params(deep=False)
    return settings, {name: item for name, item in vars(value).items() if _is_fitted_name(name)}


def _encode_object(value: Any, arrays: Arrays) -> dict:
    if type(value).__name__ == "FrozenEstimator":  # only a fit needs it frozen
        value = value.estimator
    cls: type = type(value)
    kind = kind_of_class(cls)
    if kind is None:
        raise InputError(f"A {type(value).__name__} cannot be stored in a model file.")
    settings, fitted = settings_and_fitted(value)
    return {
        "kind": kind,
        "settings": encode(settings, arrays)["dict"],
        "fitted": encode(fitted, arrays)["dict"],
    }


def _restore_network(model: Any) -> None:
    """Turn `network_` from its stored weights into the module that the model builds."""
    import torch

    state = {name: torch.tensor(array) for name, array in model.network_.items()}
    _check_sizes(model, max(len(state), *(n for tensor in state.values() for n in tensor.shape)))
    with torch.random.fork_rng(devices=[]):
        model.network_ = model.build().eval()
    model.network_.load_state_dict(state)


def _check_sizes(model: Any, limit: int) -> None:
    """Refuse a network that is larger than its weights, before building it would use up memory."""
    for name, value in getattr(model, "__dict__", {}).items():
        if name.rstrip("_") in _SIZES and np.max(value or 0) > limit:
            raise ValueError(f"{name} is {value}, which the weights do not bear out")
        if name == "base":
            _check_sizes(value, limit)


def _is_fitted_name(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")
