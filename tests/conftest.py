import shutil
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings
from rdkit import Chem
from rdkit.Chem import Crippen, Descriptors

from qmolprop.cli.main import execute
from qmolprop.nn import checkpoints
from tests.samples import MOLECULES, bond_rows

settings.register_profile("quick", max_examples=25, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("QMOLPROP_DATA_DIR", str(tmp_path / "data"))


@pytest.fixture(scope="session")
def molecules():
    """A made-up property that depends on size, polarity and temperature."""
    mols = [Chem.MolFromSmiles(s) for s in MOLECULES]
    temperature = np.random.default_rng(0).uniform(280, 360, len(mols)).round(1)
    y = [Descriptors.MolWt(m) / 20 + Crippen.MolLogP(m) for m in mols] - (temperature - 300) / 30
    return pd.DataFrame({"smiles": MOLECULES, "temperature_K": temperature, "y": y.round(4)})


@pytest.fixture(scope="session")
def bonds():
    return bond_rows(MOLECULES)


@pytest.fixture
def cli(capfd, monkeypatch):
    """Run the command line; return its exit status, standard output and standard error."""
    monkeypatch.setattr("qmolprop.cli.learning.spare_worker", nullcontext)  # all is imported here

    def call(*arguments):
        return execute([str(argument) for argument in arguments]), *capfd.readouterr()

    return call


@pytest.fixture
def interrupt_after(monkeypatch):
    """Save every epoch, and press Ctrl-C once, after so many. Return the epochs as they end."""

    def arrange(count):
        epochs, save = [], checkpoints.Checkpoint.save

        def save_then_stop(checkpoint, is_last):
            save(checkpoint, is_last)
            epochs.append(len(checkpoint._state.history))
            if len(epochs) == count:
                raise KeyboardInterrupt

        monkeypatch.setattr(checkpoints, "_SECONDS_BETWEEN_SAVES", 0)
        monkeypatch.setattr(checkpoints.Checkpoint, "save", save_then_stop)
        return epochs

    return arrange


@pytest.fixture
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
    return path or pytest.skip("needs Chromium or Chrome")
