"""Linear layers that give `torch.nn.Linear`'s results, sooner on a processor."""

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, linear, pad

_MIN_PRODUCTS = 2**24  # below this, oneDNN's calls cost more than they save
_SIZES_PER_DOUBLING = 16
_MIN_SPARSE_INPUTS, _MAX_FILL = 512, 0.1
_HAS_ONEDNN = torch.backends.mkldnn.is_available() and (
    torch.backends.cpu.get_cpu_capability() == "AVX512"
)


class Linear(nn.Linear):
    """Large products go to oneDNN, as torch's BLAS leaves AVX-512 unused on AMD's processors."""

    def forward(self, input: Tensor) -> Tensor:
        is_suited = _HAS_ONEDNN and _is_plain(input)
        if not is_suited or len(input) * self.weight.numel() < _MIN_PRODUCTS:
            return super().forward(input)
        n_rows = len(input)
        # oneDNN compiles code for each shape, so the row counts are rounded up to a few.
        step = max(1, 2 ** n_rows.bit_length() // (2 * _SIZES_PER_DOUBLING))
        padded = pad(input, (0, 0, 0, -n_rows % step)) if n_rows % step else input
        return linear(padded.to_mkldnn(), self.weight, self.bias).to_dense()[:n_rows]


class InputLinear(nn.Module):
    """A first layer that skips the zeros of fingerprints. It is stored as `torch.nn.Linear` is."""

    def __init__(self, n_inputs: int, width: int) -> None:
        super().__init__()
        usual = nn.Linear(n_inputs, width)
        self.weight = nn.Parameter(usual.weight.detach().T.contiguous())  # a row for each input
        self.bias = usual.bias
        self.register_state_dict_post_hook(_transpose_weight)
        self.register_load_state_dict_pre_hook(_transpose_weight)

    def forward(self, rows: Tensor) -> Tensor:
        is_large = _is_plain(rows) and len(self.weight) >= _MIN_SPARSE_INPUTS
        if not is_large or rows.requires_grad or rows.count_nonzero() > _MAX_FILL * rows.numel():
            return linear(rows, self.weight.T, self.bias)
        row, column = rows.nonzero().T
        starts = torch.searchsorted(row.contiguous(), torch.arange(len(rows)))
        values = rows[row, column]
        sums = embedding_bag(column, self.weight, starts, mode="sum", per_sample_weights=values)
        return sums + self.bias


def _is_plain(rows: Tensor) -> bool:
    """Say whether these are single-precision rows on a processor, and not an export's stand-in."""
    is_real = type(rows) is Tensor and not torch.compiler.is_compiling()
    return is_real and rows.is_cpu and rows.dtype == torch.float32 and rows.ndim == 2


def _transpose_weight(_: nn.Module, state: dict[str, Tensor], prefix: str, *__: object) -> None:
    if (name := f"{prefix}weight") in state:
        state[name] = state[name].T.contiguous()
