"""The one training loop, and batched prediction."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from qmolprop import progress
from qmolprop.errors import InputError
from qmolprop.features.graphs import GraphRows
from qmolprop.nn.batches import Inputs, collate
from qmolprop.nn.muon import Muon

State = dict[str, Tensor]
_ATOMS_PER_PASS = 1024  # keeps a layer's activations in the processor's cache
_ROWS_PER_PASS = 1024


@dataclass(frozen=True)
class Schedule:
    """How to train. With `decay` the rate warms up briefly, then falls linearly to zero."""

    epochs: int
    batch_size: int = 128
    learning_rate: float = 1e-3
    weight_decay: float = 0.0
    optimizer: Literal["adam", "muon"] = "adam"
    loss: Literal["mse", "mae"] = "mse"
    decay: bool = True


def train(
    network: nn.Module,
    inputs: Inputs,
    targets: NDArray[np.float32],
    schedule: Schedule,
    *,
    seed: int = 0,
    units: NDArray[np.int64] | None = None,
    validation: tuple[Inputs, NDArray[np.float32]] | None = None,
    resume: State | None = None,
    on_epoch: Callable[[State], None] | None = None,
) -> NDArray[np.float64]:
    """Train `network` in place; return `(epochs, 2)` training and validation losses.

    `targets` is `(rows, outputs)`, NaN where unknown. Rows with the same number in `units` are
    batched together and count as one towards the batch size. With `validation` the network ends
    with the weights of its best epoch. `on_epoch` is given all that is needed to go on; passing
    that as `resume` gives the result of an uninterrupted run.
    """
    device = next(network.parameters()).device
    optimizers = _optimizers(network, schedule)
    history: list[list[float]] = []
    best: State = {}
    if resume:
        history, best = _restore(resume, network, optimizers)
    unit = np.arange(len(targets)) if units is None else np.unique(units, return_inverse=True)[1]

    with progress.task("Training", schedule.epochs) as advance, torch.random.fork_rng():
        advance(len(history))
        while len(history) < schedule.epochs:
            rng = np.random.default_rng([seed, len(history)])
            torch.manual_seed(rng.integers(2**31))
            batches = _shuffled_batches(unit, schedule.batch_size, rng)
            network.train()
            total = torch.zeros((), device=device)
            for step, rows in enumerate(batches):
                predicted = network(collate(inputs[rows], device))
                loss = _loss(predicted, torch.tensor(targets[rows], device=device), schedule)
                loss.backward()
                done = (len(history) + (step + 0.5) / len(batches)) / schedule.epochs
                _step(optimizers, schedule, done)
                total += loss.detach()
            losses = [total.item() / len(batches), np.nan]
            if not np.isfinite(losses[0]):
                raise InputError(
                    "Training stopped: the loss is not finite. Lower the learning rate."
                )
            if validation is not None:
                predicted = torch.tensor(predict(network, validation[0]))
                losses[1] = _loss(predicted, torch.tensor(validation[1]), schedule).item()
                if all(losses[1] < earlier for _, earlier in history):
                    best = {name: value.clone() for name, value in network.state_dict().items()}
            history.append(losses)
            if on_epoch:
                on_epoch(_snapshot(network, optimizers, history, best))
            advance(note=f"loss {losses[0]:.4g}")
    if best:
        network.load_state_dict(best)
    return np.array(history).reshape(-1, 2)


@torch.no_grad()
def predict(network: nn.Module, inputs: Inputs) -> NDArray[np.float32]:
    """Return the network's output for each row, working through them in small passes."""
    if network.training:
        network.eval()
    device = next(network.parameters()).device
    if isinstance(inputs, GraphRows):
        distinct, graph = np.unique(inputs.graph, return_inverse=True)
        sizes = inputs.graphs.sizes[distinct]
        passes = _members((np.cumsum(sizes) // _ATOMS_PER_PASS)[graph])
    else:
        passes = _members(np.arange(len(inputs)) // _ROWS_PER_PASS)
    outputs = np.concatenate(
        [network(collate(inputs[rows], device)).cpu().numpy() for rows in passes]
    )
    return outputs[np.argsort(np.concatenate(passes))]


def _members(label: NDArray[np.int64]) -> list[NDArray[np.int64]]:
    """Return the rows that carry each label, in the order of the labels."""
    order = np.argsort(label, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(label[order])) + 1)


def _shuffled_batches(unit: NDArray, batch_size: int, rng: np.random.Generator) -> list[NDArray]:
    count = unit.max() + 1
    # Batches of equal size: a last batch of a few rows would take a full step on noise.
    return _members((rng.permutation(count) * -(-count // batch_size) // count)[unit])


def _loss(predicted: Tensor, targets: Tensor, schedule: Schedule) -> Tensor:
    known = ~targets.isnan()
    errors = (predicted - targets.nan_to_num()) * known
    return (errors.square() if schedule.loss == "mse" else errors.abs()).sum() / known.sum()


def _optimizers(network: nn.Module, schedule: Schedule) -> list[torch.optim.Optimizer]:
    trained = [p for p in network.parameters() if p.requires_grad]
    rate, decay = schedule.learning_rate, schedule.weight_decay
    if schedule.optimizer == "adam":
        return [torch.optim.AdamW(trained, rate, weight_decay=decay, fused=True)]
    matrices = [p for p in trained if p.ndim == 2 and min(p.shape) >= 16]
    others = [p for p in trained if p.ndim != 2 or min(p.shape) < 16]
    adam = torch.optim.AdamW(others, rate, weight_decay=0, fused=True)
    return [Muon(matrices, rate, decay), adam] if matrices else [adam]


def _step(optimizers: list[torch.optim.Optimizer], schedule: Schedule, done: float) -> None:
    factor = min(done / 0.02, (1 - done) / 0.98) if schedule.decay else 1.0
    for optimizer in optimizers:
        for group in optimizer.param_groups:
            group["lr"] = schedule.learning_rate * factor
        optimizer.step()
        optimizer.zero_grad()


def _snapshot(network: nn.Module, optimizers: list, history: list, best: State) -> State:
    state = {f"network/{name}": value for name, value in network.state_dict().items()}
    state |= {f"best/{name}": value for name, value in best.items()}
    for number, optimizer in enumerate(optimizers):
        for index, values in optimizer.state_dict()["state"].items():
            state |= {f"optimizer{number}/{index}/{key}": value for key, value in values.items()}
    return state | {"history": torch.tensor(history, dtype=torch.float64)}


def _restore(state: State, network: nn.Module, optimizers: list) -> tuple[list, State]:
    def part(prefix: str) -> State:
        return {k.removeprefix(prefix): v for k, v in state.items() if k.startswith(prefix)}

    network.load_state_dict(part("network/"))
    for number, optimizer in enumerate(optimizers):
        saved: dict[int, State] = {}
        for name, value in part(f"optimizer{number}/").items():
            index, key = name.split("/")
            saved.setdefault(int(index), {})[key] = value
        optimizer.load_state_dict(optimizer.state_dict() | {"state": saved})
    return state["history"].tolist(), part("best/")
