import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qmolprop import InputError
from qmolprop.tables.columns import smiles_column, to_numbers
from qmolprop.tables.reading import read_chunks, read_table
from qmolprop.tables.writing import beside, csv_text, write_text


def read(tmp_path, content, name="table.csv", **options):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(tmp_path / name, **options)


@pytest.mark.parametrize(
    "text",
    [
        "id,smiles,y\n007,CCO,1.5\nNA,CN,-2\n",
        "\ufeffid,SMILES,y\r\n007,CCO,1.5\r\nNA,CN,-2",
        "id;Smiles;y\n007;CCO;1,5\nNA;CN;-2\n",
        "id; smiles; y\n007; CCO; 1.5\nNA; CN; -2\n",
        "id\tsmiles\ty\n\n007\tCCO\t1.5\n\t\t\nNA\tCN\t-2\n\n",
        'sep=,\nMy SMILES list,,\n,,\nid,smiles,y,,\n007,CCO,"1,5",,\nNA,CN,-2,,\n',
        "id|canonical_smiles|y\r007|CCO|1.5\rNA|CN|\N{MINUS SIGN}2\r",
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    table = read(tmp_path, text)
    assert table["id"].tolist() == ["007", "NA"]
    assert table[smiles_column(table)].tolist() == ["CCO", "CN"]
    assert to_numbers(table["y"])[0].tolist() == [1.5, -2]


@pytest.mark.parametrize(
    "text",
    [
        "CCO\nCN\n",
        "CCO ethyl alcohol\nCN\n",
        "CCO,1\nCN,2\n",
        "smiles name\nCCO a b\nCN c\n",
        "CCO\tsmiles 1\nCN\tsmiles 2\n",
    ],
)
def test_lists_of_smiles(tmp_path, text):
    assert read(tmp_path, gzip.compress(text.encode()), "list.smi.gz")["smiles"].tolist() == [
        "CCO",
        "CN",
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("smiles,y\n", "no rows"),
        ("name,shape,y\nethanol,CCO,1\n", "--smiles-columns"),
        ("smiles,y\nCCO,1\nCN,1,5\n", "line 3 has more cells"),
        ('smiles,name\nCCO,"open\nCN,b\n', "quotation mark"),
        ("smiles\nCCO\n".encode("utf-16"), "UTF-8"),
    ],
)
def test_unreadable_files_name_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("CCO\nnot_a_smiles\nC\n", ["CCO", "not_a_smiles", "C"]),
        ("smiles\nnot_a_smiles\nC\n", ["not_a_smiles", "C"]),
        ("molecule,error\nCCO,\nC1C,invalid SMILES\nC,\n", ["CCO", "C1C", "C"]),
        ("name,molecule,source\na,CC,x\nb,C,SMILES from a catalogue\n", ["CC", "C"]),
        ("All my SMILES\nmolecule\nCC\n", ["CC"]),
        ("NO,Canonical SMILES\n1,CC\n", ["CC"]),
        ('smiles,"boiling point\n(degC)"\nCC,1\n', ["CC"]),
        ("id,smiles\n1,C1C\n", ["C1C"]),
    ],
)
def test_no_row_is_taken_for_the_header(tmp_path, text, expected):
    table = read(tmp_path, text)
    assert table[smiles_column(table)].tolist() == expected


def test_chunks_keep_order_and_line_numbers(tmp_path):
    (tmp_path / "a.csv").write_text("title\nsmiles\nC\n\nCC\nCCC\n")
    chunks = list(read_chunks(tmp_path / "a.csv", None, 2))
    assert [chunk["smiles"].to_dict() for chunk in chunks] == [{3: "C", 5: "CC"}, {6: "CCC"}]


@pytest.mark.parametrize(
    ("cells", "values", "reason"),
    [
        (["1,234", "2,5"], [1.234, 2.5], ""),
        (["1,234", "1,000.5"], [1234, 1000.5], ""),
        (["1.234", "1.000,5"], [1234, 1000.5], ""),
        (["1 234,5", "N/A"], [1234.5, np.nan], ""),
        (["1,234", "7"], [np.nan, 7], "ambiguous"),
        (["1.234", "2,5"], [np.nan, 2.5], "ambiguous"),
        (["<5", "1e-3"], [np.nan, 0.001], "not a number"),
        (["inf", ""], [np.nan, np.nan], "not a number"),
    ],
)
def test_numbers(cells, values, reason):
    found, reasons = to_numbers(pd.Series(cells, name="y"))
    np.testing.assert_array_equal(found, values)
    assert reason in reasons[0]
    assert bool(reasons[0]) == bool(reason)
    assert reasons[1] == ""


@given(st.lists(st.text('ab ,;"\n', min_size=1).map(lambda name: f"x{name}"), min_size=1))
def test_written_text_reads_back(tmp_path_factory, names):
    text = csv_text(pd.DataFrame({"smiles": "C", "name": names}))
    assert read(tmp_path_factory.mktemp("t"), text)["name"].tolist() == names


def test_formulas_stay_text_and_numbers_stay_numbers():
    table = pd.DataFrame({"=a": ["=1+1", "@x", "-2.5", "-cmd", "+1"]})
    assert csv_text(table).split() == ["'=a", "'=1+1", "'@x", "-2.5", "'-cmd", "+1"]


def test_a_users_column_is_never_overwritten():
    joined = beside(pd.DataFrame({"error": [1], "error_input": [2]}), pd.DataFrame({"error": [3]}))
    assert joined.iloc[0].to_dict() == {"error_input_input": 1, "error_input": 2, "error": 3}


def test_a_failed_write_keeps_the_old_file(tmp_path):
    def pieces():
        yield "new"
        raise InputError("stop")

    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(InputError):
        write_text(pieces(), tmp_path / "out.csv")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out.csv": "old"}
