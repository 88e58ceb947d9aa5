import pytest
import torch
from torch import nn

from qmolprop.nn.linear import InputLinear, Linear


@pytest.mark.parametrize("kind", [Linear, InputLinear])
@pytest.mark.parametrize(("n_rows", "fill"), [(3, 0.01), (203, 0.01), (203, 1.0), (128, 0.0)])
def test_values_gradients_and_stored_weights_are_torchs(kind, n_rows, fill):
    torch.manual_seed(n_rows)
    usual, ours = nn.Linear(600, 256), kind(600, 256)
    ours.load_state_dict(usual.state_dict())
    rows = torch.randn(n_rows, 600) * (torch.rand(n_rows, 600) < fill)
    slopes = torch.randn(n_rows, 256)

    torch.testing.assert_close(ours(rows), usual(rows), atol=1e-4, rtol=1e-4)
    for layer in (usual, ours):
        layer(rows).backward(slopes)
        torch.optim.SGD(layer.parameters(), lr=1.0).step()
    torch.testing.assert_close(ours.state_dict(), usual.state_dict(), atol=1e-3, rtol=1e-4)
