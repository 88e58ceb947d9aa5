"""The model file format: a folder with `model.json` and `weights.safetensors`."""

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

import psutil
import safetensors
import safetensors.numpy

from qmolprop.errors import InputError
from qmolprop.files import check_outputs, replacing_all
from qmolprop.storage.tree import Arrays, decode, encode

FORMAT_VERSION = 2
MANIFEST, WEIGHTS = "model.json", "weights.safetensors"
MAX_MANIFEST_BYTES = 100 << 20
_DAMAGE = (
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    RuntimeError,
    safetensors.SafetensorError,
)


def save(model: object, path: str | Path, *, overwrite: bool = False) -> None:
    """Write a fitted model into the folder `path`."""
    check_vacant(Path(path), overwrite)
    arrays: Arrays = {}
    tree = encode(model, arrays)
    weights = safetensors.numpy.save(arrays)
    manifest = {
        "format": "qmolprop",
        "format_version": FORMAT_VERSION,
        "weights_sha256": hashlib.sha256(weights).hexdigest(),
        "model": tree,
    }
    manifest["manifest_sha256"] = manifest_checksum(manifest)
    lines = json.dumps(manifest).replace('{"kind": ', '\n{"kind": ')  # a line for each object
    with replacing_all(Path(path)) as scratch:
        (scratch / MANIFEST).write_text(lines + "\n", encoding="utf-8")
        (scratch / WEIGHTS).write_bytes(weights)


def check_vacant(folder: Path, overwrite: bool) -> None:
    """Raise `InputError` if `folder` cannot take a model, or would lose one unasked."""
    check_outputs([folder / MANIFEST, folder / WEIGHTS])
    if (folder / MANIFEST).exists() and not overwrite:
        raise InputError(f"{folder} already holds a model. Choose another folder, or overwrite it.")


def load(path: str | Path) -> Any:
    """Return the model that `save`, or `qmolprop train`, wrote into the folder `path`."""
    folder = Path(path).parent if Path(path).name in (MANIFEST, WEIGHTS) else Path(path)
    for name in (MANIFEST, WEIGHTS):
        if not (folder / name).is_file():
            raise InputError(f"{folder} holds no model: it has no {name}.")
    try:
        manifest, arrays = _read_checked(folder)
        tree = manifest["model"]
        if manifest["format_version"] == 1:
            from qmolprop.storage.format_1 import migrate

            tree = migrate(tree, arrays)
        return decode(tree, arrays)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"The model in {folder} is damaged: {error!r}") from error


def manifest_checksum(manifest: dict) -> str:
    """Return the SHA-256 of all other entries. Indentation and line endings do not count."""
    entries = {key: value for key, value in manifest.items() if key != "manifest_sha256"}
    return hashlib.sha256(json.dumps(entries, separators=(",", ":")).encode()).hexdigest()


def _read_checked(folder: Path) -> tuple[dict, Arrays]:
    if (folder / MANIFEST).stat().st_size > MAX_MANIFEST_BYTES:
        raise ValueError(f"{MANIFEST} is over the limit of {MAX_MANIFEST_BYTES >> 20} MB")
    if (folder / WEIGHTS).stat().st_size > _memory_bytes() / 2:
        raise InputError(f"{folder / WEIGHTS} is over the limit: half of this machine's memory.")
    manifest = json.loads((folder / MANIFEST).read_bytes())
    if manifest["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{folder} is in format version {manifest['format_version']}, and this release "
            f"reads up to {FORMAT_VERSION}. Upgrade qmolprop."
        )
    has_checksum = manifest["format_version"] != 1 or "manifest_sha256" in manifest
    if has_checksum and manifest_checksum(manifest) != manifest["manifest_sha256"]:
        raise ValueError(f"{MANIFEST} does not match its checksum")
    weights = (folder / WEIGHTS).read_bytes()
    if hashlib.sha256(weights).hexdigest() != manifest["weights_sha256"]:
        raise ValueError(f"{WEIGHTS} does not match its checksum")
    return manifest, safetensors.numpy.load(weights)


@cache
def _memory_bytes() -> int:
    return psutil.virtual_memory().total
