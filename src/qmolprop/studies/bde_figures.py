"""Figures 4 to 6 of the bond paper."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from qmolprop.reports.figures import panels

# Axis label -> (the paper's cap, its reference lines)
_ERRORS = {
    "Absolute error (kcal/mol)": (50, (5, 10)),
    "Squared error (kcal/mol)\N{SUPERSCRIPT TWO}": (1000, ()),
    "Relative error (%)": (100, (5, 10)),
}


def _errors(predictions: pd.DataFrame) -> list[pd.Series]:
    absolute = (predictions["predicted"] - predictions["actual"]).abs()
    return [absolute, absolute**2, 100 * absolute / predictions["actual"].abs()]


def errors_against_energy(predictions: pd.DataFrame) -> Figure:
    """Figure 4: each error against the actual BDE, with each model's mean in bins of 10."""
    figure, axes = panels(3, 1, (9, 2.7), sharex=True)
    centres = predictions["actual"] // 10 * 10 + 5
    for ax, error, (label, (cap, lines)) in zip(
        axes, _errors(predictions), _ERRORS.items(), strict=True
    ):
        for name, rows in predictions.groupby("model", sort=False):
            binned = error[rows.index].groupby(centres).agg(["mean", "size"]).query("size >= 5")
            (line,) = ax.plot(binned.index, binned["mean"], marker="o", markersize=3, label=name)
            shown = rows.sample(min(len(rows), 300), random_state=0).index
            ax.scatter(
                rows["actual"][shown],
                error[shown],
                s=4,
                alpha=0.25,
                color=line.get_color(),
                linewidths=0,
            )
        for level in lines:
            ax.axhline(level, color="black", linestyle="--", linewidth=0.6)
        ax.set(ylabel=label, ylim=(0, cap))
    axes[-1].set_xlabel("Actual BDE (kcal/mol)")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right upper", frameon=False)
    return figure


def error_boxes(predictions: pd.DataFrame) -> Figure:
    """Figure 5: the distribution of each error, under the paper's caps."""
    figure, axes = panels(3, 3, (4, 3.6))
    for ax, error, (label, (cap, lines)) in zip(
        axes, _errors(predictions), _ERRORS.items(), strict=True
    ):
        names, values = zip(
            *error[error < cap].groupby(predictions["model"], sort=False), strict=True
        )
        ax.boxplot(values, tick_labels=names, flierprops={"markersize": 1.5, "alpha": 0.3})
        for level in lines:
            ax.axhline(level, color="black", linestyle="--", linewidth=0.6)
        ax.set_ylabel(label)
    return figure


def threshold_bars(metrics: pd.DataFrame) -> Figure:
    """Figure 6: the share of predictions within each threshold."""
    figure, axes = panels(2, 2, (5.5, 3.4), sharey=True)
    places = np.arange(len(metrics))
    for ax, suffix, unit in zip(axes, ("", "_percent"), (" kcal/mol", "%"), strict=True):
        for shift, limit in ((-0.2, 5), (0.2, 10)):
            ax.bar(
                places + shift,
                metrics[f"within_{limit}{suffix}"],
                0.4,
                label=f"within {limit}{unit}",
            )
        ax.set_xticks(places, metrics["model"])
        ax.set_ylim(0, 100)
        ax.legend(frameon=False, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))
    axes[0].set_ylabel("Predictions (%)")
    return figure
