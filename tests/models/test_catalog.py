from qmolprop.models.catalog import Recipe
from qmolprop.models.table import MODELS


def test_presets_and_searches():
    recipe = Recipe("hq-mlp", {"n_qubits": 9, "epochs": 5}, preset="pka")
    hybrid = recipe.estimator()
    assert (hybrid.n_qubits, hybrid.base.hidden, hybrid.base.epochs) == (9, (1024, 512, 256), 5)
    assert recipe.feature_names(False) == "maccs+avalon"
    assert Recipe("mlp+egc", preset="melting_point").feature_names(False) == "graph+maccs+avalon"
    sizes = {Recipe(name, search="small").n_search_points for name in MODELS if name != "median"}
    assert sizes == {6}
