"""The one report builder: text, tables and figures in a page that needs no other file."""

import base64
import io
import json
import re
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

    def text(self, text: str, is_conclusion: bool = False) -> None:
        self._blocks.append({"text": text, "is_conclusion": is_conclusion})

    def listing(self, text: str, caption: str) -> None:
        """Show text of fixed width, folded away under its caption."""
        self._blocks.append({"listing": text, "caption": caption})

    def table(
        self,
        table: pd.DataFrame,
        caption: str = "",
        file: str | None = None,
        latex: str | None = None,
    ) -> None:
        """Show a table. Also write it as CSV to any `file`, and as `latex` under `tables/`."""
        numeric = [pd.api.types.is_numeric_dtype(kind) for kind in table.dtypes]
        rows = [[_cell(value) for value in row] for row in table.itertuples(index=False)]
        self._blocks.append(
            {"columns": list(table), "numeric": numeric, "rows": rows, "caption": caption}
        )
        if file:
            self.attach(table, file)
        if latex:
            headings = [str(name).replace("_", " ") for name in table]
            alignment = "".join("r" if is_number else "l" for is_number in numeric)
            cells = pd.DataFrame(rows, columns=headings)
            text = cells.to_latex(index=False, escape=True, column_format=alignment)
            self.attach_file(text.encode(), f"tables/{latex}")

    def include(self, template: str, data: object) -> None:
        """Show an interactive part: a template in this package, which reads `block.data`."""
        self._blocks.append({"template": template, "data": data})

    def attach(self, table: pd.DataFrame, file: str) -> None:
        """Write a table as CSV beside the page."""
        self._tables[file] = table

    def attach_file(self, content: bytes, file: str) -> None:
        """Write any other file beside the page."""
        self._files[file] = content

    def figure(self, figure: Figure, caption: str, file: str | None = None) -> None:
        """Show a figure. A `file` under `figures/` gets it as SVG, and as PNG if it is named so."""
        kind, pictures = "svg" if file and file.endswith(".svg") else "png", {}
        if layout := figure.get_layout_engine():  # or each saving would first draw it in vain
            layout.execute(figure)
            figure.set_layout_engine(None)
        for each in {kind, "svg"} if file else {kind}:
            figure.savefig(buffer := io.BytesIO(), format=each, dpi=100)
            pictures[each] = buffer.getvalue()
            if file:
                self.attach_file(pictures[each], f"figures/{Path(file).stem}.{each}")
        self.image(pictures[kind], kind, caption)

    def image(self, content: bytes, kind: str, caption: str) -> None:
        """Show an `svg` or `png` picture."""
        media = "svg+xml" if kind == "svg" else kind
        address = f"data:image/{media};base64,{base64.b64encode(content).decode()}"
        self._blocks.append({"image": address, "caption": caption})

    def write(
        self, folder: Path, settings: Mapping[str, object] | None = None, replaces: str = ""
    ) -> Path:
        """Write `report.html`, its files and any `settings.json`, all or none; return the page.

        An earlier report's files that match the pattern `replaces`, and are not renewed, go.
        """
        earlier = list(folder.glob("*/*")) if replaces and (folder / PAGE).exists() else []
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
        for path in earlier:
            name = path.relative_to(folder).as_posix()
            if re.fullmatch(replaces, name) and name not in self._files:
                path.unlink()
        return folder / PAGE

    def _page(self) -> str:
        pages = Environment(loader=PackageLoader(__package__, "."), autoescape=True)
        pages.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
        return pages.get_template("report.html.jinja").render(title=self.title, blocks=self._blocks)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "" if value != value else f"{value:.4g}"
    return "" if value is None else str(value)
