"""The kernel's walks over a block: each applies one step, or the steps of two gates at once.

Real steps do so little that moving the amplitudes takes most of their time. Two gates in one walk
move them half as often.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

MOVE = np.dtype(
    [
        *((name, np.int64) for name in ("target", "second_target")),  # bits in a block, or 0
        *((name, np.int64) for name in ("inner_mask", "inner_value")),  # controls in a block
        *((name, np.int64) for name in ("outer_mask", "outer_value")),  # and outside it
        # The first gate's steps where the second's target is 0 and 1, and then the reverse.
        *((name, np.int64) for name in ("step", "step_1", "second_step", "second_step_1")),
        ("is_real", np.bool_),
    ],
    align=True,
)


class Action(NamedTuple):
    """Step `number` acts on the `target` qubit wherever the `conditions` give qubits' values."""

    number: int
    target: int
    conditions: dict[int, int]
    is_real: bool


def moves_of(gates: Sequence[list[Action]], inner: dict[int, int]) -> NDArray:
    """Return the moves of gates in order. `inner` gives each qubit of a block its bit there."""
    rows, waiting = [], [actions for actions in reversed(gates) if actions]
    while waiting:
        first = waiting.pop()
        if waiting and (joint := _joint_moves(first, waiting[-1], inner)):
            rows += joint
            waiting.pop()
        else:
            rows += [
                _move([target], conditions, [number], is_real, inner)
                for number, target, conditions, is_real in first
            ]
    return np.array(rows, dtype=MOVE)


def _joint_moves(first: list[Action], second: list[Action], inner: dict[int, int]) -> list[tuple]:
    """Return none unless both gates are real, and act on all of the same amplitudes."""
    both, targets = first + second, (first[0].target, second[0].target)
    if targets[0] == targets[1] or not all(action.is_real for action in both):
        return []
    values: dict[int, set[int]] = {}
    for action in both:
        for qubit in action.conditions.keys() - set(targets):
            values.setdefault(qubit, set()).add(action.conditions[qubit])
    fixed = {qubit for qubit, seen in values.items() if len(seen) == 1}
    if not all(fixed <= action.conditions.keys() for action in both):
        return []
    rows = []
    for setting in product(*values.values()):
        conditions = dict(zip(values, setting, strict=True))
        numbers = [
            action.number
            for actions, other in ((first, targets[1]), (second, targets[0]))
            for bit in (0, 1)
            for action in actions
            if action.conditions.items() <= (conditions | {other: bit}).items()
        ]
        if len(numbers) < 4:  # one of the gates does nothing to some of these amplitudes
            return []
        rows.append(_move(targets, conditions, numbers, True, inner))
    return rows


def _move(
    targets: Sequence[int],
    conditions: dict[int, int],
    steps: list[int],
    is_real: bool,
    inner: dict[int, int],
) -> tuple:
    """Return a row of `MOVE`, from one target and its step, or from two and their four."""
    bits, steps = [*map(inner.get, targets), 0][:2], [*steps, 0, 0, 0][:4]
    return *bits, *_masks(conditions, inner), *steps, is_real


def _masks(conditions: dict[int, int], inner: dict[int, int]) -> list[int]:
    """Return the bits that are looked at and their values: in a block, and then outside it."""
    inside = [(inner[qubit], value) for qubit, value in conditions.items() if qubit in inner]
    outside = [(1 << qubit, value) for qubit, value in conditions.items() if qubit not in inner]
    return [
        total
        for bits in (inside, outside)
        for total in (sum(bit for bit, _ in bits), sum(bit * value for bit, value in bits))
    ]
