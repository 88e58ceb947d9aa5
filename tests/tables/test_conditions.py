import numpy as np
import pandas as pd
import pytest

from qmolprop import InputError
from qmolprop.chem.standardise import AS_WRITTEN
from qmolprop.tables.conditions import TEMPERATURE, Condition, Unit
from qmolprop.tables.pipeline import RowPipeline
from qmolprop.tables.sources import TableInMemory


def read(columns, n_rows=250, conditions=(TEMPERATURE,), **options):
    source = TableInMemory(pd.DataFrame({"smiles": "C", **columns}))
    fallbacks = {condition.name: condition.default for condition in conditions}
    pipeline = RowPipeline(
        source, None, AS_WRITTEN, conditions=conditions, fallbacks=fallbacks, **options
    )
    pieces = map(pipeline, source.chunks(n_rows))
    return pd.concat(p.table(False).assign(error=p.errors, note=p.notes()) for p in pieces)


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        *((h, "333.15") for h in ("temperature_K", "T/K", "Temp [K]", "TEMPERATURE (kelvin)")),
        *(
            (h, "60")
            for h in ("T_C", "Temp. (oC)", "T [\N{MASCULINE ORDINAL INDICATOR}C]", "tempC")
        ),
        *(
            (h, "60,0")
            for h in ("Température °C", "T (\N{DEGREE CELSIUS})", "Temperatur in Grad C")
        ),
        *((h, "140") for h in ("temp (°F)", "Temperature_degF")),
        *(("Temperature", cell) for cell in ("60 °C", "60C", "333.15 K", "140 F")),
        ("temperature_K", "60 °C"),
        *(("TK", "333.15"), ("Texp (K)", "333.15"), ("°C", "60"), ("T(C)", "60°"), ("θ/°C", "60")),
    ],
)
def test_a_unit_in_the_heading_or_the_cell_is_converted(heading, cell):
    assert read({heading: [cell]})["temperature_K"].item() == pytest.approx(333.15)


@pytest.mark.parametrize(
    "heading", ["temperature", "Temperatur", "T", "temp", "Inlet temp (C)", "Bath T (°C)"]
)
def test_an_unclear_temperature_is_refused(heading):
    with pytest.raises(InputError, match="looks like a temperature"):
        read({heading: ["300"]})


@pytest.mark.parametrize(
    "heading",
    [
        "Boiling temperature (C)",
        "template",
        "T uncertainty",
        "C",
        "1000/T (1/K)",
        "k(T)",
        "T_m (C)",
    ],
)
def test_other_columns_are_left_alone(heading):
    assert read({heading: ["60"]})["temperature_K"].item() == 298.15


def test_two_columns_must_agree():
    found = read({"T_C": ["25", "25", ""], "T_K": ["298", "350", "310"]})
    assert found["error"].tolist() == ["", "T_C and T_K disagree", ""]
    assert found["temperature_K"].iloc[2] == 310


def test_a_temperature_that_a_job_cannot_use_is_noted():
    assert "T_C is not used" in read({"T_C": ["60"]}, conditions=())["note"].item()


def test_options():
    assert {TEMPERATURE.read_option(x) for x in (313.15, "40C", "40 °C", "104F", "313.15K")} == {
        313.15
    }
    for value in (40, "warm", "40 m", "nan", ""):
        with pytest.raises(InputError, match="40C"):
            TEMPERATURE.read_option(value)


@pytest.mark.parametrize("n_rows", [1, 2, 100])
@pytest.mark.parametrize("step", [1, -1])
def test_no_rule_depends_on_the_order_or_the_pieces(n_rows, step):
    celsius = read({"temperature_K": ["30", "30", "50", "50", "170", "170"][::step]}, n_rows)
    assert celsius["error"].str.contains("Celsius").all()
    found = read({"x": ["2,750", "2,750", "3", "0,5"][::step]}, n_rows, descriptors=["x"])
    np.testing.assert_array_equal(found["x"][::step], [2.75, 2.75, 3, 0.5])


def test_another_condition_is_only_a_description():
    pressure = Condition(
        name="pressure_kPa",
        quantity="pressure",
        unit="kPa",
        lowest=0,
        highest=1e5,
        default=101.325,
        symbol="p",
        words="pressure",
        units={"kpa": Unit(), "bar": Unit(scale=100)},
        example="",
    )
    found = read({"p (bar)": ["2", ""]}, conditions=[pressure])
    assert found["pressure_kPa"].tolist() == [200, 101.325]


def test_a_column_of_text_is_no_temperature_and_one_in_the_index_is_refused():
    assert read({"T": ["yes"], "temp_id": ["A1"]})["error"].item() == ""
    with pytest.raises(InputError, match="reset_index"):
        TableInMemory(pd.DataFrame({"smiles": ["C"], "T_C": [40]}).set_index("T_C"))


@pytest.mark.parametrize("heading", ["Tmp (C)", "Tamb (C)", "Temp (C) 2024-001"])
def test_rarer_headings_are_not_ignored(heading):
    assert TEMPERATURE.is_meant_by(heading)
    assert not TEMPERATURE.is_meant_by("TMP")
