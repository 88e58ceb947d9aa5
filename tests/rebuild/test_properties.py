import numpy as np
import pandas as pd
import pytest

import qmolprop
from qmolprop.datasets.curation import Curated
from qmolprop.nn.training import Schedule
from qmolprop.pretrained.properties import predictor
from qmolprop.pretrained.properties.table import PROPERTIES, Property
from qmolprop.rebuild import property_corpus
from qmolprop.rebuild.properties import rebuild_property_model
from tests.samples import MOLECULES

DENSITY = Property(
    "density_kg_m3",
    quantity="density",
    label="density",
    unit="kg/m³",
    loader="made.up",
    usual=900,
    error_unit=150,
)


@pytest.fixture
def serve(monkeypatch):
    def tables(by_loader):
        monkeypatch.setattr(
            property_corpus, "import_name", lambda place: lambda: Curated(by_loader[place])
        )

    return tables


def test_the_corpus_has_a_line_for_each_molecule_and_temperature(serve):
    _, viscosity, *_ = PROPERTIES
    keys = {"smiles": ["CO", "CO", "CN"], "skeleton": ["a", "a", "b"]}
    curve = pd.DataFrame(keys | {"temperature_K": [298.15, 320, 320], viscosity.name: [1, 2, 3]})
    serve({viscosity.loader: curve, "made.up": pd.DataFrame(keys)[:1].assign(density_kg_m3=790)})
    corpus = property_corpus.property_corpus([viscosity, DENSITY]).fillna(0)
    assert corpus[
        ["smiles", "temperature_K", viscosity.name, DENSITY.name]
    ].to_numpy().tolist() == [
        ["CN", 320, 3, 0],
        ["CO", 298.15, 1, 790],
        ["CO", 320, 2, 0],
    ]
    assert corpus.groupby("smiles")[["molecule", "held_out"]].nunique().eq(1).all(axis=None)


def test_one_more_line_in_the_table_reaches_every_output(serve, cli, tmp_path, monkeypatch):
    smiles = [stem + molecule for stem in ("", "FCC", "NCC") for molecule in MOLECULES[:64]]
    values = qmolprop.predict_properties(smiles).assign(density_kg_m3_pred=np.arange(800.0, 992))
    keys = pd.DataFrame({"smiles": smiles, "skeleton": smiles, "temperature_K": 298.15})
    properties = [*PROPERTIES, DENSITY]
    tables = {p.loader: keys.assign(**{p.name: values[f"{p.name}_pred"]}) for p in properties}
    serve({place: table.dropna().assign(acid_pka=np.nan) for place, table in tables.items()})
    schedules = dict.fromkeys(("physical", "basicity"), Schedule(1, loss="mae"))
    scores = rebuild_property_model(tmp_path, properties, schedules=schedules)
    assert set(scores["target"]) == {p.name for p in properties}
    scored, final = (qmolprop.load(tmp_path / f"properties{end}") for end in ("-held-out", ""))
    assert len(scored.known_[DENSITY.name]) < len(final.known_[DENSITY.name]) == len(smiles)

    monkeypatch.setattr(predictor, "load_shipped", lambda _: final)
    found = qmolprop.screen("MEA", criteria={DENSITY.name: {"max": 1000}}, output=tmp_path).iloc[0]
    assert 600 < found["density_kg_m3_pred"] < found["density_kg_m3_upper"] < 1400
    assert 0 < found["density_kg_m3_chance"] < 1
    assert '"density"' in (tmp_path / "report.html").read_text("utf-8")
    assert "density_kg_m3_in_domain" in cli("predict", "MEA", "--head", "quantum")[1]
