"""Interruption, resumption, time limits and workers."""

import os
import pickle
import threading
import time
import warnings
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
import sklearn
from scipy import stats
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import FitFailedWarning, NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC

from bayesopt import BayesSearchCV

SPACE, C = {"x": stats.uniform(0, 1)}, {"C": [0.1, 1.0]}


def outcome(search):
    return search.cv_results_["params"], search.cv_results_["mean_test_score"].tolist(), search.verdict_


def interrupt_at(scripted, count):
    def on_fit(x):
        if len(scripted.fits) == count:
            raise KeyboardInterrupt

    scripted.fits.clear()
    scripted.on_fit = on_fit


def test_the_search_finds_the_best_setting_and_learns_to_avoid_invalid_ones(scripted):
    def on_fit(x):
        if x > 0.5:
            raise ValueError("too large")

    scripted.on_fit = on_fit
    with pytest.warns(FitFailedWarning):
        search = BayesSearchCV(scripted.model(), SPACE, n_iter=30, cv=2, random_state=0).fit(*scripted.data)
    assert search.best_params_["x"] == pytest.approx(0.3, abs=0.01)
    assert np.isnan(search.cv_results_["mean_test_score"][10:]).sum() <= 4  # at random, 10


@pytest.mark.filterwarnings("ignore:the study was interrupted")
def test_ctrl_c_sets_the_results_so_far_and_stops_an_outer_loop(scripted):
    search = BayesSearchCV(scripted.model(), SPACE, cv=2, race=False).fit(*scripted.data)
    interrupt_at(scripted, 2 + 3 * 2 + 1)
    with pytest.raises(KeyboardInterrupt):
        search.fit(*scripted.data)
    assert len(search.cv_results_["params"]) == 3
    assert search.best_score_ == search.cv_results_["mean_test_score"].max()
    assert search.result_.stop_reason == "interrupted"
    with pytest.raises(NotFittedError, match="stopped before the refit"):
        search.predict(scripted.data[0])
    for count in (1, 3):  # in the baseline, and in the first candidate
        interrupt_at(scripted, count)
        with pytest.raises(KeyboardInterrupt):
            cross_val_score(search, *scripted.data, cv=2)
        assert len(scripted.fits) == count


@pytest.mark.filterwarnings("ignore:the study was interrupted")
def test_a_resumed_search_is_the_uninterrupted_one_and_repeats_no_finished_fit(scripted, path):
    scripted.score = lambda x, fold: -abs(x - 0.3) + 0.01 * np.sin(1000 * x * (fold + 1))
    search = BayesSearchCV(scripted.model(), SPACE, n_iter=12, cv=scripted.cv, random_state=0, refit=False)
    whole = outcome(clone(search).fit(*scripted.data))
    interrupt_at(scripted, 22)
    with pytest.raises(KeyboardInterrupt):
        search.set_params(storage=path).fit(*scripted.data)
    done = {row["x"] for row in search.cv_results_["params"]} | {scripted.model().x}
    interrupt_at(scripted, -1)
    assert outcome(clone(search).fit(*scripted.data)) == whole
    assert not done & set(scripted.fits)


def test_a_larger_budget_continues_a_search_over_shared_trees(table, path):
    forest, space = RandomForestClassifier(2, random_state=0), {"n_estimators": range(8, 25), "max_features": [1, 4]}
    search = BayesSearchCV(forest, space, n_iter=4, cv=2, random_state=0, refit=False)
    whole = outcome(clone(search).fit(*table))
    for n_iter in range(1, 5):
        search.set_params(storage=path, n_iter=n_iter).fit(*table)
    assert outcome(search) == whole


def test_the_timeout_counts_from_the_start_of_fit(scripted, monkeypatch):
    monkeypatch.setattr(time, "monotonic", lambda: float(len(scripted.fits)))  # a fit takes one second
    search = BayesSearchCV(scripted.model(), SPACE, n_iter=None, timeout=9, cv=2, race=False).fit(*scripted.data)
    assert (len(search.cv_results_["params"]), search.result_.stop_reason) == (4, "timeout")
    assert len(search.set_params(timeout=0.5).fit(*scripted.data).cv_results_["params"]) == 1


def test_the_seed_and_n_jobs_fix_the_search_whichever_worker_is_first(scripted):
    scripted.on_fit = lambda x: time.sleep(np.random.default_rng().uniform(0, 0.004))
    with ThreadPoolExecutor(3) as pool:
        search = BayesSearchCV(scripted.model(), SPACE, n_iter=14, n_jobs=3, executor=pool, random_state=0)
        first, second = (clone(search).fit(*scripted.data) for _ in range(2))
    assert outcome(first) == outcome(second)
    assert first.verdict_["outcome"] == "better"
    assert first.executor is pool


def test_a_search_with_an_executor_can_be_pickled(table):
    with ThreadPoolExecutor(1) as pool:
        search = BayesSearchCV(SVC(), C, cv=2, executor=pool).fit(*table)
    restored = pickle.loads(pickle.dumps(search))
    assert (restored.executor, restored.best_params_) == (None, search.best_params_)


def test_a_broken_executor_is_raised_and_not_taken_for_the_end(table):
    class Broken(ThreadPoolExecutor):
        left = 3

        def submit(self, *arguments):
            self.left -= 1
            if self.left < 0:
                raise BrokenExecutor("gone")
            return super().submit(*arguments)

    with Broken(1) as pool, pytest.raises(BrokenExecutor), pytest.warns(UserWarning, match="interrupted"):
        (search := BayesSearchCV(SVC(), executor=pool, n_jobs=1, cv=2)).fit(*table)
    assert len(search.cv_results_["params"]) == 3


def test_worker_processes_get_the_callers_settings_and_their_death_is_a_row(scripted):
    def score(x, fold):
        if x == 2:
            os._exit(1)
        with warnings.catch_warnings(record=True) as caught:
            warnings.warn("hushed by the caller", stacklevel=1)
        return sklearn.get_config()["working_memory"] + len(caught)

    scripted.score = score
    search = BayesSearchCV(scripted.model(), {"x": [1, 2]}, n_jobs=2, cv=2, random_state=0)
    with sklearn.config_context(working_memory=7), pytest.warns(FitFailedWarning, match="worker process died"):
        warnings.filterwarnings("ignore", "hushed")
        warnings.simplefilter("ignore", (BytesWarning, ImportWarning))  # as scikit-learn's checks do
        search.fit(*scripted.data)
    assert (search.best_params_, search.best_score_, search.verdict_["baseline_score"]) == ({"x": 1}, 7, 7)


def test_a_callback_hears_each_candidate_and_may_end_the_search_before_the_refit(scripted):
    heard = []
    callbacks = [lambda result, trial: heard.append(trial.number), lambda result: len(result.trials) == 3]
    search = BayesSearchCV(scripted.model(), SPACE, cv=2, callbacks=callbacks).fit(*scripted.data)
    assert (heard, search.result_.stop_reason) == ([0, 1, 2], "callback")
    assert search.best_estimator_.x == search.best_params_["x"]


def test_a_refused_space_leaves_no_thread_that_talks_to_the_cluster(table):
    client = SimpleNamespace(get_executor=lambda **_: None, nthreads=lambda: {"worker": 1}, run=print)
    before = set(threading.enumerate())
    with pytest.raises(ValueError, match="Invalid parameter 'nope'"):
        BayesSearchCV(SVC(), {"nope": [1]}, executor=client).fit(*table)
    for thread in set(threading.enumerate()) - before:
        thread.join(5)
        assert not thread.is_alive()
