"""How the words of a command line become options."""

from collections import Counter
from typing import Any

from typer.core import TyperCommand

from qmolprop.errors import InputError

_LIST_FLAGS = ("--target-columns", "--descriptors-columns", "--models", "--properties", "--parts")


class Command(TyperCommand):
    """Takes a list as Chemprop does, `--target-columns a b`, and refuses a repeated option."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        args = _repeat_list_flags(args)
        _, _, given = self.make_parser(ctx).parse_args(args=list(args))
        for option, count in Counter(given).items():
            if count > 1 and not option.multiple:  # Typer would keep the last, in silence
                raise InputError(
                    f"{' or '.join(option.opts)} is given {count} times. Give it once."
                )
        return super().parse_args(ctx, args)


def _repeat_list_flags(arguments: list[str]) -> list[str]:
    result: list[str] = []
    for argument in arguments:
        if len(result) > 1 and result[-2] in _LIST_FLAGS and not argument.startswith("-"):
            result.append(result[-2])
        result.append(argument)
    return result
