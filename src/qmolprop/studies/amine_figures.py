"""Figures 2 and 3 of the amine paper, and accuracy against qubit count."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from qmolprop.reports.figures import panels

_NAMES = {"r2": "R\N{SUPERSCRIPT TWO}", "mae": "MAE"}


def relative_bars(gains: pd.DataFrame) -> Figure:
    """Figure 2: each hybrid's gain over the best classical network; dots are the paper's."""
    figure, axes = panels(2, 1, (11, 3.2), sharex=True)
    groups = gains["property"] + "\n" + gains["encoder"]
    place = pd.factorize(groups)[0]
    for ax, (score, name) in zip(axes, _NAMES.items(), strict=True):
        for number, (variant, rows) in enumerate(gains.groupby("variant", sort=False)):
            x = place[rows.index] + (number - 2.5) * 0.14
            ax.bar(x, rows[f"{score}_gain"], 0.13, label=variant)
            label = "paper" if number == 0 else None
            ax.scatter(x, rows[f"paper_{score}_gain"], s=10, color="black", zorder=3, label=label)
        ax.axhline(0, color="black", linewidth=0.7)
        ax.set_ylabel(f"Gain in {name} (%)")
    axes[-1].set_xticks(np.unique(place), groups.unique())
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right upper", frameon=False)
    return figure


def rank_boxes(ranks: pd.DataFrame) -> Figure:
    """Figure 3: each model's ranks over properties and folds, best mean first."""
    figure, axes = panels(2, 2, (5.8, 3.8), sharey=True)
    for ax, (score, name) in zip(axes, _NAMES.items(), strict=True):
        by_model = ranks.groupby("variant")[score]
        order = by_model.mean().sort_values().index
        ax.boxplot(
            [by_model.get_group(model) for model in order], tick_labels=order, showmeans=True
        )
        ax.tick_params(axis="x", labelrotation=45)
        ax.set_ylabel(f"Rank by {name} (1 is best)")
    return figure


def qubit_scan(scan: pd.DataFrame, quantity: str) -> Figure:
    """MAE against the number of qubits, with the standard deviation between folds."""
    figure, (ax,) = panels(1, 1, (8, 4))
    for number, (head, rows) in enumerate(scan.groupby("head", sort=False)):
        x = rows["qubits"] * 1.025 ** (number - 1.5)  # apart, so that equal values stay visible
        ax.errorbar(x, rows["mae"], rows["mae_sd"], marker="o", markersize=4, capsize=2, label=head)
    ax.set(xscale="log", xlabel="Qubits", ylabel=f"MAE of {quantity}")
    ax.set_xticks(scan["qubits"].unique(), scan["qubits"].unique())
    ax.minorticks_off()
    ax.legend(frameon=False)
    return figure
