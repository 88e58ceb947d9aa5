"""The models' names. This imports nothing heavy, so that listing them is instant."""

_GRAPH_NETWORKS = {
    "dmpnn": "directed message-passing network",
    "egc": "efficient graph convolution",
    "gat": "graph attention (GATv2)",
    "gcn": "graph convolution (GraphConv)",
    "tcn": "transformer convolution",
}
_NETWORKS = {"mlp": "multi-layer perceptron", **_GRAPH_NETWORKS}

# Name -> (family, description)
MODELS = {
    "auto": ("classical", "our best recipe: the bond encoder fine-tuned, in a blend"),
    "vqr": ("quantum", "variational quantum regressor"),
    "qsvr": ("quantum", "support vector regression with a quantum kernel"),
    "qnn": ("quantum", "quantum neural network with data re-uploading"),
    "qcnn": ("quantum", "quantum convolutional network"),
    "qrf": ("quantum", "quantum random forest: bagged VQRs"),
    "mkl": ("quantum", "multiple-kernel learning over quantum and classical kernels"),
    **{f"hq-{name}": ("hybrid", f"quantum head on {name}") for name in _NETWORKS},
    "median": ("classical", "the training median, as a trivial baseline"),
    "linear": ("classical", "ridge regression"),
    "stack": ("classical", "linear, gbm and svr, stacked"),
    "svr": ("classical", "support vector regression with an RBF kernel"),
    "rf": ("classical", "random forest"),
    "gbm": ("classical", "gradient-boosted trees"),
    **{name: ("classical", text) for name, text in _NETWORKS.items()},
    **{f"mlp+{name}": ("classical", f"an MLP beside {name}") for name in _GRAPH_NETWORKS},
    "painn": ("classical", "3D equivariant network on a conformer"),
    "bondnet": ("classical", "the network of `qmolprop bde`, for bond tables"),
}
