"""The one report builder: text, tables and figures in a page that needs no other file."""

import base64
import io
import json
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
from jinja2 import Environment, PackageLoader

from qmolprop.files import replacing_all
from qmolprop.tables.writing import write_csv, write_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PAGE, SETTINGS = "report.html", "settings.json"
_RECORDED_VERSIONS = ("qmolprop", "torch", "rdkit", "scikit-learn")


class Report:
    """Collects blocks in order. All text is escaped, so users' names stay text."""

    def __init__(self, title: str) -> None:
        self.title = title
        self._blocks: list[dict] = []
        self._tables: dict[str, pd.DataFrame] = {}
        self._files: dict[str, bytes] = {}

    def heading(self, text: str) -> None:
        self._blocks.append({"heading": text})

    def text(self, text: str) -> None:
        self._blocks.append({"text": text})

    def table(self, table: pd.DataFrame, caption: str = "", file: str | None = None) -> None:
        """Show a table, and with `file`, also write it as CSV."""
        numeric = [pd.api.types.is_numeric_dtype(kind) for kind in table.dtypes]
        rows = [[_cell(value) for value in row] for row in table.itertuples(index=False)]
        self._blocks.append(
            {"columns": list(table), "numeric": numeric, "rows": rows, "caption": caption}
        )
        if file:
            self.attach(table, file)

    def include(self, template: str, data: object) -> None:
        """Show an interactive part: a template in this package, which reads `block.data`."""
        self._blocks.append({"template": template, "data": data})

    def attach(self, table: pd.DataFrame, file: str) -> None:
        """Write a table as CSV beside the page."""
        self._tables[file] = table

    def attach_file(self, content: bytes, file: str) -> None:
        """Write any other file beside the page."""
        self._files[file] = content

    def figure(self, figure: "Figure", caption: str, file: str | None = None) -> None:
        """Show a figure, and with `file`, also write it under `figures/`."""
        buffer = io.BytesIO()
        figure.savefig(buffer, format="png", dpi=100)
        self._blocks.append(
            {"image": base64.b64encode(buffer.getvalue()).decode(), "caption": caption}
        )
        if file:
            self.attach_file(buffer.getvalue(), f"figures/{file}")

    def write(self, folder: Path, settings: Mapping[str, object] | None = None) -> Path:
        """Write `report.html`, its files and any `settings.json`, all or none; return the page."""
        with replacing_all(folder) as scratch:
            for name, table in self._tables.items():
                write_csv(table, scratch / name)
            for name, content in self._files.items():
                (scratch / name).parent.mkdir(exist_ok=True)
                (scratch / name).write_bytes(content)
            if settings is not None:
                versions = {name: version(name) for name in _RECORDED_VERSIONS}
                text = json.dumps({**settings, "versions": versions}, indent=2, default=str)
                write_text([text, "\n"], scratch / SETTINGS)
            write_text([self._page()], scratch / PAGE)
        return folder / PAGE

    def _page(self) -> str:
        pages = Environment(loader=PackageLoader(__package__, "."), autoescape=True)
        pages.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
        return pages.get_template("report.html.jinja").render(title=self.title, blocks=self._blocks)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "" if value != value else f"{value:.4g}"
    return "" if value is None else str(value)
