import gzip

import pytest

from qmolprop import InputError
from qmolprop.tables.columns import smiles_column
from qmolprop.tables.numbers import to_numbers
from qmolprop.tables.reading import read_chunks
from qmolprop.tables.sources import TableFile


def read(tmp_path, content, name="table.csv", **options):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return TableFile(tmp_path / name, **options).whole()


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
        ("name,note\nMEA,a\nN,N-diethylaniline\n", "name with a comma"),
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


def test_a_heading_between_spaces_keeps_its_unit(tmp_path):
    (tmp_path / "a.smi").write_text("smiles T (C)\nNCCO 40\n")
    assert TableFile(tmp_path / "a.smi").whole().to_dict("list") == {
        "smiles": ["NCCO"],
        "T (C)": ["40"],
    }
