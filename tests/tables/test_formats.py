import bz2
import gzip
import lzma
import tracemalloc
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet
from rdkit import Chem

from qmolprop import InputError
from qmolprop.chem.molecules import parse
from qmolprop.tables.columns import smiles_column
from qmolprop.tables.sources import TableFile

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
    table = TableFile(
        workbook(tmp_path / "a.XLSX", notes=[["Columns"], ["smiles"], ["y"]], data=rows)
    ).whole()
    assert table.to_dict("list") == AS_TEXT
    assert table.index.tolist() == [4, 5]


def test_two_sheets_of_molecules_are_ambiguous(tmp_path):
    path = workbook(tmp_path / "a.xlsx", a=[["smiles"], ["C"]], b=[["smiles"], ["N"]])
    with pytest.raises(InputError, match="'a', 'b' all hold"):
        TableFile(path).whole()


def test_parquet(tmp_path):
    TABLE.set_axis([5, 3]).to_parquet(tmp_path / "a.parquet")
    assert TableFile(tmp_path / "a.parquet").whole().to_dict("list") == AS_TEXT
    TABLE.set_axis(pd.RangeIndex(40, 60, 10, name="T_C")).to_parquet(tmp_path / "a.parquet")
    assert TableFile(tmp_path / "a.parquet").whole()["T_C"].tolist() == ["40", "50"]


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
    assert TableFile(tmp_path / "a.sdf.gz").whole().to_dict("list") == {
        "smiles": ["C[C@H](N)CO", "", "CN(C)(C)(C)C", "CN"],
        "name": ["", "broken", "five", "last"],
        "ID": ["007", "", "", "NA"],
        "SMILES_field": ["", "", "stale", ""],
    }


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet"])
def test_a_damaged_file_names_the_cause(tmp_path, name):
    (tmp_path / name).write_bytes(b"PK\x03\x04 half a file")
    with pytest.raises(InputError, match="damaged"):
        TableFile(tmp_path / name).whole()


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
        ("N ethyl piperidine\nS methyl cysteine\n", ["N ethyl piperidine", "S methyl cysteine"]),
        ("name,comment\nMEA,ok\nAMP,no SMILES yet\nPZ,\n", ["MEA", "AMP", "PZ"]),
        ("NCCO,a\nfoo,bad smiles\nCCN,c\n", ["NCCO", "foo", "CCN"]),
        ("MEA\nDEA\nsmiles\nNCCO\n", ["MEA", "DEA", "smiles", "NCCO"]),
        ("name,has_smiles\nMEA,N\n", ["MEA"]),
        ("B,NCCO\nC,CCCN\n", ["NCCO", "CCCN"]),
        ("MEA,amine\nDEA,solvent\n", ["MEA", "DEA"]),
        ("ID SMILES Name\n1 NCCO MEA\n2 CCN ethyl amine\n", ["NCCO", "CCN"]),
        ("N ammonia\nCCO ethanol\n", ["N", "CCO"]),
        ("CC(N)O |&1:1| a\nCCO b\n", ["CC(N)O |&1:1|", "CCO"]),
        ("cpd-1 CCN\ncpd-2 CCCO\n", ["CCN", "CCCO"]),
        ('id,InChI\n1,"InChI=1S/CH4/h1H4"\n', ["InChI=1S/CH4/h1H4"]),
        ("Name\n1,3-diaminopropane\n", ["1,3-diaminopropane"]),
        ("Our stock\n\nid;Name;CAS No.\n1;our amine;141-43-5\n", ["141-43-5"]),
    ],
)
def test_files_of_names(tmp_path, text, expected):
    (tmp_path / "a.txt").write_text(text)
    table = TableFile(tmp_path / "a.txt").whole()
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
        TableFile(tmp_path / "a.csv").whole()


def molfile(smiles, title="", extra=""):
    mol = Chem.MolFromSmiles(smiles)
    mol.SetProp("_Name", title)
    return Chem.MolToMolBlock(mol).replace("M  END", f"{extra}M  END")


