"""Which of several models a setting belongs to."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from inspect import get_annotations, signature
from typing import Any

from qmolprop.errors import InputError, check_choice
from qmolprop.models.catalog import Recipe

# These mean the same to every model that has them.
_UNIVERSAL = (
    *("random_state", "device", "epochs", "strategy"),
    *("n_qubits", "noise", "shots", "circuit", "entanglement"),
)


def with_settings(recipes: Sequence[Recipe], settings: Mapping[str, Any]) -> list[Recipe]:
    """Give `LABEL.NAME` to that model, and a bare `NAME` to all that have it in one meaning."""
    changed = list(recipes)
    for key, value in sorted(settings.items(), key=lambda item: "." in item[0]):
        name = key.rpartition(".")[2]
        for place in owners(recipes, key):
            recipe = changed[place]
            changed[place] = replace(recipe, settings=recipe.settings | {name: value})
    return changed


def owners(recipes: Sequence[Recipe], key: str) -> list[int]:
    """Return the places of the recipes that a setting is for, or raise `InputError`."""
    label, _, name = key.rpartition(".")
    if label:
        check_choice("model label", label, list(dict.fromkeys(r.name for r in recipes)))
    parts = {place: r.parts() for place, r in enumerate(recipes) if label in ("", r.name)}
    check_choice(
        "setting",
        name,
        sorted({name for own in parts.values() for part in own for name in part.get_params(False)}),
    )
    meanings = {
        place: _introducer(type(part), name)
        for place, own in parts.items()
        for part in reversed(own)
        if name in part.get_params(False)
    }
    if name not in _UNIVERSAL and len(set(meanings.values())) > 1:
        labels = list(dict.fromkeys(recipes[place].name for place in meanings))
        raise InputError(
            f"{name} means different things to {' and '.join(labels)}. "
            f"Say whose it is, as in {labels[0]}.{name}."
        )
    left_out = [
        recipes[place].name
        for place in parts
        if place not in meanings and recipes[place].family != "classical"
    ]
    if name in ("circuit", "feature_map") and left_out:
        raise InputError(
            f"{left_out[0]} takes no {name}. Say whose it is, as in "
            f"{recipes[min(meanings)].name}.{name}."
        )
    return list(meanings)


def _introducer(cls: type, name: str) -> type:
    """Return the most basic class that has this setting: all below it share its meaning."""
    having = [
        base
        for base in cls.__mro__
        if name in get_annotations(base) or name in signature(base.__init__).parameters  # type: ignore[misc]
    ]
    return having[-1] if having else cls
