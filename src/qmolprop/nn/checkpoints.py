"""A training's state between epochs, so that an interrupted one goes on where it stopped."""

import time
from dataclasses import dataclass, field
from pathlib import Path

import torch
from torch import Tensor, nn

from qmolprop.quantum.expectations import Execution
from qmolprop.storage.cache import CacheEntry

_SECONDS_BETWEEN_SAVES = 5.0


@dataclass
class TrainingState:
    """`history` has each epoch's training and validation loss; `best` the best one's weights."""

    network: nn.Module
    optimizers: list[torch.optim.Optimizer]
    history: list[list[float]] = field(default_factory=list)
    best: dict[str, Tensor] = field(default_factory=dict)


class Checkpoint:
    """The cache entry of one training: of this network, as it starts, on these `inputs`."""

    def __init__(self, folder: Path, state: TrainingState, *inputs: object) -> None:
        self._entry = CacheEntry(folder, state.network, inputs, Execution.of().key)
        self._state = state
        self._saved_at = time.monotonic()

    def restore(self) -> None:
        """Bring the state to the last saved epoch, if there is one."""
        if (saved := self._entry.load()) is None:
            return
        state = self._state
        state.network.load_state_dict(_tensors(saved["network"]))
        state.history, state.best = saved["history"], _tensors(saved["best"])
        for optimizer, moments in zip(state.optimizers, saved["optimizers"], strict=True):
            by_parameter = {int(number): _tensors(values) for number, values in moments.items()}
            optimizer.load_state_dict(optimizer.state_dict() | {"state": by_parameter})

    def save(self, is_last: bool) -> None:
        """Write the state, unless one was written moments ago. A long training's last is kept."""
        is_due = time.monotonic() - self._saved_at >= _SECONDS_BETWEEN_SAVES
        if not is_due and not (is_last and self._entry.path.exists()):
            return
        state = self._state
        moments = [
            {str(number): _arrays(values) for number, values in each.state_dict()["state"].items()}
            for each in state.optimizers
        ]
        self._entry.save(
            {
                "network": state.network,
                "optimizers": moments,
                "history": state.history,
                "best": _arrays(state.best),
            }
        )
        self._saved_at = time.monotonic()


def _arrays(tensors: dict[str, Tensor]) -> dict:
    return {name: tensor.cpu().numpy() for name, tensor in tensors.items()}


def _tensors(arrays: dict) -> dict[str, Tensor]:
    return {name: torch.tensor(array) for name, array in arrays.items()}
