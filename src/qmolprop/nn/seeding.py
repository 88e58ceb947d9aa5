"""Seeding torch for one piece of work, without touching the caller's random state."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch


@contextmanager
def seeded(seed: int, device: torch.device | None = None) -> Iterator[None]:
    """Seed the processor's generator, and that of `device`, for the block.

    No other device is named: asking torch for all GPUs starts CUDA, which fails on an old driver.
    """
    gpus = [device] if device is not None and device.type == "cuda" else []
    with torch.random.fork_rng(devices=gpus):
        if device is None or device.type in ("cpu", "cuda"):
            torch.default_generator.manual_seed(seed)
        else:
            torch.manual_seed(seed)
        for gpu in gpus:
            torch.cuda.default_generators[gpu.index].manual_seed(seed)
        yield
