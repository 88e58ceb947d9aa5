import gzip

import openpyxl
import pandas as pd
import pytest
from rdkit import Chem

from qmolprop import InputError
from qmolprop.tables.columns import smiles_column
from qmolprop.tables.reading import read_table

TABLE = pd.DataFrame({"id": ["007", "NA"], "SMILES": ["CCO", "CN"], "y": [1.5, 2.0]})
AS_TEXT = TABLE.assign(y=["1.5", "2"]).to_dict("list")


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbook_with_notes_and_a_title(tmp_path):
    rows = [["My amines"], [], list(TABLE), *TABLE.to_numpy().tolist(), []]
    table = read_table(
        workbook(tmp_path / "a.XLSX", notes=[["Columns"], ["smiles"], ["y"]], data=rows)
    )
    assert table.to_dict("list") == AS_TEXT
    assert table.index.tolist() == [4, 5]


def test_two_sheets_of_molecules_are_ambiguous(tmp_path):
    path = workbook(tmp_path / "a.xlsx", a=[["smiles"], ["C"]], b=[["smiles"], ["N"]])
    with pytest.raises(InputError, match="'a', 'b' all hold"):
        read_table(path)


def test_parquet(tmp_path):
    TABLE.set_axis([5, 3]).to_parquet(tmp_path / "a.parquet")
    assert read_table(tmp_path / "a.parquet").to_dict("list") == AS_TEXT


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_sd_file_keeps_its_damaged_records(tmp_path, newline):
    def record(smiles, title, **fields):
        mol = Chem.MolFromSmiles(smiles, sanitize=False)
        mol.SetProp("_Name", title)
        data = "".join(f">  <{name}>  (1)\n{value}\n\n" for name, value in fields.items())
        return Chem.MolToMolBlock(mol, kekulize=False) + data + "$$$$\n"

    text = record("C[C@H](N)CO", "", ID="007") + "broken\n\n\n  9  9\n$$$$\n"
    text += record("CN(C)(C)(C)C", "five", SMILES="stale") + record("CN", "last", ID="NA")
    (tmp_path / "a.sdf.gz").write_bytes(gzip.compress(text.replace("\n", newline).encode()))
    assert read_table(tmp_path / "a.sdf.gz").to_dict("list") == {
        "smiles": ["C[C@H](N)CO", "", "CN(C)(C)(C)C", "CN"],
        "name": ["", "broken", "five", "last"],
        "ID": ["007", "", "", "NA"],
        "SMILES_field": ["", "", "stale", ""],
    }


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet"])
def test_a_damaged_file_names_the_cause(tmp_path, name):
    (tmp_path / name).write_bytes(b"PK\x03\x04 half a file")
    with pytest.raises(InputError, match="damaged"):
        read_table(tmp_path / name)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("MEA\nethylene glycol\nCCO\n", ["MEA", "ethylene glycol", "CCO"]),
        ("CCO first\nethyl acetate\n", ["CCO", "ethyl acetate"]),
        ("N,N-dimethylethanolamine\nPZ\n", ["N,N-dimethylethanolamine", "PZ"]),
        ("1,3-diaminopropane\nPZ\n", ["1,3-diaminopropane", "PZ"]),
        ("N,N-dimethylnothing\nPZ\n", ["N,N-dimethylnothing", "PZ"]),
        ("MEA\nsolvent\nDEA\n", ["MEA", "solvent", "DEA"]),
        ("foo amine\nCCO\n", ["foo amine", "CCO"]),
        ("141-43-5,MEA\n", ["141-43-5"]),
        ("Name,Grade\nMEA,B\nDEA,C\n", ["MEA", "DEA"]),
        ("#smiles zinc_id pka\nCCN z1 10.6\n", ["CCN"]),
        ("Name\n1,3-diaminopropane\n", ["1,3-diaminopropane"]),
        ("Our stock\n\nid;Name;CAS No.\n1;our amine;141-43-5\n", ["141-43-5"]),
    ],
)
def test_files_of_names(tmp_path, text, expected):
    (tmp_path / "a.txt").write_text(text)
    table = read_table(tmp_path / "a.txt")
    assert table[smiles_column(table)].tolist() == expected


@pytest.mark.parametrize(
    "text",
    [
        "Reagent,Role\nMEA,absorbent\nsulfolane,solvent\nMDEA,absorbent\n",
        "Product,Class\nMEA,amine\nDEA,amine\n",
        "Name,Structure\nMEA,NCCO\ncontrol,CCN\nx,CCN(\n",
    ],
)
def test_an_unclear_column_of_molecules_is_asked_for(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match="--smiles-columns"):
        read_table(tmp_path / "a.csv")
