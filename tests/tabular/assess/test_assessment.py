"""Intervals and importances, against SciPy and scikit-learn."""

import numpy as np
import pytest
from scipy.stats import bootstrap
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer

from bayesopt.tabular.assess.evidence import Bootstrap, Loss, importances, shuffled
from bayesopt.tabular.plan.metrics import Predictions

MAE = "neg_mean_absolute_error"


def sample(n):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n, 3))
    return x, x @ [3, 0, 1] + rng.normal(size=n)


@pytest.mark.parametrize("metric", ["accuracy", "roc_auc", "neg_log_loss", "f1"])
def test_kept_answers_score_as_the_model_does(metric):
    x, y = sample(100)
    model, rows = LogisticRegression().fit(x, y > 0), np.arange(0, 100, 3)
    assert Predictions(model, x, y > 0, metric).score(rows) == pytest.approx(
        get_scorer(metric)(model, x[rows], y[rows] > 0)
    )


@pytest.mark.parametrize("n", [300, 3000])
def test_the_intervals_are_those_of_scipys_bootstrap(n):
    x, y = sample(n)
    models = Ridge().fit(x, y), Ridge(alpha=n).fit(x, y)
    answers = [Predictions(model, x, y, MAE) for model in models]
    spread = Bootstrap(answers, np.arange(n), MAE, 0)
    found = *map(spread.score, answers), spread.gain(*answers)
    first, second = (-np.abs(model.predict(x) - y) for model in models)
    for ends, values in zip(found, (first, second, first - second), strict=True):
        low, high = bootstrap([values], np.mean, n_resamples=999, method="percentile", rng=0).confidence_interval
        assert ends == pytest.approx([low, high], abs=0.15 * (high - low))


def test_copies_within_a_group_do_not_narrow_the_interval():
    x, y = (np.repeat(each, 9, axis=0) for each in sample(40))
    answers = Predictions(Ridge().fit(x, y), x, y, MAE)
    by_row, by_group = (Bootstrap([answers], np.arange(360) // size, MAE, 0) for size in (1, 9))
    assert np.ptp(by_group.score(answers)) / np.ptp(by_row.score(answers)) == pytest.approx(3, rel=0.25)
    assert by_group.gain(answers, answers) == [0, 0]


def test_ten_right_answers_do_not_prove_perfection():
    x, y = np.arange(10.0)[:, None], np.arange(10) > 4
    answers = Predictions(LogisticRegression().fit(x, y), x, y, "accuracy")
    assert Bootstrap([answers], np.arange(10), "accuracy", 0).score(answers) == pytest.approx([0.7225, 1], abs=1e-4)


def test_the_importances_are_scikit_learns_and_give_way_to_the_clock():
    x, y = sample(1000)
    model = Ridge().fit(x, y)
    expected = permutation_importance(model, x, y, scoring=MAE, random_state=0).importances_mean
    found = importances(model, x, y, np.arange(1000), MAE, 0, np.inf)
    assert [(column, loss.is_real) for column, loss in found.items()] == [(0, True), (2, True), (1, False)]
    assert [loss.mean for loss in found.values()] == pytest.approx(expected[[0, 2, 1]], abs=0.1)
    assert importances(model, x, y, np.arange(1000), MAE, 0, 0) == {}


def test_luck_is_taken_for_a_real_loss_as_often_as_the_risk_allows():
    scores = np.random.default_rng(0).normal(size=(4000, 6))
    assert np.mean([Loss.of(row[0], row[1:], 0.05).is_real for row in scores]) == pytest.approx(0.05, abs=0.01)


def test_a_shuffle_moves_whole_units():
    units = np.random.default_rng(0).permutation(np.arange(60) // 6)
    order = shuffled(units, np.random.default_rng(1))
    assert sorted(order) == [*range(60)]
    assert len(set(zip(units, units[order], strict=True))) == 10
    assert (units != units[order]).mean() > 0.5
