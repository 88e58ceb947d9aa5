import pandas as pd
import pytest
import torch

from qmolprop.features.graph_rows import graph_rows
from qmolprop.features.graphs import ATOM_CODES, EDGE_CODES
from qmolprop.nn.batches import OneHot, collate
from qmolprop.nn.encoders.dmpnn import DMPNN
from tests.samples import AWKWARD, MOLECULES


def published_dmpnn(network, batch):
    """Yang et al.'s equations, on every edge."""
    codes, source, target = batch.bonds_only()
    atoms, edges = network.atom_codes(batch.atoms), network.edge_codes(codes).repeat(2, 1)
    feeds = (target[None] == source[:, None]) & (source[None] != target[:, None])
    states = first = network.input(torch.cat([atoms[source], edges], 1)).relu()
    for _ in range(network.depth - 1):
        states = (first + network.hidden(feeds.float() @ states)).relu()
    arriving = (target[None] == torch.arange(len(atoms))[:, None]).float() @ states
    return network.output(torch.cat([atoms, arriving], 1)).relu()


@pytest.mark.parametrize("molecules", [MOLECULES[::3] + AWKWARD + ["C"], ["C", "O"]])
@pytest.mark.parametrize("depth", [1, 3, 5])
def test_sharing_equal_states_changes_neither_values_nor_gradients(depth, molecules):
    torch.manual_seed(0)
    batch = collate(graph_rows(pd.DataFrame({"smiles": molecules})))
    network = DMPNN(OneHot(ATOM_CODES), OneHot(EDGE_CODES), 16, depth, 0.0)
    ours, plain = network(batch), published_dmpnn(network, batch)
    torch.testing.assert_close(ours, plain)
    gradients = [torch.autograd.grad(v.square().sum(), network.input.weight) for v in (ours, plain)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)
