"""The one cache, by which all interrupted work resumes.

An entry is named after the content of all that its value depends on, so a stale one is never
found. It carries a checksum, so a damaged one counts as absent.
"""

import dataclasses
import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from qmolprop.files import replacing
from qmolprop.storage.tree import Arrays, decode, encode, settings_and_fitted

CHECKPOINTS = ".checkpoints"  # the cache inside an output folder, until the results are written
_DIGEST_BYTES = hashlib.sha256().digest_size


class CacheEntry:
    """The place in `folder` for the value that `inputs` determine."""

    def __init__(self, folder: Path, *inputs: object) -> None:
        self.path = Path(folder) / f"{content_key(inputs)}.entry"

    def load(self) -> Any:
        """Return the value, or None if there is none or it is damaged."""
        # Read whole: a mapped file could not be replaced on Windows.
        content = self.path.read_bytes() if self.path.exists() else b""
        checksum, body = content[:_DIGEST_BYTES], content[_DIGEST_BYTES:]
        if hashlib.sha256(body).digest() != checksum:
            return None
        arrays = safetensors.numpy.load(body)
        return decode(json.loads(arrays["tree"].tobytes()), arrays)

    def save(self, value: object) -> None:
        """Keep a value: plain data, arrays, tables, or any model that can be stored."""
        arrays: Arrays = {}
        tree = json.dumps(encode(value, arrays)).encode()
        body = safetensors.numpy.save(arrays | {"tree": np.frombuffer(tree, dtype=np.uint8)})
        with replacing(self.path) as scratch:
            scratch.write_bytes(hashlib.sha256(body).digest() + body)


def cached[T](folder: Path | None, inputs: object, compute: Callable[[], T]) -> T:
    """Return what `compute` gives, from `folder` if a call with these `inputs` has finished."""
    if folder is None:
        return compute()
    entry = CacheEntry(folder, inputs)
    value = entry.load()
    if value is None:
        value = compute()
        entry.save(value)
    return value


def content_key(inputs: object) -> str:
    """Return a name that only equal inputs share."""
    digest = hashlib.sha256()
    for piece in _content(inputs):
        digest.update(hashlib.sha256(piece).digest())
    return digest.hexdigest()[:32]


def _content(value: Any) -> Iterator[bytes]:
    """Yield bytes that equal values share in any process, which their pickles do not."""
    if isinstance(value, np.memmap):  # as joblib hands a large array to a worker
        value = np.asarray(value)
    yield type(value).__name__.encode()
    if isinstance(value, np.ndarray) and value.dtype != object:
        yield from (f"{value.dtype}{value.shape}".encode(), value.tobytes())
    elif isinstance(value, Mapping):
        yield from _content(list(value.items()))
    elif isinstance(value, list | tuple | np.ndarray):
        yield str(len(value)).encode()
        for item in value:
            yield from _content(item)
    elif hasattr(value, "named_modules"):
        settings = {name: _plain_attributes(module) for name, module in value.named_modules()}
        weights = {name: tensor.cpu().numpy() for name, tensor in value.state_dict().items()}
        yield from _content((settings, weights))
    elif dataclasses.is_dataclass(value) or hasattr(value, "get_params"):
        yield from _content(settings_and_fitted(value))
    else:
        yield repr(value).encode()


def _plain_attributes(module: object) -> dict[str, object]:
    """Return what a torch module does beside its weights: its class, dropout, noise and so on."""
    return {"class": type(module).__name__} | {
        name: item
        for name, item in vars(module).items()
        if name != "training"
        and (isinstance(item, int | float | str | tuple) or dataclasses.is_dataclass(item))
    }