def test_compressed_files(tmp_path):
    text = TABLE.assign(y=["1.5", "2"]).to_csv(index=False).encode()
    (tmp_path / "a.csv.bz2").write_bytes(bz2.compress(text))
    (tmp_path / "a.csv.xz").write_bytes(lzma.compress(text))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("data/a.csv", text)
        archive.writestr("__MACOSX/data/._a.csv", "x")
    for path in tmp_path.iterdir():
        assert TableFile(path).whole().to_dict("list") == AS_TEXT


def test_line_breaks_and_long_text_in_cells(tmp_path):
    path = workbook(tmp_path / "a.xlsx", a=[["smiles", "long\nnote"], ["CC", "a\nb"], ["CN", ""]])
    assert TableFile(path).whole().to_dict("list") == {
        "smiles": ["CC", "CN"],
        "long\nnote": ["a\nb", ""],
    }
    (tmp_path / "a.csv").write_text(f"smiles,note\nCC,{'x' * 200_000}\n")
    assert len(TableFile(tmp_path / "a.csv").whole()["note"].item()) == 200_000


def test_repeated_parquet_columns_keep_their_places(tmp_path):
    parquet.write_table(pa.table([[1], [2], ["CC"]], ["y", "y", "smiles"]), tmp_path / "a.parquet")
    assert TableFile(tmp_path / "a.parquet").whole().to_numpy().tolist() == [["1", "2", "CC"]]


def test_joined_molfiles_and_values_that_look_like_headers(tmp_path):
    text = molfile("CS", "one") + molfile("CF", "two") + ">  <Ki>\n>5 <nM>\n\n$$$$\n"
    (tmp_path / "a.mol").write_text(text)
    found = TableFile(tmp_path / "a.mol").whole().to_dict("list")
    assert found == {"smiles": ["CS", "CF"], "name": ["one", "two"], "Ki": ["", ">5 <nM>"]}


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (molfile("CO", extra="M  STY  1   1 SUP\nM  SAL   1  1   2\nM  SMT   1 OTs\n"), "'OTs'"),
        (molfile("COCC", extra="A    1\nTBS\n"), "label 'TBS'"),
        (molfile("CCOC", extra="M  STY  1   1 SRU\nM  SAL   1  2   2   3\n"), "polymer"),
        (molfile("CCN", extra="M  STY  1   1 DAT\nM  SDT   1 SALT\nM  SED   1 HCl\n"), "HCl"),
        (molfile("CCO").replace("  1  2  1", "  1  2  5"), "query bond"),
        (molfile("CCO").replace("  1  2  1", "  1  2  8"), "query bond"),
    ],
    ids=["group", "alias", "polymer", "salt", "single or double", "any bond"],
)
def test_a_molfile_that_is_no_one_compound_gets_a_row_error(text, reason, tmp_path):
    (tmp_path / "a.mol").write_text(text)
    with pytest.raises(InputError, match=reason):
        parse(TableFile(tmp_path / "a.mol").whole()["smiles"].item())


@pytest.mark.parametrize("name", ["a.xyz", "a.txt"])
def test_coordinates_are_not_read_as_molecules(name, tmp_path):
    (tmp_path / name).write_text("2\n\nC 0.0 0.0 0.0\nO 0.0 0.0 1.13\n")
    with pytest.raises(InputError, match="Convert it"):
        TableFile(tmp_path / name).whole()


def test_a_small_file_that_unfolds_is_refused_in_little_memory(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"], book.active["AZ900000"] = "smiles", "CC", "stray"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="nearly empty"):
        TableFile(tmp_path / "a.xlsx").whole()
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"smiles\n" + b"C" * 50_000_000, 1))
    tracemalloc.start()
    with pytest.raises(InputError, match="longer than the limit"):
        TableFile(tmp_path / "a.csv.gz").whole()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 15e6
