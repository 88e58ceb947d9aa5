"""The one training loop, and batched prediction."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from qmolprop import progress
from qmolprop.errors import InputError
from qmolprop.features.graph_rows import GraphRows
from qmolprop.nn.batches import Batch, BatchSize, GraphBatch, Inputs, collate
from qmolprop.nn.checkpoints import Checkpoint, TrainingState
from qmolprop.nn.cuda_graphs import RecordedStep
from qmolprop.nn.muon import Muon
from qmolprop.nn.seeding import seeded

_ATOMS_PER_PASS = 1024  # keeps a layer's activations in the processor's cache
_ATOMS_PER_GPU_PASS = 32_768
_ROWS_PER_PASS = 1024
_BFLOAT16_SHAPES = 64  # oneDNN compiles code for each shape, so sizes are multiples of this


@dataclass(frozen=True)
class Schedule:
    """How to train. With `decay` the rate warms up briefly, then falls linearly to zero.

    `tolerances` may give each output an error that costs nothing, for labels known to be rough.
    `accelerated` pads the batches and rounds the products: as a CUDA graph on a GPU, or in bfloat16
    on a processor that has it. It suits a graph network whose steps depend only on the shapes.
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
    accelerated: bool = False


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
    weights: NDArray[np.float32] | None = None,
    units: NDArray[np.int64] | None = None,
    validation: tuple[Inputs, NDArray[np.float32]] | None = None,
    checkpoint_dir: Path | None = None,
) -> NDArray[np.float64]:
    """Train `network` in place; return `(epochs, 2)` training and validation losses.

    `targets` is `(rows, outputs)`, NaN where unknown, and `weights` says how much each counts.
    Rows with the same number in `units` are batched together and count as one towards the batch
    size. With `validation` the network ends as it was after its best epoch. With `checkpoint_dir`,
    a repeated call resumes, and gives the result of an uninterrupted run.
    """
    device = next(network.parameters()).device
    labels = _labels(targets, weights)
    is_recorded = schedule.accelerated and device.type == "cuda"
    state, checkpoint = TrainingState(network, _optimizers(network, schedule, is_recorded)), None
    if checkpoint_dir is not None:
        checkpoint = Checkpoint(
            checkpoint_dir, state, inputs, labels, schedule, seed, units, validation
        )
        checkpoint.restore()
    unit = np.arange(len(targets)) if units is None else np.unique(units, return_inverse=True)[1]
    step = _Step(state, schedule, is_recorded)
    with progress.task("Training", schedule.epochs) as advance:
        advance(len(state.history))
        while len(state.history) < schedule.epochs:
            rng = np.random.default_rng([seed, len(state.history)])
            with seeded(int(rng.integers(2**31)), device):
                batches = _shuffled_batches(unit, schedule.batch_size, rng)
                loss = _run_epoch(step, inputs, labels, batches)
            validation_loss = np.nan
            if validation is not None:
                predicted = torch.tensor(predict(network, validation[0]))
                expected = torch.tensor(_labels(validation[1]))
                validation_loss = _Loss(schedule)(predicted, expected).item()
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
        atoms_per_pass = _ATOMS_PER_PASS if device.type == "cpu" else _ATOMS_PER_GPU_PASS
        passes = _members((np.cumsum(sizes) // atoms_per_pass)[graph])
    else:
        passes = _members(np.arange(len(inputs)) // _ROWS_PER_PASS)
    outputs = np.concatenate(
        [network(collate(inputs[rows], device)).cpu().numpy() for rows in passes]
    )
    return outputs[np.argsort(np.concatenate(passes))]


def repeated(units: NDArray, repeats: NDArray) -> tuple[NDArray, NDArray]:
    """Return the rows of an epoch in which each comes `repeats` times, and their new `units`."""
    copies = [np.flatnonzero(repeats > copy) for copy in range(repeats.max())]
    copied_units = [units[rows] * len(copies) + copy for copy, rows in enumerate(copies)]
    return np.concatenate(copies), np.concatenate(copied_units)


def torch_device(name: str) -> torch.device:
    """Return the device to train on, or raise `InputError`."""
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"Cannot use the device {name!r}: {str(error).splitlines()[0]}") from error


def _labels(targets: NDArray, weights: NDArray | None = None) -> NDArray:
    """Return `(rows, 2, outputs)`: the targets and their weights, both 0 where unknown."""
    known = ~np.isnan(targets)
    return np.stack([np.nan_to_num(targets), known if weights is None else known * weights], axis=1)


class _Loss:
    """The weighted mean error, from `_labels`."""

    def __init__(self, schedule: Schedule, device: torch.device | None = None) -> None:
        self._is_squared = schedule.loss == "mse"
        self._tolerances = torch.tensor(schedule.tolerances, device=device)

    def __call__(self, predicted: Tensor, labels: Tensor) -> Tensor:
        targets, weights = labels.unbind(dim=1)
        errors = predicted - targets
        if len(self._tolerances):
            errors = (errors.abs() - self._tolerances).relu()
        costs = errors.square() if self._is_squared else errors.abs()
        return (costs * weights).sum() / weights.sum()


class _Step:
    """One update of a network's weights, from some rows."""

    def __init__(self, state: TrainingState, schedule: Schedule, is_recorded: bool) -> None:
        self.state, self._schedule = state, schedule
        device = next(state.network.parameters()).device
        self._loss = _Loss(schedule, device)
        self._run: Callable = RecordedStep(self._update, device) if is_recorded else self._update
        self._in_bfloat16 = schedule.accelerated and device.type == "cpu" and _has_bfloat16()
        self._batch_device = torch.device("cpu") if is_recorded else device

    def __call__(self, inputs: Inputs, labels: NDArray, share_of_epoch: float) -> Tensor:
        """Return the loss before the update."""
        done = (len(self.state.history) + share_of_epoch) / self._schedule.epochs
        factor = min(done / 0.02, (1 - done) / 0.98) if self._schedule.decay else 1.0
        for optimizer in self.state.optimizers:
            _set_rate(optimizer, self._schedule.learning_rate * factor)
        device = self._batch_device
        return self._run(collate(inputs, device), torch.tensor(labels, device=device))

    def _update(self, batch: Batch, labels: Tensor) -> Tensor:
        if self._in_bfloat16 and isinstance(batch, GraphBatch):
            sizes = (size - size % _BFLOAT16_SHAPES + _BFLOAT16_SHAPES for size in batch.size)
            batch = batch.padded(BatchSize(*sizes))
        with torch.autocast("cpu", enabled=self._in_bfloat16):
            predicted = self.state.network(batch)[: len(labels)]
        loss = self._loss(predicted, labels)
        loss.backward()
        for optimizer in self.state.optimizers:
            with torch.autocast("cpu", enabled=self._in_bfloat16):
                optimizer.step()
            optimizer.zero_grad()
        return loss.detach()


def _has_bfloat16() -> bool:
    return torch.cpu.get_capabilities().get("avx512_bf16", False)


def _run_epoch(step: _Step, inputs: Inputs, labels: NDArray, batches: list[NDArray]) -> float:
    """Take a step on each batch; return the mean loss."""
    step.state.network.train()
    total = sum(
        step(inputs[rows], labels[rows], share_of_epoch=(number + 0.5) / len(batches))
        for number, rows in enumerate(batches)
    )
    if not np.isfinite(float(total)):
        raise InputError("Training stopped: the loss is not finite. Lower the learning rate.")
    return float(total) / len(batches)


def _members(label: NDArray[np.int64]) -> list[NDArray[np.int64]]:
    """Return the rows that carry each label, in the order of the labels."""
    order = np.argsort(label.astype(np.min_scalar_type(label.max(initial=0))), kind="stable")
    return np.split(order, np.flatnonzero(np.diff(label[order])) + 1)


def _shuffled_batches(unit: NDArray, batch_size: int, rng: np.random.Generator) -> list[NDArray]:
    count = unit.max() + 1
    # Batches of equal size: a last batch of a few rows would take a full step on noise.
    return _members((rng.permutation(count) * -(-count // batch_size) // count)[unit])


def _optimizers(
    network: nn.Module, schedule: Schedule, is_recorded: bool
) -> list[torch.optim.Optimizer]:
    trained = [p for p in network.parameters() if p.requires_grad]
    rate: float | Tensor = schedule.learning_rate
    if is_recorded:  # a graph would keep a plain number for good
        rate = torch.tensor(rate, device=trained[0].device)
    adam = partial(torch.optim.AdamW, lr=rate, fused=True, capturable=is_recorded)
    if schedule.optimizer == "adam":
        return [adam(trained, weight_decay=schedule.weight_decay)]
    matrices = [p for p in trained if p.ndim == 2 and min(p.shape) >= 16]
    others = adam([p for p in trained if p.ndim != 2 or min(p.shape) < 16], weight_decay=0)
    return [Muon(matrices, rate, schedule.weight_decay), others] if matrices else [others]


def _set_rate(optimizer: torch.optim.Optimizer, rate: float) -> None:
    for group in optimizer.param_groups:
        group["lr"] = group["lr"].fill_(rate) if isinstance(group["lr"], Tensor) else rate
