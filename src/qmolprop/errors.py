"""The one exception that stands for a mistake in what the user gave us."""

from collections.abc import Collection


class InputError(ValueError):
    """Bad input. The message names the cause, and the CLI prints it without a traceback."""


def check_choice(what: str, name: object, choices: Collection[str]) -> None:
    """Raise `InputError`, listing the choices, unless `name` is one of them."""
    if not isinstance(name, str) or name not in choices:
        raise InputError(f"Unknown {what} {name!r}. Choose from: {', '.join(choices)}.")
