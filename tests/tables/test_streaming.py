import tracemalloc

import pandas as pd
import pytest

import qmolprop
from qmolprop.tables import streaming
from qmolprop.tables.sources import TableFile, TableInMemory
from tests.samples import MOLECULES


@pytest.mark.parametrize(("rows", "jobs"), [(7, 1), (3, 2)])
def test_order_holds_over_batch_sizes_and_workers(rows, jobs, monkeypatch):
    expected = qmolprop.predict_properties(MOLECULES)
    monkeypatch.setattr(streaming, "CHUNK_ROWS", rows)
    found = qmolprop.predict_properties(MOLECULES, n_jobs=jobs)
    pd.testing.assert_frame_equal(found, expected, rtol=1e-4, atol=1e-3)


def test_memory_does_not_grow_with_the_file(tmp_path):
    def peak(count):
        (tmp_path / "in.csv").write_text("smiles\n" + "CCO\n" * count)
        tracemalloc.start()
        job = streaming.TableJob(
            lambda chunk: chunk.assign(error=""), TableFile(tmp_path / "in.csv")
        )
        job.write(tmp_path / "out.csv", 1)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(60_000) < 2 * peak(6000)


def test_an_interruption_keeps_the_finished_rows_and_all_earlier_files(tmp_path, monkeypatch):
    def work(chunk):
        if chunk["smiles"].item() == "CN":
            raise KeyboardInterrupt
        return chunk.assign(error="")

    monkeypatch.setattr(streaming, "CHUNK_ROWS", 1)
    (output := tmp_path / "out.csv").write_text("old")
    for first in ("CO", "CC"):
        with pytest.raises(KeyboardInterrupt):
            streaming.TableJob(work, TableInMemory([first, "CN"])).write(output, 1)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "out.csv": "old",
        "partial-out.csv": "smiles,error\nCO,\n",
        "partial-2-out.csv": "smiles,error\nCC,\n",
    }
