import numpy as np
import pytest
from scipy import stats
from sklearn.model_selection import cross_validate
from sklearn.svm import SVC

from bayesopt import BayesSearchCV
from bayesopt.tuning.record import raced_mean

SPACE = {"x": stats.uniform(0, 1)}
DIFFICULTY = [5.0, -3.0, 0.0, 2.0, -4.0]


def race(scripted, **options):
    scripted.score = lambda x, fold: DIFFICULTY[fold] - abs(x - 0.3) + 0.01 * np.sin(1000 * x * (fold + 1))
    search = BayesSearchCV(scripted.model(), SPACE, n_iter=20, cv=scripted.cv, random_state=0, **options)
    return search.fit(*scripted.data)


def splits(results, name="test_score"):
    return np.column_stack([results[f"split{fold}_{name}"] for fold in range(5)])


def test_losers_stop_early_although_folds_differ_far_more_than_candidates(scripted):
    search = race(scripted)
    results = search.cv_results_
    raced, ranks = results["raced"], results["rank_test_score"]
    assert raced.sum() >= 5
    assert (np.isnan(splits(results)).any(axis=1) == raced).all()
    assert len(scripted.fits) == np.isfinite(splits(results)).sum() + 5 + 1  # the baseline and the refit
    assert ranks[raced].min() > ranks[~raced].max()
    assert not raced[search.best_index_]
    assert search.best_score_ == results["mean_test_score"].max() == search.result_.best_value
    truth = [np.mean([scripted.score(row["x"], fold) for fold in range(5)]) for row in results["params"]]
    np.testing.assert_allclose(results["mean_test_score"], truth, atol=0.03)  # a plain mean would be out by 5


@pytest.mark.parametrize(
    "options",
    [{"race": False}, {"refit": lambda results: 0}, {"refit": False, "scoring": ["r2", "neg_mean_squared_error"]}],
)
def test_racing_is_off_where_every_row_may_be_needed(scripted, options):
    assert not race(scripted, **options).cv_results_["raced"].any()


def test_the_folds_that_ran_are_those_of_plain_cross_validation(table):
    options = {"scoring": ["accuracy", "roc_auc"], "return_train_score": True}
    search = BayesSearchCV(SVC(), {"gamma": stats.loguniform(1e-3, 1e3)}, refit="roc_auc", random_state=0, **options)
    results = search.fit(*table).cv_results_
    assert results["raced"].any()
    for row in np.flatnonzero(results["raced"])[:2]:
        plain = cross_validate(SVC(**results["params"][row]), *table, **options)
        for name in ("test_accuracy", "test_roc_auc", "train_accuracy"):
            ran = np.isfinite(splits(results, name)[row])
            assert splits(results, name)[row][ran].tolist() == plain[name][: ran.sum()].tolist()
            assert 0 <= results[f"mean_{name}"][row] <= 1


def test_a_candidate_that_ties_the_leader_runs_on(scripted):
    scripted.score = lambda x, fold: DIFFICULTY[fold]
    search = BayesSearchCV(scripted.model(), SPACE, n_iter=4, cv=scripted.cv).fit(*scripted.data)
    assert search.cv_results_["rank_test_score"].tolist() == [1] * 4


def test_the_folds_are_the_cases_of_the_study(scripted):
    search = race(scripted)
    assert search.result_.per_case
    for trial, scores in zip(search.result_.trials, splits(search.cv_results_), strict=True):
        assert list(trial.curve) == scores[np.isfinite(scores)].tolist()


def test_an_estimate_stays_within_the_range_of_the_metric():
    assert raced_mean(np.array([0.0]), np.array([1.0, 0.5, 0.6]), 0.7) == 0
