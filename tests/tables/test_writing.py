import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qmolprop import InputError
from qmolprop.files import check_outputs
from qmolprop.tables.sources import TableFile
from qmolprop.tables.writing import csv_text, join_results, write_csv, write_text


def read(tmp_path, content, name="table.csv", **options):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return TableFile(tmp_path / name, **options).whole()


@given(st.lists(st.text('ab ,;"\n\r', min_size=1).map(lambda name: f"x{name}"), min_size=1))
def test_written_text_reads_back(tmp_path_factory, names):
    text = csv_text(pd.DataFrame({"smiles": "C", "name": names}))
    assert read(tmp_path_factory.mktemp("t"), text)["name"].tolist() == names


def test_formulas_stay_text_and_numbers_stay_numbers():
    table = pd.DataFrame({"=a": ["=1+1", "@x", "-2.5", "-cmd", "+1"]})
    assert csv_text(table).split() == ["'=a", "'=1+1", "'@x", "-2.5", "'-cmd", "+1"]


def test_a_users_column_is_never_overwritten():
    joined = join_results(
        pd.DataFrame({"error": [1], "error_input": [2]}), pd.DataFrame({"error": [3]})
    )
    assert joined.iloc[0].to_dict() == {"error_input_input": 1, "error_input": 2, "error": 3}


def test_a_failed_write_keeps_the_old_file(tmp_path):
    def pieces():
        yield "new"
        raise InputError("stop")

    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(InputError):
        write_text(pieces(), tmp_path / "out.csv")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out.csv": "old"}


@pytest.mark.parametrize(
    ("name", "mark"), [("a.TSV", "\t"), ("a.tsv.gz", "\t"), ("a.csv.bz2", ",")]
)
def test_the_ending_sets_the_separator_and_the_compression(name, mark, tmp_path):
    write_csv(table := pd.DataFrame({"smiles": ["CC"], "name": ["a\tb, c"]}), tmp_path / name)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / name, sep=mark), table)


def test_no_spelling_of_the_input_passes_as_an_output(tmp_path):
    (tmp_path / "a.csv").touch()
    with pytest.raises(InputError, match="would replace the input"):
        check_outputs([tmp_path / "absent/../a.csv"], [tmp_path / "a.csv"])
