"""What a property model makes of some molecules, whatever the temperature or the head."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from qmolprop.features.graph_rows import GraphRows
from qmolprop.nn.pooling import sum_by
from qmolprop.pretrained.properties.network import PKA_SCALE, WHOLE, combined_pka


class Part(NamedTuple):
    """The rows of one `kind`: the whole molecules, their basic sites or their acidic ones."""

    kind: int
    rows: GraphRows
    vectors: Tensor
    outputs: Tensor  # the laws' inputs, or a site's one pKa
    disagreements: Tensor  # on each of this kind's properties, in error units

    @property
    def atoms(self) -> NDArray[np.int64]:
        """Each site's atom, counted within its molecule."""
        assert self.rows.sites is not None
        return self.rows.sites.index

    def combined(self, site_pkas: Tensor) -> Tensor:
        """Return each molecule's pKa, or NaN if it has no such site."""
        molecule = torch.tensor(self.rows.graph)
        pkas = combined_pka(site_pkas, molecule, len(self.rows.graphs), self.kind)
        return pkas.masked_fill(pkas.isinf(), torch.nan)

    def shares(self) -> Tensor:
        """Return the share of its molecule's first proton that each site takes, or gives."""
        pkas = PKA_SCALE * self.outputs[:, 0]
        return 10 ** (self.kind * (pkas - self.combined(pkas)[self.rows.graph]))

    def by_molecule(self, values: Tensor) -> Tensor:
        """Return `(molecules, k)` from `(rows, k)`. Sites count by their `shares`."""
        if self.kind == WHOLE:
            return values
        molecule = torch.tensor(self.rows.graph)
        return sum_by(values * self.shares()[:, None], molecule, len(self.rows.graphs))

    def strongest_atoms(self) -> NDArray[np.int64]:
        """Return each molecule's strongest site, or -1. Of equivalent ones it is the first."""
        order = np.lexsort((-self.atoms, self.shares().numpy().round(3)))
        strongest = np.full(len(self.rows.graphs), -1)
        strongest[self.rows.graph[order]] = self.atoms[order]
        return strongest


class MoleculeEmbedding(NamedTuple):
    """`molecules` has a row for each, and `parts` is by kind."""

    molecules: GraphRows
    parts: dict[int, Part]
