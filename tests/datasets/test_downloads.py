import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from qmolprop import InputError
from qmolprop.datasets.downloads import Source, data_dir

CONTENT = b"smiles\nCCO\n"
CHECKSUM = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def url(tmp_path):
    (tmp_path / "a.csv").write_bytes(CONTENT)
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_file_is_downloaded_once(url, tmp_path):
    source = Source(url, "a.csv", CHECKSUM)
    assert source.fetch().read_bytes() == CONTENT
    (tmp_path / "a.csv").unlink()
    assert source.fetch() == data_dir() / "a.csv"


@pytest.mark.parametrize(("name", "checksum"), [("a.csv", "0" * 64), ("missing.csv", CHECKSUM)])
def test_a_bad_download_leaves_nothing(url, name, checksum):
    with pytest.raises(InputError, match="QMOLPROP_DATA_DIR"):
        Source(url, name, checksum).fetch()
    assert not list(data_dir().iterdir())


def test_a_changed_copy_is_reported_and_kept(url):
    path = Source(url, "a.csv", CHECKSUM).fetch()
    path.write_text("edited")
    with pytest.raises(InputError, match="SHA-256"):
        Source(url, "a.csv", CHECKSUM).fetch()
    assert path.read_text() == "edited"
