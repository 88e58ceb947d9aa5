import numpy as np
import pandas as pd

from qmolprop.models import SVR
from qmolprop.storage.cache import CacheEntry, cached, content_key


def test_an_entry_follows_the_content_of_its_inputs(tmp_path):
    def inputs():
        long = np.zeros(5000)  # its repr would hide the middle
        changed = np.where(np.arange(5000) == 2500, 1.0, long)
        return [
            1,
            1.0,
            "1",
            [1, [2]],
            [[1], 2],
            long,
            changed,
            long.reshape(2, -1),
            SVR(),
            SVR(C=1),
        ]

    first, again = ([CacheEntry(tmp_path, each).path for each in inputs()] for _ in range(2))
    assert first == again
    assert len(set(first)) == len(first)


def test_work_is_redone_only_if_its_entry_is_damaged(tmp_path):
    table, calls = pd.DataFrame({"a": ["007", "NA"], "b": [1.5, np.nan]}), []

    def work():
        calls.append(1)
        return table

    for _ in range(2):
        pd.testing.assert_frame_equal(cached(tmp_path, "key", work), table)
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:-1])
    pd.testing.assert_frame_equal(cached(tmp_path, "key", work), table)
    assert len(calls) == 2


def test_an_array_has_the_same_key_in_a_worker_that_maps_it(tmp_path):
    np.save(tmp_path / "x.npy", array := np.arange(6.0))
    assert content_key([np.load(tmp_path / "x.npy", mmap_mode="r")]) == content_key([array])
