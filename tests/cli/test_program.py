"""What only a process of its own can show: signals, a full disk, and other code pages."""

import os
import signal
import subprocess
import sys
import time

import pandas as pd
import psutil
import pytest

from tests.samples import MOLECULES

PROGRAM = [sys.executable, "-m", "qmolprop"]


def run_with_disk_for(n_bytes, folder, *arguments):
    resource = pytest.importorskip("resource")
    return subprocess.run(
        [*PROGRAM, *arguments],
        cwd=folder,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (n_bytes, n_bytes)),
    )


@pytest.mark.parametrize(
    ("victim", "number"), [("parent", "SIGTERM"), ("parent", "SIGKILL"), ("worker", "SIGKILL")]
)
def test_a_killed_run_leaves_whole_rows_and_no_workers(victim, number, tmp_path):
    (tmp_path / "in.smi").write_text("\n".join(MOLECULES * 5000))
    line, partial = ["predict", "-i", "in.smi", "-o", "out.csv", "-j", "2"], "partial-out.csv"
    parent = psutil.Popen([*PROGRAM, *line], cwd=tmp_path, stderr=subprocess.PIPE, text=True)
    while parent.poll() is None and not any(p.stat().st_size for p in tmp_path.glob(partial)):
        time.sleep(0.05)
    children = parent.children(recursive=True)
    worker = max(children, key=lambda child: child.memory_info().rss)
    (parent if victim == "parent" else worker).send_signal(getattr(signal, number))
    _, error = parent.communicate(timeout=60)  # it ends when no child holds the stream any more

    assert parent.returncode != 0
    assert "Traceback" not in error
    assert ("worker process was killed" in error) == (victim == "worker")
    assert not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.smi", partial]
    assert pd.read_csv(tmp_path / partial)["phase"].notna().all()


def test_a_full_disk_leaves_no_half_row(tmp_path):
    (tmp_path / "in.smi").write_text("\n".join(MOLECULES * 10))
    done = run_with_disk_for(100_000, tmp_path, "predict", "-i", "in.smi", "-o", "out.csv")
    assert (done.returncode, done.stderr[:6]) == (1, "Error:")
    assert not (tmp_path / "out.csv").exists()
    assert (tmp_path / "partial-out.csv").read_text().endswith("\n")
    assert len(pd.read_csv(tmp_path / "partial-out.csv")) == 250


def test_a_full_disk_leaves_the_old_table_beside_the_old_page(tmp_path):
    old = {"candidates.csv": "old", "report.html": "old"}
    for name, text in old.items():
        (tmp_path / name).write_text(text)
    assert run_with_disk_for(8000, tmp_path, "screen", "MEA", "-o", ".").returncode == 1
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == old


def test_a_greek_name_on_a_windows_code_page(tmp_path):
    name = "\N{GREEK SMALL LETTER BETA}-alaninol"
    (tmp_path / "in.csv").write_text(f"name,smiles\n{name},NCCCO\n", encoding="utf-8")
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    line = [*PROGRAM, "screen", "-i", "in.csv", "-o", "out"]
    subprocess.run(line, cwd=tmp_path, env=environment, check=True)
    assert pd.read_csv(tmp_path / "out/candidates.csv")["name"].item() == name


def test_a_comparison_shared_with_the_spare_worker_equals_one_in_one_process(
    cli, molecules, tmp_path
):
    molecules.to_csv(tmp_path / "in.csv", index=False)
    line = ["compare", "-i", tmp_path / "in.csv", "--target-columns", "y", "--models", "qsvr"]
    subprocess.run([*PROGRAM, *line, "-j", "2", "-o", tmp_path / "two"], check=True)
    cli(*line, "-j", "1", "-o", tmp_path / "one")
    one, two = (pd.read_csv(tmp_path / name / "predictions.csv") for name in ("one", "two"))
    pd.testing.assert_frame_equal(one, two)
    assert not (tmp_path / "two" / ".checkpoints").exists()
