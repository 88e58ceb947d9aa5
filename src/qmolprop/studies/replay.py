"""`suggest`'s strategies, replayed on the bond table with its labels hidden.

The shipped model has seen those labels, so a fresh learner stands in for it: three MLPs on the rich
features. Their disagreement is the uncertainty, and their last hidden layer the embedding.
"""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import NDArray

from qmolprop import progress
from qmolprop.models.neural.mlp import MLP
from qmolprop.parallel import run_jobs
from qmolprop.reports.figures import panels
from qmolprop.uncertainty.acquisition import STRATEGIES, choose

_MEMBERS = 3
_SHORTLIST = 8  # bonds drawn at random for each one that is chosen


def replay(
    pool: tuple[NDArray, NDArray], test: tuple[NDArray, NDArray], sizes: list[int], seeds: range
) -> pd.DataFrame:
    """Return the test `mae` and `rmse` after each number of `labels`, by `strategy` and `seed`."""
    jobs = [
        partial(_run, pool, test, sizes, strategy, seed)
        for strategy in ("random", *STRATEGIES)
        for seed in seeds
    ]
    return pd.concat(progress.track(run_jobs(jobs), "Replaying", len(jobs)), ignore_index=True)


def label_savings(curves: pd.DataFrame) -> pd.DataFrame:
    """Return each strategy's last errors, and its share of the labels to match random choice's."""
    means = curves.groupby(["strategy", "labels"], sort=False)[["mae", "rmse"]].mean()
    lines = []
    for strategy in means.index.unique("strategy"):
        own, line = means.loc[strategy], {"strategy": strategy}
        for error in ("mae", "rmse"):
            goal, best = means.loc["random"][error].iloc[-1], own[error].cummin().to_numpy()
            needed = np.interp(goal, best[::-1], np.log(own.index)[::-1], left=np.nan)
            line |= {
                error: own[error].iloc[-1],
                f"{error}_label_share": np.exp(needed) / own.index[-1],
            }
        lines.append(line)
    return pd.DataFrame(lines)


def learning_curves(curves: pd.DataFrame) -> Figure:
    """Test errors against the number of labels; bands span the seeds."""
    figure, axes = panels(2, 2, (4.4, 3.4))
    sizes = curves["labels"].unique()
    for ax, error in zip(axes, ("mae", "rmse"), strict=True):
        for strategy, rows in curves.groupby("strategy", sort=False):
            seeds = rows.groupby("labels")[error]
            style: dict = {"color": "black", "linestyle": "--"} if strategy == "random" else {}
            (line,) = ax.plot(
                sizes, seeds.mean(), marker="o", markersize=3, label=strategy, **style
            )
            ax.fill_between(sizes, seeds.min(), seeds.max(), color=line.get_color(), alpha=0.12)
        ax.set(xscale="log", xlabel="Labelled bonds", ylabel=f"Test {error.upper()} (kcal/mol)")
        ax.set_xticks(sizes[::2], map(str, sizes[::2]))
        ax.minorticks_off()
    axes[0].legend(frameon=False)
    return figure


def _run(pool: tuple, test: tuple, sizes: list[int], strategy: str, seed: int) -> pd.DataFrame:
    (X, y), rng = pool, np.random.default_rng(seed)
    chosen, lines = rng.choice(len(y), sizes[0], replace=False), []
    for size, following in zip(sizes, [*sizes[1:], None], strict=True):
        members = [_fit(X[chosen], y[chosen], seed * _MEMBERS + n) for n in range(_MEMBERS)]
        errors = np.mean([member.predict(test[0]) for member in members], axis=0) - test[1]
        lines.append((strategy, seed, size, np.abs(errors).mean(), np.sqrt(np.mean(errors**2))))
        if following is None:
            break
        count, rest = following - size, rng.permutation(np.setdiff1d(np.arange(len(y)), chosen))
        rest = rest[: count * _SHORTLIST]
        if strategy != "random":
            disagreement = np.std([member.predict(X[rest]) for member in members], axis=0)
            points, known = (members[0].embed(X[rows]) for rows in (rest, chosen))
            rest = rest[choose(points, disagreement, count, strategy, known)]
        chosen = np.concatenate([chosen, rest[:count]])
    return pd.DataFrame(lines, columns=["strategy", "seed", "labels", "mae", "rmse"])


def _fit(X: NDArray, y: NDArray, seed: int) -> MLP:
    learner = MLP((128, 64), epochs=50, batch_size=max(32, len(y) // 16), learning_rate=6e-3)
    learner.stops_early = False  # every label is worth more in training
    return learner.set_params(random_state=seed).fit(X, y)
