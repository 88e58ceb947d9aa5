"""The directed message-passing network of Yang et al. (2019), computing equal states once."""

import torch
from torch import Tensor, nn

from qmolprop.nn.batches import GraphBatch, OneHot
from qmolprop.nn.linear import Linear
from qmolprop.nn.network import Dropout
from qmolprop.nn.pooling import sum_by


class DMPNN(nn.Module):
    """Returns `(atoms, width)` states after `depth` rounds, the first being the input layer.

    h0(vw) = relu(Wi [x(v), e(vw)]);  h(vw) = relu(h0(vw) + Wh sum_{k != w} h(kv));
    h(v) = relu(Wo [x(v), sum_k h(kv)]).

    An edge's state depends only on what lies behind it, and a batch of molecules repeats the same
    groups many times. So edges are sorted into classes, as in the Weisfeiler-Lehman test, and the
    matrix products run over the classes. Under dropout a class shares its mask.
    """

    def __init__(
        self, atoms: OneHot, edges: OneHot, width: int, depth: int, dropout: float
    ) -> None:
        super().__init__()
        self.atom_codes, self.edge_codes, self.depth = atoms, edges, depth
        self.input = Linear(atoms.width + edges.width, width, bias=False)
        self.hidden = Linear(width, width, bias=False)
        self.output = Linear(atoms.width + width, width)
        self.dropout = Dropout(dropout)

    def forward(self, batch: GraphBatch) -> Tensor:
        codes, source, target = batch.bonds_only()
        n_atoms, codes = len(batch.atoms), codes.repeat(2, 1)
        reverse = torch.arange(len(source), device=source.device).roll(len(source) // 2)
        atom_key = _row_keys(batch.atoms)

        def incoming(keys: Tensor) -> Tensor:
            return torch.zeros_like(atom_key).index_add_(0, target, keys)

        key = first_key = _scramble(atom_key[source] + 3 * _row_keys(codes))
        first_class, chosen = _classes(key)
        features = [self.atom_codes(batch.atoms[source[chosen]]), self.edge_codes(codes[chosen])]
        states = first = self.input(torch.cat(features, dim=1)).relu()
        edge_class = first_class
        for _ in range(self.depth - 1):
            key = _scramble(first_key + 3 * (incoming(key)[source] - key[reverse]))
            next_class, chosen = _classes(key)
            messages = self.hidden(states)
            sums = sum_by(messages.index_select(0, edge_class), target, n_atoms)
            total = sums.index_select(0, source[chosen])
            total -= messages.index_select(0, edge_class[reverse[chosen]])
            total += first.index_select(0, first_class[chosen])
            states, edge_class = self.dropout(total.relu_()), next_class

        atom_class, chosen = _classes(atom_key + 3 * incoming(key))
        sums = sum_by(states.index_select(0, edge_class), target, n_atoms).index_select(0, chosen)
        atoms = self.output(torch.cat([self.atom_codes(batch.atoms[chosen]), sums], dim=1))
        return self.dropout(atoms.relu_()).index_select(0, atom_class)


def _row_keys(codes: Tensor) -> Tensor:
    """Hash each row of codes, which are all below 64."""
    return _scramble((codes << 6 * torch.arange(codes.shape[1], device=codes.device)).sum(1) + 1)


def _scramble(keys: Tensor) -> Tensor:
    """Mix 64-bit integers, so that different multisets of them have different sums."""
    for factor in (0x2545F4914F6CDD1D, 0x369DEA0F31A53F85):
        keys = keys * factor
        keys = keys ^ (keys >> 31 & 0x1FFFFFFFF)
    return keys


def _classes(keys: Tensor) -> tuple[Tensor, Tensor]:
    """Return each key's class, and one member of each class."""
    distinct, classes = keys.unique(return_inverse=True)
    members = torch.arange(len(keys), device=keys.device)
    return classes, torch.zeros_like(distinct).scatter_reduce_(0, classes, members, "amax")
