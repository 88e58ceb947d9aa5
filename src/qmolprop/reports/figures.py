"""Figures from a table of predictions, with one panel or series for each `model`."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

_BLUE = "#2a6f97"
_ROLE_COLOURS = {"quantum": "#7b2cbf", "hybrid": "#c77dff", "classical": _BLUE, "control": "grey"}
_VERDICT_COLOURS = {"better": _BLUE, "worse": "#c1440e", "equivalent": "#2d6a4f"}
_MAX_POINTS = 5000
_WIDE_RANGE = 20  # a sweep over a larger factor gets a logarithmic axis


def panels(
    n: int, columns: int, size: tuple[float, float] = (3.3, 3.1), **options: object
) -> tuple[Figure, list[Axes]]:
    """Return a figure and `n` axes, each of about `size` inches."""
    columns = min(n, columns)
    rows = -(-n // columns)
    figure = Figure((size[0] * columns, size[1] * rows), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **options).flat)  # type: ignore[call-overload]
    for spare in axes[n:]:
        spare.remove()
    for ax in axes[:n]:
        ax.spines[["top", "right"]].set_visible(False)
    return figure, axes[:n]


def parity(predictions: pd.DataFrame, quantity: str) -> Figure:
    """Predicted against actual values."""
    models = predictions.groupby("model", sort=False)
    figure, axes = panels(len(models), 5 if len(models) == 5 else 4, (2.8, 2.9))
    low, high = predictions["actual"].agg(["min", "max"])
    for ax, (name, rows) in zip(axes, models, strict=True):
        shown = rows.sample(min(len(rows), _MAX_POINTS), random_state=0)
        dots = {"s": 6, "alpha": 0.3, "color": _BLUE, "linewidths": 0, "rasterized": True}
        ax.scatter(shown["actual"], shown["predicted"], **dots)  # type: ignore[arg-type]
        ax.plot([low, high], [low, high], color="black", linewidth=0.7)
        mae = (rows["predicted"] - rows["actual"]).abs().mean()
        ax.set_title(f"{name}\nMAE {mae:.3g}", fontsize=10, parse_math=False)
    figure.supxlabel(f"Actual {quantity}", fontsize=10, parse_math=False)
    figure.supylabel(f"Predicted {quantity}", fontsize=10, parse_math=False)
    return figure


def fold_errors(maes: pd.DataFrame, quantity: str, roles: pd.Series) -> Figure:
    """Each model's MAE on each fold, best at the top, from a folds-by-models table."""
    means = maes.mean().sort_values(ascending=False)
    figure, (ax,) = panels(1, 1, (7, 1 + 0.3 * len(means)))
    places, roles = np.arange(len(means)), roles[means.index]
    for role, colour in _ROLE_COLOURS.items():
        if (has_role := (roles == role).to_numpy()).any():
            ax.barh(places[has_role], means[has_role], color=colour, alpha=0.6, label=role)
    ax.scatter(maes[means.index], np.tile(places, (len(maes), 1)), s=9, color="black")
    ax.set_yticks(places, means.index, parse_math=False)
    ax.legend(loc="upper right", frameon=False)
    ax.set_xlabel(f"MAE of {quantity} (bar: mean; dots: folds)", parse_math=False)
    return figure


def forest(verdicts: pd.DataFrame) -> Figure:
    """Paired differences with their intervals."""
    figure, (ax,) = panels(1, 1, (8, 1 + 0.27 * len(verdicts)))
    colours = verdicts["verdict"].map(_VERDICT_COLOURS).fillna("grey")
    places = np.arange(len(verdicts))[::-1]
    ax.hlines(places, verdicts["lower"], verdicts["upper"], colors=colours.tolist())
    ax.scatter(verdicts["mae_difference"], places, c=colours.tolist(), s=16)
    ax.axvline(0, color="black", linewidth=0.7)
    ax.set_yticks(
        places, verdicts["model"] + " vs " + verdicts["against"], fontsize=9, parse_math=False
    )
    ax.set_xlabel("Difference in MAE (left of zero favours the first)")
    return figure


def sweep(scores: pd.DataFrame, setting: str, quantity: str, roles: pd.Series) -> Figure:
    """Each model's MAE at each value of a setting. Controls are dashed."""
    figure, (ax,) = panels(1, 1, (8, 4))
    values = pd.Series(scores["value"].unique())
    numbers = pd.to_numeric(values, errors="coerce")
    places = pd.Series((values.index if numbers.isna().any() else numbers).to_numpy(), values)
    for number, (label, own) in enumerate(scores.groupby("model", sort=False)):
        if label != "median":
            own = own.assign(place=own["value"].map(places)).sort_values("place")
            is_control, marker = roles[label] == "control", "os^"[number // 10 % 3]
            bars = None if is_control else own["mae_sd"]
            line = ("--" if is_control else "-") + marker
            ax.errorbar(own["place"], own["mae"], bars, fmt=line, ms=4, capsize=2, label=label)
    if 0 < _WIDE_RANGE * numbers.min(skipna=False) < numbers.max():
        ax.set_xscale("log")
        ax.minorticks_off()
    ax.set_xticks(places, values, parse_math=False)
    ax.set_xlabel(setting, parse_math=False)
    ax.set_ylabel(f"MAE of {quantity}", parse_math=False)
    for text in figure.legend(loc="outside right upper", frameon=False, fontsize=9).get_texts():
        text.set_parse_math(False)
    return figure
