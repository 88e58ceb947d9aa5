import numpy as np
import pandas as pd
import pytest
from scipy.linalg import sqrtm
from sklearn import metrics

from qmolprop.evaluation.kernel_checks import geometric_difference
from qmolprop.evaluation.metrics import summarise, within_thresholds
from qmolprop.evaluation.paired import corrected_interval, paired_verdicts


def test_scores_match_scikit_learn():
    actual, predicted = np.random.default_rng(0).normal(100, 8, (2, 2, 50))
    table = pd.DataFrame(
        {"model": "m", "recipe": "r", "features": "f", "fold": np.repeat([0, 1], 50)}
    )
    table = table.assign(actual=actual.ravel(), predicted=predicted.ravel())
    found = summarise(table).iloc[0]
    for name, score in {
        "mae": metrics.mean_absolute_error,
        "rmse": metrics.root_mean_squared_error,
        "r2": metrics.r2_score,
    }.items():
        assert found[name] == pytest.approx(
            np.mean(list(map(score, actual, predicted, strict=True)))
        )
    assert within_thresholds(table)["within_5"][0] == pytest.approx(
        100 * np.mean(abs(actual - predicted) <= 5)
    )


def test_the_corrected_interval_by_hand():
    # variance 2.5, inflated by 1/5 + 1/4; t(0.975, 4) = 2.7764
    assert corrected_interval(np.arange(1.0, 6), 0.05) == pytest.approx((0.0552, 5.9448), abs=1e-3)


def test_verdicts_allow_for_the_number_of_comparisons():
    maes = pd.DataFrame({"a": np.zeros(5), "b": np.arange(1.0, 6), "c": 9 + np.arange(5) / 10})
    assert paired_verdicts(maes, [("a", "b")])["verdict"].tolist() == ["better"]
    assert paired_verdicts(maes, [("a", "b"), ("c", "a")])["verdict"].tolist() == [
        "inconclusive",
        "worse",
    ]


def test_geometric_difference_against_its_definition():
    classical, quantum = (
        metrics.pairwise.rbf_kernel(x) for x in np.random.default_rng(0).normal(size=(2, 8, 3))
    )
    expected = np.linalg.norm(sqrtm(quantum) @ np.linalg.inv(classical) @ sqrtm(quantum), 2) ** 0.5
    assert geometric_difference(classical, quantum, 0) == pytest.approx(expected)


def test_equivalence_and_the_detectable_difference():
    maes = pd.DataFrame({"a": [10.1, 9.9, 10.1, 9.9, 10.0], "b": 10.0})
    found, strict = (paired_verdicts(maes, [("a", "b")], margin=m).iloc[0] for m in (None, 0.1))
    assert (found["verdict"], strict["verdict"]) == ("equivalent", "inconclusive")
    assert found["detectable"] == pytest.approx((2.776 + 0.941) * 0.1 * 0.45**0.5, rel=1e-3)


@pytest.mark.parametrize("repeats", [1, 4])
def test_false_verdicts_stay_at_the_stated_rate(repeats):
    """Two lines, each on one of two equally useful features: neither is truly better."""
    rng, verdicts = np.random.default_rng(0), []
    for _ in range(200):
        x = rng.normal(size=(100, 2))
        y, maes = 0.3 * x.sum(axis=1) + rng.normal(size=100), []
        for fold_of_row in (rng.permutation(100) % 5 for _ in range(repeats)):
            for test in fold_of_row == np.arange(5)[:, None]:
                slopes = y[~test] @ x[~test] / np.square(x[~test]).sum(axis=0)
                maes.append(np.abs(x[test] * slopes - y[test, None]).mean(axis=0))
        verdicts += paired_verdicts(pd.DataFrame(maes), [(0, 1)], n_folds=5)["verdict"].tolist()
    assert np.isin(verdicts, ["better", "worse"]).mean() < 0.08  # 5%, and two standard errors
