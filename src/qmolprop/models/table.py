"""The one table of models. It imports nothing heavy, so that listing them is instant.

A new model is a `Regressor` in a file of its own, and a line here. That gives it `train`,
`compare`, `models`, storage, its name in `qmolprop.models`, and the contract tests.
"""

from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:  # the public classes, for editors and type checkers
    from qmolprop.models.classical.linear import Linear as Linear
    from qmolprop.models.classical.median import Median as Median
    from qmolprop.models.classical.svr import SVR as SVR
    from qmolprop.models.classical.svr import AngleSVR as AngleSVR
    from qmolprop.models.classical.trees import GradientBoosting as GradientBoosting
    from qmolprop.models.classical.trees import RandomForest as RandomForest
    from qmolprop.models.meta.auto import Auto as Auto
    from qmolprop.models.meta.best import BestClassical as BestClassical
    from qmolprop.models.meta.conformal import Conformal as Conformal
    from qmolprop.models.meta.delta import Delta as Delta
    from qmolprop.models.meta.search import Search as Search
    from qmolprop.models.meta.stack import Stack as Stack
    from qmolprop.models.neural.bond_network import BondNetwork as BondNetwork
    from qmolprop.models.neural.graph_networks import GNN as GNN
    from qmolprop.models.neural.hybrid import Hybrid as Hybrid
    from qmolprop.models.neural.mlp import MLP as MLP
    from qmolprop.models.neural.painn import PaiNNRegressor as PaiNNRegressor
    from qmolprop.models.quantum.adaptive import AdaptiveVQR as AdaptiveVQR
    from qmolprop.models.quantum.multiple_kernels import MKL as MKL
    from qmolprop.models.quantum.qsvr import QSVR as QSVR
    from qmolprop.models.quantum.variational import QCNN as QCNN
    from qmolprop.models.quantum.variational import QNN as QNN
    from qmolprop.models.quantum.variational import QRF as QRF
    from qmolprop.models.quantum.variational import VQR as VQR


class Model(NamedTuple):
    """`estimator` is a class within `models`, built with `arguments`, and on the model `base`."""

    family: Literal["quantum", "hybrid", "classical"]
    estimator: str
    description: str
    arguments: dict[str, Any] | None = None
    base: str | None = None

    @property
    def place(self) -> str:
        return f"models.{self.estimator}"


_GNN = "neural.graph_networks.GNN"
_GRAPH_NETWORKS = {
    "dmpnn": "directed message-passing network",
    "egc": "efficient graph convolution",
    "gat": "graph attention (GATv2)",
    "gcn": "graph convolution (GraphConv)",
    "tcn": "transformer convolution",
}

MODELS = {
    "auto": Model("classical", "meta.auto.Auto", "our best: the encoder fine-tuned, in a blend"),
    "vqr": Model("quantum", "quantum.variational.VQR", "variational quantum regressor"),
    "qsvr": Model("quantum", "quantum.qsvr.QSVR", "support vector regression, quantum kernel"),
    "qnn": Model("quantum", "quantum.variational.QNN", "quantum network with data re-uploading"),
    "qcnn": Model("quantum", "quantum.variational.QCNN", "quantum convolutional network"),
    "qrf": Model("quantum", "quantum.variational.QRF", "quantum random forest: bagged VQRs"),
    "adapt": Model("quantum", "quantum.adaptive.AdaptiveVQR", "a VQR that grows its own ansatz"),
    "mkl": Model(
        "quantum", "quantum.multiple_kernels.MKL", "quantum and classical kernels, summed"
    ),
    **{
        f"hq-{name}": Model("hybrid", "neural.hybrid.Hybrid", f"quantum head on {name}", base=name)
        for name in ("mlp", *_GRAPH_NETWORKS)
    },
    "median": Model("classical", "classical.median.Median", "the training median, as a baseline"),
    "linear": Model("classical", "classical.linear.Linear", "ridge regression"),
    "stack": Model("classical", "meta.stack.Stack", "linear, gbm and svr, stacked"),
    "svr": Model("classical", "classical.svr.SVR", "support vector regression, RBF kernel"),
    "angle-svr": Model("classical", "classical.svr.AngleSVR", "svr on a circuit's inputs"),
    "best": Model("classical", "meta.best.BestClassical", "svr, trees or linear, by inner folds"),
    "rf": Model("classical", "classical.trees.RandomForest", "random forest"),
    "gbm": Model("classical", "classical.trees.GradientBoosting", "gradient-boosted trees"),
    "mlp": Model("classical", "neural.mlp.MLP", "multi-layer perceptron"),
    **{
        kind: Model("classical", _GNN, text, {"kind": kind})
        for kind, text in _GRAPH_NETWORKS.items()
    },
    **{
        f"mlp+{kind}": Model(
            "classical", _GNN, f"an MLP beside {kind}", {"kind": kind, "hidden": (256, 128)}
        )
        for kind in _GRAPH_NETWORKS
    },
    "painn": Model("classical", "neural.painn.PaiNNRegressor", "3D equivariant network"),
    "bondnet": Model(
        "classical", "neural.bond_network.BondNetwork", "the network of `qmolprop bde`"
    ),
}

_WRAPPERS = ("meta.conformal.Conformal", "meta.delta.Delta", "meta.search.Search")
PUBLIC_CLASSES = {
    estimator.rpartition(".")[2]: f"models.{estimator}"
    for estimator in (*(model.estimator for model in MODELS.values()), *_WRAPPERS)
}
