"""Running the kernel: rows in tiles, tiles in groups of bounded memory, and work over threads."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from qmolprop.quantum.angles import sources_of
from qmolprop.quantum.circuit import Circuit
from qmolprop.quantum.memory import check_states
from qmolprop.quantum.observables import pauli_masks
from qmolprop.quantum.statevector import kernel
from qmolprop.quantum.statevector.blocks import SPARE_VECTORS
from qmolprop.quantum.statevector.plan import BLOCK_QUBITS, Pass, Plan, plan
from qmolprop.quantum.statevector.vectors import BYTES

GROUP_BYTES = 2**28  # for each of the encoded states, the final ones and their cotangents
_MIN_WORK_FOR_THREADS = 400_000  # steps times vectors: less is done before a thread wakes


class Waves(NamedTuple):
    """The `(tiles, angles, 2, lanes)` cosines and sines of a plan's angles. One tile is shared."""

    shared: NDArray
    per_row: NDArray


class TiledSimulation:
    """A circuit on fixed rows. It gives the expectations of `labels`, or with none the states.

    The gates before the first weight are run once, if their states fit in a group. So are all gates
    for a value and its gradient; a larger job goes group by group, and runs them again.
    """

    def __init__(self, circuit: Circuit, x: Tensor, labels: Sequence[str] | None) -> None:
        self.x, self.n_qubits = x, circuit.n_qubits
        self.encoding, self.ansatz = _plans(circuit, x.requires_grad)
        self.paulis = None if labels is None else np.array([*map(pauli_masks, labels)], np.int64)
        has_odd_y = self.paulis is not None and (self.paulis[:, 2] % 2).any()
        is_real = self.ansatz.is_real and (self.encoding is None or self.encoding.is_real)
        self.width = 1 if is_real and not has_odd_y else 2
        self.dtype = np.dtype(np.float32 if x.dtype == torch.float32 else np.float64)
        self.lanes = BYTES // self.dtype.itemsize
        self.tile_rows = self.lanes // self.width
        self.group_tiles = min(
            -(-len(x) // self.tile_rows), max(1, GROUP_BYTES // (BYTES << self.n_qubits))
        )
        self._buffers: dict[object, NDArray] = {}
        self._row_waves: NDArray | None = None  # kept if no weight changes them
        self._states_for: Waves | None = None  # whose final states the buffer holds

    def angles(self, x: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
        """Return the ansatz's shared angles and each row's, less any whose waves are kept."""
        shared = self.ansatz.shared.table(None, weights)
        if self._row_waves is not None and not x.requires_grad:
            return shared, x.new_empty(len(x), 0)
        return shared, self.ansatz.per_row.table(x, weights)

    def waves(self, shared: NDArray, per_row: NDArray, of: Plan | None = None) -> Waves:
        """Return the waves of the ansatz's angles, or those of another plan's."""
        of = of or self.ansatz
        turns, of_shared = (
            shared * of.shared.frequencies,
            np.empty((1, len(shared), 2, 1), self.dtype),
        )
        of_shared[0, :, 0, 0], of_shared[0, :, 1, 0] = np.cos(turns), np.sin(turns)
        of_rows = self._row_waves if of is self.ansatz else None
        if of_rows is None:
            tiles = torch.from_numpy(
                self._in_tiles(per_row * of.per_row.frequencies.astype(self.dtype))
            )
            of_rows = torch.stack([tiles.cos(), tiles.sin()], dim=2).numpy()
        if of is self.ansatz and not of.per_row.table.reads_weights:
            self._row_waves = of_rows
        return Waves(of_shared.repeat(self.lanes, axis=3), of_rows)

    def waves_at(self, weights: NDArray) -> Waves:
        """Return the ansatz's waves for these weights."""
        chosen = self.ansatz.shared.table.selection
        if chosen is not None and self._row_waves is not None:
            return self.waves(weights[chosen], weights[:0])
        shared, per_row = self.angles(self.x, torch.from_numpy(weights))
        return self.waves(shared.numpy(), per_row.numpy())

    def forward(self, waves: Waves) -> NDArray:
        """Return `(rows, labels)` values, or `(rows, 2^n, 2)` real and imaginary parts."""
        read = self._amplitudes if self.paulis is None else self._expectations
        found = [read(self._final_states(rows, waves))[: len(rows)] for rows in self._groups()]
        return found[0] if len(found) == 1 else np.concatenate(found)

    def backward(self, waves: Waves, slopes: NDArray, of_rows: bool) -> tuple[NDArray, NDArray]:
        """Return the gradients of the shared angles, and if asked of each row's."""
        check_states(self.n_qubits, 2 * BYTES // 16)
        shared = np.zeros(waves.shared.shape[1])
        per_row = np.zeros_like(waves.per_row[:, : None if of_rows else 0, 0], order="C")
        for rows in self._groups():
            states = self._final_states(rows, waves)
            cotangents = self._cotangents(states, slopes[rows.start : rows.stop])
            self._states_for = None
            own = per_row[rows.start // self.tile_rows :][: len(states)]
            for each in reversed(self.ansatz.passes):
                inputs = cotangents, states, *each, *self._arguments(self.ansatz, waves, rows)
                work = partial(self._undo, each, inputs, own)
                for more_shared, more_per_row in self._in_threads(work, states, len(each.steps)):
                    shared += more_shared.sum(axis=1)
                    if more_per_row is not own:
                        own += more_per_row
        by_row = self._from_tiles(per_row)
        by_row = by_row * self.ansatz.per_row.frequencies.astype(self.dtype) if of_rows else by_row
        return shared * self.ansatz.shared.frequencies, by_row

    def _groups(self) -> Iterator[range]:
        step = self.group_tiles * self.tile_rows
        return (range(len(self.x))[start : start + step] for start in range(0, len(self.x), step))

    def _final_states(self, rows: range, waves: Waves) -> NDArray:
        is_whole = len(rows) == len(self.x)
        states = self._tiles("states", rows)
        if not (is_whole and self._states_for is waves):
            source = states[:0]
            if self.encoding:
                is_kept = is_whole and states.nbytes <= GROUP_BYTES
                is_ready = is_kept and "encoded" in self._buffers
                source = self._tiles("encoded", rows) if is_kept else states
                if not is_ready:
                    self._run(self.encoding, self._encoding_waves(rows), None, states[:0], source)
            self._run(self.ansatz, waves, rows, source, states)
            self._states_for = waves
        return states

    def _encoding_waves(self, rows: range) -> Waves:
        assert self.encoding is not None
        x, weights = self.x[rows.start : rows.stop], self.x.new_zeros(0)
        angles = self.encoding.shared.table(None, weights), self.encoding.per_row.table(x, weights)
        return self.waves(angles[0].numpy(), angles[1].numpy(), self.encoding)

    def _run(
        self, of: Plan, waves: Waves, rows: range | None, source: NDArray, states: NDArray
    ) -> None:
        for each in of.passes:
            inputs = source, states, *each, *self._arguments(of, waves, rows)
            self._in_threads(partial(self._apply, each, inputs), states, len(each.steps))
            source = states

    def _arguments(self, of: Plan, waves: Waves, rows: range | None) -> tuple:
        per_row = waves.per_row[rows.start // self.tile_rows :] if rows else waves.per_row
        return of.parts[self.dtype], of.columns, waves.shared, per_row

    def _apply(self, each: Pass, inputs: tuple, start: int, stop: int) -> None:
        kernel.forward(start, stop, *inputs, self.width, *self._scratch(each, start))

    def _undo(
        self, each: Pass, inputs: tuple, of_rows: NDArray, start: int, stop: int
    ) -> tuple[NDArray, NDArray]:
        """Return the gradients in each lane. The first thread adds its own to `of_rows`."""
        overlaps = np.zeros((len(each.steps), 4, self.lanes), self.dtype)
        shared = np.zeros((len(self.ansatz.shared.frequencies), self.lanes), self.dtype)
        gradients = shared, np.zeros_like(of_rows) if start else of_rows
        is_last, scratch = each is self.ansatz.passes[0], self._scratch(each, start)
        kernel.backward(start, stop, *inputs, is_last, *scratch, overlaps, *gradients)
        return gradients

    def _scratch(self, each: Pass, start: int) -> tuple[NDArray, NDArray]:
        """Return a block and room for matrices: one pair for the first thread, and so on."""
        size = 2 * len(each.offsets)
        room = self._buffer(
            ("scratch", start, len(each.steps)), size + 8 * len(each.steps) + SPARE_VECTORS
        )
        return room[:size], room[size:].reshape(-1, 8, self.lanes)

    def _expectations(self, states: NDArray) -> NDArray:
        assert self.paulis is not None
        shape = len(states), len(self.paulis), self.lanes

        def work(start: int, stop: int) -> NDArray:
            sums = np.zeros(shape, self.dtype)
            kernel.measure(start, stop, states, *self._reading(), sums)
            return sums

        sums, *others = self._in_threads(work, states, len(self.paulis))
        return self._from_tiles(sum(others, start=sums))

    def _amplitudes(self, states: NDArray) -> NDArray:
        parts = np.zeros((len(states), self.tile_rows, states.shape[1], 2), self.dtype)
        by_row = states.reshape(*states.shape[:2], self.tile_rows, self.width).transpose(0, 2, 1, 3)
        torch.from_numpy(parts)[..., : self.width] = torch.from_numpy(by_row)
        return parts.reshape(-1, *parts.shape[2:])

    def _cotangents(self, states: NDArray, slopes: NDArray) -> NDArray:
        out = self._tiles("cotangents", range(len(slopes)))
        if self.paulis is None:
            out[:] = self._in_tiles(slopes[..., : self.width])
        else:
            inputs = states, *self._reading(), self._in_tiles(2 * slopes), out
            work = lambda start, stop: kernel.seed_cotangents(start, stop, *inputs)  # noqa: E731
            self._in_threads(work, states, len(self.paulis))
        return out

    def _reading(self) -> tuple:
        return 1 << min(self.n_qubits, BLOCK_QUBITS), self.paulis, _signs(self.dtype)

    def _in_tiles(self, values: NDArray) -> NDArray:
        """Return `(tiles, k, lanes)` from `(rows, k)`, or from `(rows, k, width)`."""
        count, size = -(-len(values) // self.tile_rows), values.shape[1]
        if missing := count * self.tile_rows - len(values):
            padding = np.zeros((missing, *values.shape[1:]), values.dtype)
            values = np.concatenate([values, padding])
        tiles = np.empty((count, size, self.tile_rows, self.width), self.dtype)
        for lane in range(self.width):
            part = values if values.ndim == 2 else values[..., lane]
            tiles[..., lane] = part.reshape(count, self.tile_rows, size).transpose(0, 2, 1)
        return tiles.reshape(count, size, self.lanes)

    def _from_tiles(self, tiles: NDArray) -> NDArray:
        """Return `(rows, k)`: the sum over each row's lanes."""
        sums = tiles[..., ::2] + tiles[..., 1::2] if self.width == 2 else tiles
        n_rows = len(tiles) * self.tile_rows
        return sums.transpose(0, 2, 1).reshape(n_rows, tiles.shape[1])[: len(self.x)]

    def _tiles(self, name: str, rows: range) -> NDArray:
        tiles = self._buffer(name, self.group_tiles << self.n_qubits)
        return tiles.reshape(self.group_tiles, -1, self.lanes)[: -(-len(rows) // self.tile_rows)]

    def _buffer(self, name: object, n_vectors: int) -> NDArray:
        """Return memory that is kept between calls, and whose vectors lie on cache lines."""
        if name not in self._buffers:
            room = np.empty((n_vectors + 1) * self.lanes, self.dtype)
            skipped = -room.ctypes.data % BYTES // self.dtype.itemsize
            self._buffers[name] = room[skipped:][: n_vectors * self.lanes].reshape(-1, self.lanes)
        return self._buffers[name]

    def _in_threads(self, work: Callable[[int, int], Any], states: NDArray, n_steps: int) -> list:
        """Share the blocks of `states` out over as many threads as torch may use."""
        n_items = len(states) << max(0, self.n_qubits - BLOCK_QUBITS)
        worth = (n_steps + 4) * (len(states) << self.n_qubits) // _MIN_WORK_FOR_THREADS
        count = min(worth + 1, n_items, torch.get_num_threads())
        if count == 1:
            return [work(0, n_items)]
        edges = [n_items * share // count for share in range(count + 1)]
        others = [_pool(os.getpid()).submit(work, *edges[n : n + 2]) for n in range(1, count)]
        return [work(*edges[:2]), *(future.result() for future in others)]


@lru_cache(maxsize=64)
def split_encoding(circuit: Circuit) -> tuple[Circuit, Circuit]:
    """Return the gates before the first weight, and the rest."""
    is_trained = ["w" in sources_of(angle) for angle in circuit.angles]
    cut = [*is_trained, True].index(True)
    encoding = Circuit(circuit.n_qubits, circuit.gates[:cut], n_features=circuit.n_features)
    return encoding, circuit.with_gates(circuit.gates[cut:])


@lru_cache(maxsize=64)
def _plans(circuit: Circuit, needs_feature_gradients: bool) -> tuple[Plan | None, Plan]:
    """Return the plan of the gates that no gradient has to pass, if any, and that of the rest."""
    encoding, trained = split_encoding(circuit)
    if needs_feature_gradients or not (encoding.gates and trained.gates):
        return None, plan(circuit)
    ansatz = plan(trained, from_zero=False)
    # A shallow encoding can cost less to run each time than it costs to start with no idle qubit.
    if len(encoding.gates) < len(trained.gates) and plan(circuit).work < ansatz.work:
        return None, plan(circuit)
    return plan(encoding), ansatz


@cache
def _signs(dtype: np.dtype) -> NDArray:
    pairs = np.array([[1, 1], [-1, -1], [-1, 1], [1, -1]], dtype)
    return np.tile(pairs, BYTES // dtype.itemsize // 2)


@cache
def _pool(pid: int) -> ThreadPoolExecutor:
    """Return this process's threads. A forked one has none of its parent's."""
    return ThreadPoolExecutor(os.cpu_count(), "qmolprop")
