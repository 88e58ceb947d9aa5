import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import sync_playwright

from qmolprop import InputError, predict_bde, screen
from qmolprop.workflows.screening.criteria import Criterion, pareto_front
from tests.samples import MOLECULES

SCRIPT = "</script><img src=x onerror=\"document.title='run'\">"


def test_the_industrial_amines(cli, tmp_path):
    status, output, _ = cli("screen", "-o", tmp_path)
    found = pd.read_csv(tmp_path / "candidates.csv", index_col="abbreviation")
    assert status == 0
    assert found["rank"].idxmin() in output
    assert sorted(found["rank"]) == list(range(1, len(found) + 1))
    assert found.loc["MEA", "pka_minus_mea"] == pytest.approx(0, abs=1e-4)
    assert found.loc["MDEA", "viscosity_ratio_to_mea"] > 2
    assert found.loc[["DEA", "PZ", "MEA"], "nitrosamine_risk"].tolist() == [True, True, False]
    assert found.loc["PZ", "score"] > 0.1  # a solid, and still a candidate
    assert found.loc["MEA", "score"] > found.loc["TEA", "score"]
    assert 0 < found["pareto"].sum() < len(found)
    assert cli("screen", "MEA", "--criteria", tmp_path / "criteria.toml", "-o", tmp_path)[0] == 0


def test_the_weakest_bond_is_that_of_bde():
    found, bonds = screen(["CN(CCO)CCO", "[SiH4]"]), predict_bde("CN(CCO)CCO")
    weakest = bonds[bonds["bond_type"] == "C-H"].sort_values("bde_pred").iloc[0]
    assert found["weakest_bond_kcal_mol_pred"][0] == pytest.approx(weakest["bde_pred"], abs=1e-3)
    assert found["weakest_bond_radical"][0] in weakest[["fragment1", "fragment2"]].tolist()
    assert np.isnan(found["weakest_bond_kcal_mol_pred"][1])


def test_rows_keep_their_order_and_errors_get_no_rank():
    found = screen(
        ["CCO", "xx", "MEA", "DEA"], criteria={"nitrosamine_risk": {"max": 0}, "pka": {}}
    )
    assert found["rank"].tolist() == [2, pd.NA, 1, 3]
    assert found["score"].fillna(-1).tolist() == [0, -1, 1, 0]


@pytest.mark.parametrize("molecules", [[], ["C1C"], ["N", "CCO"]])
def test_a_screen_with_nothing_to_rank_still_reports(molecules, tmp_path):
    assert len(screen(molecules, output=tmp_path)) == len(molecules)
    assert f"of {len(molecules)} candidates" in (tmp_path / "report.html").read_text("utf-8")


def test_a_wide_interval_lowers_the_chance():
    table = pd.DataFrame({"pka_pred": [9.5, 9.5, 8.5], "pka_upper": [10.5, 12.5, 8.6]})
    chance = Criterion("pka", 8.5, 10.5).chance(table)
    assert chance[[0, 2]] == pytest.approx([0.9, 0.5])
    assert chance[1] < 0.6


@given(st.integers(0, 1000))
def test_the_pareto_front_against_all_pairs(seed):
    costs = np.random.default_rng(seed).integers(0, 12, (300, 3)).astype(float)
    beaten = [((costs <= row).all(axis=1) & (costs < row).any(axis=1)).any() for row in costs]
    assert (pareto_front(costs) != beaten).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[colour]\nmin = 1", "Choose from"),
        ("[pka]\nminimum = 1", "Choose from"),
        ("[pka]\nmin = '9'", "must be a number"),
        ("[pka]\nmin = 9\nmax = 8", "exceed"),
        ("pka = 9", "table"),
        ("[pka]\nmin = 8,5", "Cannot read"),
        ("", "at least one"),
    ],
)
def test_mistakes_in_the_criteria(tmp_path, text, message):
    (tmp_path / "c.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        screen("MEA", criteria=tmp_path / "c.toml")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    names = [SCRIPT, "=1+1", *(f"candidate {n}" for n in range(79))]
    folder = tmp_path_factory.mktemp("screen")
    screen(pd.DataFrame({"name": names, "smiles": ["NCCO", "C1C", *MOLECULES[1:]]}), output=folder)
    return folder


def test_users_text_stays_text(folder):
    assert SCRIPT not in (folder / "report.html").read_text()
    assert pd.read_csv(folder / "candidates.csv")["name"][:2].tolist() == [SCRIPT, "'=1+1"]


def test_the_page_in_a_browser(folder, browser):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser).new_page()
        problems, requests = [], []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address := (folder / "report.html").as_uri())
        rows = page.locator("#candidates tbody tr")
        assert (rows.count(), rows.locator("svg").count()) == (25, 25)
        assert page.inner_text("#count") == "1 to 25 of 81"

        page.click("text=Boiling point (°C)")
        cells = rows.locator("td:nth-child(8)").all_inner_texts()
        boiling = [float(cell.split()[0]) for cell in cells]
        assert boiling == sorted(boiling)
        page.fill("#search", "onerror")
        assert SCRIPT in rows.inner_text()
        was_drawn = SCRIPT in page.inner_text("#curves")
        rows.click()
        assert (SCRIPT in page.inner_text("#curves")) != was_drawn
        page.fill("#search", "=1+1")
        assert "invalid SMILES" in rows.inner_text()
        assert (page.title(), problems, requests) == ("Amine screen at 40 °C", [], [address])
