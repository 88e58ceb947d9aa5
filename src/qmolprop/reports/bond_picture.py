"""Molecules with numbered atoms and coloured bonds, each beside a chart of its bond energies."""

import io
import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.image import imread

from qmolprop.chem.bonds import Bond
from qmolprop.chem.drawing import draw_numbered
from qmolprop.chem.numbering import AtomNames

_WEAK_TO_STRONG = LinearSegmentedColormap.from_list("bonds", ["#f4614a", "#fbdc7d", "#80b8e6"])
_MIN_SPAN_KCAL_MOL = 10  # so that nearly equal bonds do not get opposite colours
_MAX_CHARTED = 20
# Sizes in points, from the top left corner of a molecule's panel.
_PANEL_WIDTH, _PANEL_HEIGHT, _FOOTER_HEIGHT = 800, 440, 30
_STRUCTURE = 5, 30, 470, 360  # left, top, width and height
_CHART_LEFT, _CHART_WIDTH, _CHART_ROW = 610, 170, 16
_PNG_SCALE = 2  # pixels a point


class DrawnBond(NamedTuple):
    """A bond with its energy and interval in kcal/mol, and whether to rely on them."""

    bond: Bond
    energy: float
    lower: float
    upper: float
    in_domain: bool


class DrawnMolecule(NamedTuple):
    """One panel of the picture."""

    title: str
    names: AtomNames
    bonds: list[DrawnBond]
    note: str


def draw_bond_energies(molecules: Sequence[DrawnMolecule], level: str, kind: str) -> bytes:
    """Return an `svg` or `png` picture. One colour scale spans all the bonds given."""
    energies = [bond.energy for molecule in molecules for bond in molecule.bonds]
    highest = max(*energies, min(energies) + _MIN_SPAN_KCAL_MOL)
    scale = ScalarMappable(Normalize(min(energies), highest), _WEAK_TO_STRONG)
    columns = 1 if len(molecules) < 3 else 2
    width = _PANEL_WIDTH * columns
    height = _PANEL_HEIGHT * -(-len(molecules) // columns) + _FOOTER_HEIGHT
    figure = Figure((width / 72, height / 72), dpi=72 * _PNG_SCALE)

    def write(text: str, left: float, top: float, **style: Any) -> None:
        figure.text(left / width, 1 - top / height, text, va="top", parse_math=False, **style)

    def axes(left: float, top: float, across: float, down: float) -> Axes:
        box = left / width, 1 - (top + down) / height, across / width, down / height
        return figure.add_axes(box)

    nested = []
    for number, molecule in enumerate(molecules):
        x, y = _PANEL_WIDTH * (number % columns), _PANEL_HEIGHT * (number // columns)
        write(_lines(molecule.title, 80, 1), x + 10, y + 8, size=14, weight="bold")
        write(_lines(molecule.note, 90, 3), x + 10, y + 394, size=9.5)
        ranked = sorted(molecule.bonds, key=lambda drawn: drawn.energy)
        charted = ranked[:_MAX_CHARTED]
        down = _CHART_ROW * (len(charted) + 1)
        chart = axes(x + _CHART_LEFT, y + 45, _CHART_WIDTH, down)
        _chart(
            chart, axes(x + _CHART_LEFT, y + 45 + down, _CHART_WIDTH, 8), charted, molecule, scale
        )
        if len(ranked) > len(charted):
            chart.set_title(f"The {len(charted)} weakest of {len(ranked)}", size=9, pad=2)
        left, top, across, down = _STRUCTURE
        zoom = _PNG_SCALE if kind == "png" else 1
        picture = _structure(molecule.names, ranked, scale, (across, down), zoom, kind)
        if kind == "png":
            holder = axes(x + left, y + top, across, down)
            holder.imshow(imread(io.BytesIO(picture)))
            holder.set_axis_off()
        else:  # RDKit's own SVG goes into the figure's, so it stays sharp
            body = picture[picture.index(b"<svg") + len(b"<svg") :]
            nested.append(f'<svg x="{x + left}" y="{y + top}"'.encode() + body)
    footer = (
        f"At the {level}. Lines are 90% intervals, and ? is out of domain. "
        "A coloured atom marks its bond to hydrogen."
    )
    write(footer, 10, height - 22, size=9.5, color="dimgrey")
    buffer = io.BytesIO()
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(buffer, format=kind, metadata={"Date": None} if kind == "svg" else None)
    if kind == "png":
        return buffer.getvalue()
    return buffer.getvalue().replace(b"</svg>", b"".join(nested) + b"</svg>")


def _lines(text: str, width: int, most: int) -> str:
    printable = "".join(character if character.isprintable() else " " for character in text)
    lines = textwrap.wrap(printable, width)
    return "\n".join(lines[:most]) + ("…" if len(lines) > most else "")


def _chart(
    ax: Axes, bar: Axes, bonds: list[DrawnBond], molecule: DrawnMolecule, scale: ScalarMappable
) -> None:
    """Draw the bonds, the weakest on top, over the colour scale."""
    _, energies, lowers, uppers, flags = map(list, zip(*bonds, strict=True))
    places = np.arange(len(bonds))
    ax.hlines(places, lowers, uppers, color="dimgrey", linewidth=1)
    colours = scale.to_rgba(np.array(energies))
    ax.scatter(energies, places, s=60, c=colours, edgecolors="dimgrey", linewidths=0.6, zorder=2)
    labels = [
        f"{'-'.join(molecule.names.of_bond(drawn.bond))} {drawn.energy:5.1f}{' ' if flag else '?'}"
        for drawn, flag in zip(bonds, flags, strict=True)
    ]
    spanned = np.array([*lowers, *uppers, *scale.get_clim()])
    limits = spanned.min() - 2, spanned.max() + 2
    ax.set(xlim=limits, ylim=(len(bonds), -1), xticks=[])
    ax.set_yticks(places, [label.replace(" ", "\N{NO-BREAK SPACE}") for label in labels])
    ax.tick_params(length=0, labelsize=10.5, labelfontfamily="monospace")
    ax.grid(axis="y", color="0.92")
    ax.set_frame_on(False)
    gradient = scale.to_rgba(np.linspace(*limits, 200)[None])
    bar.imshow(gradient, aspect="auto", extent=(*limits, 0, 1))
    bar.set(yticks=[], xlabel="BDE, kcal/mol", frame_on=False)


def _structure(
    names: AtomNames,
    ranked: list[DrawnBond],
    scale: ScalarMappable,
    size: tuple[int, int],
    zoom: int,
    kind: str,
) -> bytes:
    atoms, bonds = {}, {}
    for drawn in reversed(ranked):  # an atom shows its weakest hydrogen
        colour = tuple(map(float, scale.to_rgba(np.array(drawn.energy))[:3]))
        if drawn.bond.end is None:
            atoms[drawn.bond.begin] = colour
        else:
            bonds[drawn.bond.bond_index] = colour
    pixels = size[0] * zoom, size[1] * zoom
    return draw_numbered(names.molecule.mol, names.numbers, atoms, bonds, pixels, kind)
