"""What a study returns."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd


class Outcome(NamedTuple):
    """The table of `metrics.csv`, and where the report is."""

    metrics: pd.DataFrame
    report: Path
