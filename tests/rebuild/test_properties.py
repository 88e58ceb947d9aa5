import numpy as np
import pandas as pd
import pytest

import qmolprop
from qmolprop.chem.molecules import parse, skeleton
from qmolprop.datasets.registry import DATASETS, Dataset
from qmolprop.nn.training import Schedule
from qmolprop.pretrained.properties import predictor
from qmolprop.pretrained.properties.corpus import as_reported, property_corpus, thinned
from qmolprop.pretrained.properties.table import PROPERTIES, Property
from qmolprop.rebuild import properties, property_training
from qmolprop.rebuild.property_transfer import NO_SERIES, transfer_molecules
from tests.samples import MOLECULES

LENGTH = Property(
    "length_nm",
    quantity="length",
    label="length",
    unit="nm",
    datasets={"lengths": 1.0},
    usual=3,
    error_unit=1,
)


def test_the_corpus_has_one_form_of_a_molecule_and_holds_it_out_whole(serve_datasets):
    serve_datasets(["Oc1ccccn1", "O=c1cccc[nH]1", *MOLECULES[:30]])
    corpus = properties.with_held_out(property_corpus(PROPERTIES))
    assert "Oc1ccccn1" not in set(corpus["smiles"])
    assert corpus.groupby("smiles")[["molecule", "held_out"]].nunique().eq(1).all(axis=None)
    assert 0 < corpus["held_out"].mean() < 0.5
    assert "viscosity" not in set(corpus["dataset"])  # Chew's values only score
    assert set(corpus["dataset"]) == {name for p in PROPERTIES for name in p.datasets}

    made = transfer_molecules(corpus, 120, seed=0)
    assert not made["smiles"][made["series"] == NO_SERIES].isin(corpus["smiles"]).any()
    firsts = made[made["series"] != NO_SERIES].groupby("series")["smiles"].first()
    assert len(firsts)
    assert {skeleton(parse(s)) for s in firsts} <= {
        skeleton(parse(s)) for s in corpus["smiles"][~corpus["held_out"]]
    }


def test_a_supercooled_liquids_pressure_is_not_the_compounds():
    liquid = "liquid_vapor_pressure_log10_mmHg"
    lines = [(0, "melting_point_degC", 298, 50), (0, liquid, 300, 1), (0, liquid, 330, 2)]
    corpus = pd.DataFrame(lines, columns=["molecule", "target", "temperature_K", "value"])
    assert as_reported(corpus)["target"][1:].tolist() == [liquid, "vapor_pressure_log10_mmHg"]


def test_a_thinned_curve_keeps_its_range():
    curve = pd.DataFrame({"molecule": 0, "target": "x", "temperature_K": range(90), "value": 1})
    assert thinned(curve[::-1], 3)["temperature_K"].tolist() == [15, 45, 75]


def test_a_series_labels_are_mended_site_by_site():
    pka, *_ = PROPERTIES
    values = np.array([[10, 5, 9, 6, 9, 4, 3]], dtype=float).T / pka.error_unit
    molecule, series = np.array([0, 0, 1, 1, 2, 2, 3]), pd.Series([0, 0, 0, NO_SERIES])
    property_training._mend_series(values, values > 0, molecule, series, [pka])
    assert values[:, 0] * pka.error_unit == pytest.approx([10, 5, 9.97, 6, 9.94, 5.97, 3])


def test_one_more_line_in_the_table_reaches_every_output(
    serve_datasets, cli, tmp_path, monkeypatch
):
    smiles = [stem + molecule for stem in ("", "OCCNCCNCC", "NCC") for molecule in MOLECULES[:64]]
    monkeypatch.setitem(DATASETS, "lengths", Dataset("", LENGTH.name, "", ""))
    monkeypatch.setattr(properties, "_HEAD_SCHEDULE", Schedule(1))
    serve_datasets(smiles)
    schedule = Schedule(1, loss="mae")
    plan = property_training.PropertyPlan(
        n_teachers=2, teacher=schedule, student=schedule, n_recombined=60
    )
    scores = properties.rebuild_property_model(tmp_path, [*PROPERTIES, LENGTH], plan=plan)
    scored, final = (qmolprop.load(tmp_path / f"properties{end}") for end in ("-held-out", ""))
    assert set(scores["target"]) == {p.name for p in final.calibrated} > {LENGTH.name}
    assert len(scored.known_[LENGTH.name]) < len(final.known_[LENGTH.name])
    assert len(scored.seen_) < len(final.seen_)

    monkeypatch.setattr(predictor, "load_shipped", lambda _: final)
    found = qmolprop.screen("MEA", criteria={LENGTH.name: {"max": 3}}, output=tmp_path).iloc[0]
    assert 0 < found["length_nm_pred"] < found["length_nm_upper"] < 20
    assert 0 < found["length_nm_chance"] < 1
    assert '"length"' in (tmp_path / "report.html").read_text("utf-8")
    assert "length_nm_in_domain" in cli("predict", "MEA", "--head", "quantum")[1]
