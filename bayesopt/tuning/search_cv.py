"""The estimator."""

import copy
import math
import numbers
import sys
import time
from contextlib import closing
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import RandomizedSearchCV
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import process_routing
from sklearn.utils.validation import check_is_fitted

from bayesopt import arguments
from bayesopt.analysis.best import finished
from bayesopt.run.listeners import Callbacks
from bayesopt.run.workers import start_workers
from bayesopt.storage.location import without_password
from bayesopt.trial import Params
from bayesopt.tuning.cv_results import CVResults, NoScores
from bayesopt.tuning.evaluate.candidate import CrossValidation
from bayesopt.tuning.evaluate.folds import Part, SplitData
from bayesopt.tuning.evaluate.scoring import SINGLE, Scoring, routing_enabled
from bayesopt.tuning.record import SearchRecord
from bayesopt.tuning.resume.stored import open_search
from bayesopt.tuning.search import Search
from bayesopt.tuning.spaces.lookup import search_space
from bayesopt.tuning.spaces.settings import configured


@dataclass(eq=False, repr=False)
class BayesSearchCV(RandomizedSearchCV):
    """Cross-validated search by a Gaussian process, in the place of scikit-learn's `RandomizedSearchCV`.

    Parameters
    ----------
    estimator, scoring, refit, cv, verbose, pre_dispatch, random_state, error_score, return_train_score
        As in `RandomizedSearchCV`. With several metrics the search follows the one that `refit` names, or the first.
    param_distributions : dict or list of dict, optional
        For each parameter a list, a SciPy distribution, a dimension of bayesopt or of scikit-optimize, or
        ``(low, high, "log-uniform")``. A list of dicts is one space under one budget. By default a built-in space,
        in which the estimator's own settings are tried first.
    n_iter : int or None, default=10
        The number of candidates, stored ones included; fewer if the space has no more. None leaves it to `timeout`.
    n_jobs : int, optional
        How many candidates are scored at once; -1 is one a core.
    race : bool, default=True
        Stop scoring a candidate once a sample of the rows or its first folds show that it will not win, or that
        it cannot end in time. Off when `refit` is a function.
    timeout : float, optional
        Seconds from the start of `fit` after which no candidate starts. The refit follows. With ``n_iter=None`` the
        search looks for the best score that this time can buy.
    storage, study_name, update_space : optional
        As in `bayesopt.optimize`: where the search is kept, so that it resumes. A new parameter must hold the
        estimator's own value.
    executor : concurrent.futures.Executor or a Dask client, optional
        Scores the candidates. It is left open, clones share it, and a pickle leaves it out.
    warm_start : fitted BayesSearchCV, Result, path, or a list of them, optional
        Searches of a like problem, which guide this one and are no rows of it.
    callbacks : callable or list of callable, optional
        Called with ``(result)`` or ``(result, trial)`` after each candidate. True ends the search.

    Attributes
    ----------
    cv_results_ : dict of arrays
        The columns of `RandomizedSearchCV`, and ``"raced"``. A raced row has NaN in the folds not run, an estimate
        for its mean, and a rank after every complete row.
    verdict_ : dict
        Whether tuning beat the estimator's own settings: ``"outcome"`` is "better", "within_noise", "worse" or
        "unknown", and ``"summary"`` says it in words.
    result_ : Result
        The study, for `bayesopt.plots`.
    best_estimator_, best_params_, best_score_, best_index_, scorer_, n_splits_, refit_time_, multimetric_
        As in `RandomizedSearchCV`.

    Examples
    --------
    >>> from scipy.stats import loguniform
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.svm import SVC
    >>> from bayesopt import BayesSearchCV
    >>> search = BayesSearchCV(SVC(), {"C": loguniform(0.01, 100)}, random_state=0).fit(*load_iris(return_X_y=True))
    >>> bool(search.best_score_ > 0.95), search.verdict_["outcome"]
    (True, 'within_noise')
    """

    estimator: Any
    param_distributions: Any = None
    _: KW_ONLY
    n_iter: int | None = 10
    scoring: Any = None
    n_jobs: int | None = None
    refit: Any = True
    cv: Any = None
    verbose: int = 0
    pre_dispatch: int | str = "2*n_jobs"
    random_state: Any = None
    error_score: Any = np.nan
    return_train_score: bool = False
    race: bool = True
    timeout: float | None = None
    storage: Any = None
    executor: Any = None
    study_name: str | None = None
    update_space: bool = False
    warm_start: Any = None
    callbacks: Any = None

    def fit(self, X: Any, y: Any = None, **params: Any) -> "BayesSearchCV":
        """Searches, and refits the best candidate. Ctrl-C sets the results so far, skips the refit, and propagates.

        `params` go to the estimator's `fit`, but ``groups`` to the splitter, and ``sample_weight`` also to the
        scorers. With metadata routing, each goes where it was requested.
        """
        start = time.monotonic()
        self._check_arguments()
        callbacks, task = Callbacks(self.callbacks), self._task(X, y, params)
        # With None, joblib's parallel_config decides.
        n_jobs = effective_n_jobs(None) if self.n_jobs is None and self.executor is None else self.n_jobs
        with closing(start_workers(task, n_jobs, self.executor, None)) as workers:
            branches, first = search_space(task.estimator, self.param_distributions, task.folds)
            study = open_search(self, task, branches)  # last, so that a wrong argument leaves no file
            search = Search(study, task, branches, first, self.verbose)
            for name in [name for name in vars(self) if name.endswith("_") and not name.startswith("_")]:
                delattr(self, name)  # an interrupted search must not keep the model of an earlier one
            search.run(workers, self.n_iter, self.timeout, start, callbacks)
        try:
            self._read(search)
        finally:
            if search.interruption:
                raise search.interruption
        if self.refit:
            everything = Part(task.folds.X, task.folds.y, task.folds.fit_params)
            model, start = configured(self.estimator, self.best_params_), time.perf_counter()
            model.fit(*everything.arguments, **everything.params)
            self.best_estimator_, self.refit_time_ = model, time.perf_counter() - start
        return self

    def _check_arguments(self) -> None:
        if isinstance(self.estimator, type) or not all(hasattr(self.estimator, m) for m in ("fit", "get_params")):
            raise TypeError(f"estimator must be an instance with fit and get_params, got {self.estimator!r}")
        if self.timeout is not None:
            arguments.number("timeout", self.timeout, above=0)
        if self.n_iter is not None:
            arguments.whole("n_iter", self.n_iter, at_least=1)
        elif self.timeout is None:
            raise ValueError("n_iter=None needs a timeout, got timeout=None")
        if not isinstance(self.refit, bool | np.bool_ | str) and not callable(self.refit):
            raise TypeError(f"refit must be True, False, the name of a metric or a function, got {self.refit!r}")
        if not isinstance(self.error_score, numbers.Real) and self.error_score != "raise":
            raise ValueError(f"error_score must be 'raise' or a number, got {self.error_score!r}")
        scoring = self.scoring
        if not (scoring is None or callable(scoring) or isinstance(scoring, str | list | tuple | set | dict)):
            raise TypeError(f"scoring must be None, a name, a function, or a list or dict of them, got {scoring!r}")
        if not isinstance(self.verbose, bool | np.bool_):
            arguments.whole("verbose", self.verbose, at_least=0)
        for name in ("update_space", "race", "return_train_score"):
            arguments.flag(name, getattr(self, name))

    def _scoring(self) -> Scoring:
        return Scoring(self.estimator, self.scoring, self.refit, self.error_score == "raise")

    def _task(self, X: Any, y: Any, params: Params) -> CrossValidation:
        scoring = self._scoring()
        scoring.followed(list(scoring.scorers))  # refuses a refit that names no metric
        routed = self._route(params)
        folds = SplitData.split(self.estimator, self.cv, X, y, routed)
        error_score = math.nan if scoring.raise_errors else float(self.error_score)
        racing = self.race and not callable(self.refit)
        if racing:
            folds = folds.with_samples(y is not None and is_classifier(self.estimator), routed["split"].get("groups"))
        return CrossValidation(clone(self.estimator), folds, scoring, error_score, self.return_train_score, racing)

    def _route(self, params: Params) -> dict[str, Params]:
        if routing_enabled():
            routed = process_routing(self, "fit", **params)
            return {"fit": routed.estimator.fit, "score": routed.scorer.score, "split": routed.splitter.split}
        weights = {} if params.get("sample_weight") is None else {"sample_weight": params["sample_weight"]}
        others = {name: value for name, value in params.items() if name != "groups"}
        return {"fit": others, "score": weights, "split": {"groups": params.get("groups")}}

    def _read(self, search: Search) -> None:
        task, self.result_ = search.task, search.study.result()
        trials = finished(self.result_.trials)
        if not trials:
            return
        table = CVResults(trials, len(task.folds), task.error_score)
        if not search.interruption:
            table.check_failures(task.scoring.raise_errors)
            table.check_scores(task.scoring.scorers)
        records = [fold for folds in table.folds for fold in folds]
        metrics, followed = task.metrics(records), task.followed(records)
        settings = [search.branches.settings(trial.params) for trial in trials]
        self.cv_results_ = table.columns(settings, metrics, followed, self.return_train_score)
        self.n_splits_, self.multimetric_ = len(task.folds), task.scoring.several or metrics != [SINGLE]
        self.scorer_ = task.scoring.scorers if task.scoring.several else task.scoring.combined
        best = self._best_index(followed)
        if self.refit or not self.multimetric_:
            unscored = np.isnan(self.cv_results_[f"mean_test_{followed}"]).all()
            if unscored and not callable(self.refit):
                raise NoScores(
                    f"no candidate has a score on every fold, so none is the best; the first gave {trials[0].error}. "
                    "See cv_results_, and choose a scoring and a cv that suit the data"
                )
            self.best_index_, self.best_params_ = best, settings[best]
            if not callable(self.refit):
                self.best_score_ = self.cv_results_[f"mean_test_{followed}"][best]
        self.verdict_ = search.judge(trials[best])
        self.result_ = search.study.result()
        if self.verbose:
            print(self.verdict_["summary"], file=sys.stderr)

    def _best_index(self, metric: str) -> int:
        if not callable(self.refit):
            return int(self.cv_results_[f"rank_test_{metric}"].argmin())
        index = self.refit(self.cv_results_)
        if not isinstance(index, numbers.Integral):
            raise TypeError(f"best_index_ returned is not an integer: refit gave {index!r}")
        if not 0 <= int(index) < len(self.cv_results_["params"]):
            raise IndexError(f"best_index_ index out of range: refit gave {index!r}")
        return int(index)

    def score(self, X: Any, y: Any = None, **params: Any) -> float:
        """The best estimator's score on the metric that the search followed. `params` need metadata routing."""
        if not self.refit:
            raise AttributeError("with refit=False there is no best estimator to score: its settings are best_params_")
        check_is_fitted(self)
        model, scorer = self.best_estimator_, self.scorer_
        if params and not routing_enabled():
            raise ValueError(f"score takes {sorted(params)} only with sklearn.set_config(enable_metadata_routing=True)")
        metric = (SearchRecord.of(self.result_.tools) or SearchRecord()).metric or SINGLE
        if params:
            params = process_routing(self, "score", **params).scorer.score
        if isinstance(scorer, dict):
            scorer, params = scorer[metric], self._scoring().params_for(metric, params)
        score = scorer(model, X, y, **params)
        return score[metric] if isinstance(score, dict) else score

    @property
    def feature_names_in_(self) -> Any:
        """The names of the features seen by the best estimator."""
        return self.best_estimator_.feature_names_in_

    @property
    def set_callbacks(self) -> Any:
        raise AttributeError("BayesSearchCV calls none of scikit-learn's callbacks: see its argument callbacks")

    def __sklearn_is_fitted__(self) -> bool:
        if self.refit and hasattr(self, "cv_results_") and not hasattr(self, "best_estimator_"):
            raise NotFittedError("This BayesSearchCV was stopped before the refit. Call 'fit' again.")
        return hasattr(self, "cv_results_")

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.input_tags, tags.target_tags.multi_output = copy.copy(inner.input_tags), inner.target_tags.multi_output
        tags.array_api_support = False
        return tags

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The arguments of the search. A URL among them has *** for its password, since they are shown and logged."""
        return _shown(super().get_params(deep))

    def __getstate__(self) -> dict[str, Any]:
        return _shown(super().__getstate__()) | {"executor": None}  # it holds threads and sockets

    def __sklearn_clone__(self) -> "BayesSearchCV":
        bare = copy.copy(self)
        bare.warm_start = None  # a clone of a fitted search would have no trials
        twin = super(BayesSearchCV, bare).__sklearn_clone__()
        twin.executor, twin.warm_start, twin.storage = self.executor, self.warm_start, self.storage
        return twin


def _shown(params: dict[str, Any]) -> dict[str, Any]:
    return params | {name: _hidden(params[name]) for name in params.keys() & {"storage", "warm_start"}}


def _hidden(locations: Any) -> Any:
    """The same object where there is nothing to hide, as `clone` demands."""
    if isinstance(locations, list | tuple) and any(_hidden(each) is not each for each in locations):
        return [_hidden(each) for each in locations]
    if isinstance(locations, str) and without_password(locations) != locations:
        return without_password(locations)
    return locations
