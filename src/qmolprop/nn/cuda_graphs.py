"""A training step as one CUDA graph. Launched one by one, its small kernels leave a GPU idle."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

from qmolprop.nn.batches import BatchSize, GraphBatch, extended

_SPARE_ROOM = 1.03


class RecordedStep:
    """Records `step(batch, labels)` on the device and replays it. Call it with CPU tensors.

    A graph has fixed shapes, so batches are padded, and one that does not fit is recorded anew.
    """

    def __init__(self, step: Callable[[GraphBatch, Tensor], Tensor], device: torch.device) -> None:
        self._step, self._device = step, device
        self._stream = torch.cuda.Stream(device)
        self._room = BatchSize(0, 0, 0, 0)

    def __call__(self, batch: GraphBatch, labels: Tensor) -> Tensor:
        sizes = list(zip(batch.size, self._room, strict=True))
        fits = all(size < room for size, room in sizes)
        if not fits:
            self._room = BatchSize(
                *(max(int(_SPARE_ROOM * size) + 1, room) for size, room in sizes)
            )
        tensors = [*batch.padded(self._room), extended(labels, self._room.rows)]
        if not fits:
            return self._run_and_record(tensors)
        for recorded, tensor in zip(self._inputs, tensors, strict=True):
            recorded.copy_(tensor)
        self._graph.replay()
        return self._loss

    def _run_and_record(self, tensors: list[Tensor]) -> Tensor:
        """Recording computes nothing, and needs the optimisers' state from a step before it."""
        self._inputs = [tensor.to(self._device) for tensor in tensors]
        batch, labels = GraphBatch(*self._inputs[:-1]), self._inputs[-1]
        torch.cuda.synchronize(self._device)
        with _tensor_cores(), torch.cuda.stream(self._stream):
            loss = self._step(batch, labels)
            self._graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self._graph, stream=self._stream):
                self._loss = self._step(batch, labels)
        return loss


@contextmanager
def _tensor_cores() -> Iterator[None]:
    """Let matrix products round their inputs to ten bits."""
    before = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision("high")
    try:
        yield
    finally:
        torch.set_float32_matmul_precision(before)
