import os
import threading
import time
from functools import partial

import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster
from joblib import cpu_count, parallel_config
from threadpoolctl import threadpool_info

import qmolprop
from qmolprop import parallel
from qmolprop.errors import WorkerError
from qmolprop.models import QRF
from qmolprop.parallel import on_cluster, run_jobs, run_short_jobs, spare_worker
from qmolprop.tables import streaming
from qmolprop.tables.sources import TableInMemory
from tests.samples import MOLECULES


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=2, **options) as cluster:
        yield cluster


def test_folds_equal_the_serial_ones_when_a_worker_is_killed(cluster, cli, molecules, tmp_path):
    molecules.to_csv(table := tmp_path / "table.csv", index=False)
    command = ["compare", "-i", table, "--target-columns", "y", "--models", "mlp,qsvr"]
    killed = []

    def kill_a_busy_worker():
        with Client(cluster, set_as_default=False) as client:
            while not killed:
                busy = [address for address, tasks in client.processing().items() if len(tasks) > 1]
                for worker in cluster.workers.values():
                    if busy[:1] == [worker.worker_address]:
                        killed.append(worker.pid)
                        os.kill(worker.pid, 9)
                time.sleep(0.02)

    threading.Thread(target=kill_a_busy_worker, daemon=True).start()
    assert cli(*command, "--scheduler", cluster.scheduler_address, "-o", tmp_path / "dask")[0] == 0
    assert killed
    cli(*command, "-j", 1, "-o", tmp_path / "serial")
    results = (pd.read_csv(tmp_path / name / "predictions.csv") for name in ("dask", "serial"))
    pd.testing.assert_frame_equal(*results, rtol=1e-4)


def test_members_grids_chunks_and_species_equal_the_serial_ones(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(streaming, "CHUNK_ROWS", 4)
    X = np.random.default_rng(0).random((60, 2))

    def results(name, n_jobs):
        forest = QRF(n_estimators=3, reps=1, max_iter=10).fit(X, X.sum(axis=1))
        search = qmolprop.models.Search(qmolprop.models.MLP((8,), epochs=3), {"dropout": [0, 0.5]})
        return np.concatenate(
            [
                forest.predict(X),
                search.fit(X, X[:, 0]).predict(X),
                qmolprop.predict_bde(MOLECULES, n_jobs=n_jobs)["bde_pred"],
                qmolprop.compute_bde("CF", method="xtb", cache=tmp_path / name)["bde"],
            ]
        )

    with on_cluster(cluster.scheduler_address):
        assert os.getpid() not in set(run_jobs([os.getpid] * 4))
        found = results("dask", n_jobs=None)
        pieces = streaming.map_chunks(lambda _: os.getpid(), TableInMemory(MOLECULES), None)
        assert os.getpid() not in set(pieces)
    np.testing.assert_allclose(found, results("serial", n_jobs=1), rtol=1e-4)


def test_two_jobs_share_the_cores(monkeypatch):
    def threads(module):
        torch = __import__(module)
        return max(torch.get_num_threads(), *(pool["num_threads"] for pool in threadpool_info()))

    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    with parallel_config(n_jobs=2):
        assert max(run_jobs([partial(threads, "torch")] * 2)) <= max(1, cpu_count() // 2)


def _wait_for(path):
    while not path.exists():
        time.sleep(0.01)


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setattr(parallel, "_WORKER_START_SECONDS", 600)  # so no other workers start
    with parallel_config(n_jobs=2):
        yield


def test_a_spare_worker_shares_short_jobs_and_ends_with_its_block(two_cores, tmp_path):
    mark = tmp_path / "mark"
    jobs = [os.getpid, partial(_wait_for, mark), mark.touch, os.getpid]
    with spare_worker("json"):
        ours, _, _, spare = run_short_jobs(jobs)
    assert ours == os.getpid() != spare
    assert not psutil.pid_exists(spare)


def test_one_job_at_a_time_means_no_spare_worker():
    with parallel_config(n_jobs=1), spare_worker("json"):
        assert set(run_short_jobs([os.getpid] * 3)) == {os.getpid()}


def test_a_spare_worker_that_is_killed_gives_a_message(two_cores, tmp_path):
    mark = tmp_path / "mark"
    jobs = [partial(_wait_for, mark), lambda: (mark.touch(), os._exit(1))]
    with spare_worker("json"), pytest.raises(WorkerError):
        list(run_short_jobs(jobs))
