"""The one training loop, and batched prediction."""

from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from qmolprop import progress
from qmolprop.errors import InputError
from qmolprop.features.graph_rows import GraphRows
from qmolprop.nn.batches import Inputs, collate
from qmolprop.nn.checkpoints import Checkpoint, TrainingState
from qmolprop.nn.muon import Muon
from qmolprop.nn.seeding import seeded

_ATOMS_PER_PASS = 1024  # keeps a layer's activations in the processor's cache
_ROWS_PER_PASS = 1024


@dataclass(frozen=True)
class Schedule:
    """How to train. With `decay` the rate warms up briefly, then falls linearly to zero.

    `tolerances` may give each output an error that costs nothing, for labels known to be rough.
    """

    epochs: int
    _: KW_ONLY
    batch_size: int = 128
    learning_rate: float = 1e-3
    weight_decay: float = 0.0
    optimizer: Literal["adam", "muon"] = "adam"
    loss: Literal["mse", "mae"] = "mse"
    decay: bool = True
    tolerances: tuple[float, ...] = ()


def encoder_schedule(epochs: int, batch_size: int, learning_rate: float) -> Schedule:
    """Return what suits the gated encoder: Muon with weight decay, on the absolute error."""
    return Schedule(
        epochs,
        batch_size=batch_size,
        learning_rate=learning_rate,
        weight_decay=0.1,
        optimizer="muon",
        loss="mae",
    )


def train(
    network: nn.Module,
    inputs: Inputs,
    targets: NDArray[np.float32],
    schedule: Schedule,
    *,
    seed: int = 0,
    units: NDArray[np.int64] | None = None,
    validation: tuple[Inputs, NDArray[np.float32]] | None = None,
    checkpoint_dir: Path | None = None,
) -> NDArray[np.float64]:
    """Train `network` in place; return `(epochs, 2)` training and validation losses.

    `targets` is `(rows, outputs)`, NaN where unknown. Rows with the same number in `units` are
    batched together and count as one towards the batch size. With `validation` the network ends
    with the weights of its best epoch. With `checkpoint_dir`, a repeated call resumes, and gives
    the result of an uninterrupted run.
    """
    device = next(network.parameters()).device
    state, checkpoint = TrainingState(network, _optimizers(network, schedule)), None
    if checkpoint_dir is not None:
        checkpoint = Checkpoint(
            checkpoint_dir, state, inputs, targets, schedule, seed, units, validation
        )
        checkpoint.restore()
    unit = np.arange(len(targets)) if units is None else np.unique(units, return_inverse=True)[1]
    with progress.task("Training", schedule.epochs) as advance:
        advance(len(state.history))
        while len(state.history) < schedule.epochs:
            rng = np.random.default_rng([seed, len(state.history)])
            with seeded(int(rng.integers(2**31)), device):
                batches = _shuffled_batches(unit, schedule.batch_size, rng)
                loss = _run_epoch(state, inputs, targets, batches, schedule)
            validation_loss = np.nan
            if validation is not None:
                predicted = torch.tensor(predict(network, validation[0]))
                validation_loss = _loss(predicted, torch.tensor(validation[1]), schedule).item()
                if all(validation_loss < earlier for _, earlier in state.history):
                    state.best = {name: x.clone() for name, x in network.state_dict().items()}
            state.history.append([loss, validation_loss])
            if checkpoint:
                checkpoint.save(is_last=len(state.history) == schedule.epochs)
            advance(note=f"loss {loss:.4g}")
    if state.best:
        network.load_state_dict(state.best)
    return np.array(state.history).reshape(-1, 2)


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


def torch_device(name: str) -> torch.device:
    """Return the device to train on, or raise `InputError`."""
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"Cannot use the device {name!r}: {str(error).splitlines()[0]}") from error


def _run_epoch(
    state: TrainingState,
    inputs: Inputs,
    targets: NDArray,
    batches: list[NDArray],
    schedule: Schedule,
) -> float:
    """Take a step on each batch; return the mean loss."""
    network, device = state.network.train(), next(state.network.parameters()).device
    total = torch.zeros((), device=device)
    for step, rows in enumerate(batches):
        predicted = network(collate(inputs[rows], device))
        loss = _loss(predicted, torch.tensor(targets[rows], device=device), schedule)
        loss.backward()
        done = (len(state.history) + (step + 0.5) / len(batches)) / schedule.epochs
        _step(state.optimizers, schedule, done)
        total += loss.detach()
    if not total.isfinite():
        raise InputError("Training stopped: the loss is not finite. Lower the learning rate.")
    return total.item() / len(batches)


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
    if schedule.tolerances:
        errors = (errors.abs() - errors.new_tensor(schedule.tolerances)).relu()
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
