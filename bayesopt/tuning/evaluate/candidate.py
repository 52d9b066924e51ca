"""The cross-validation of one candidate. This is what a worker runs."""

import math
import os
import sys
import time
import traceback
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sklearn import config_context, get_config

from bayesopt.study.attempt import Attempt
from bayesopt.study.evaluation import Evaluation
from bayesopt.trial import Params, Trial
from bayesopt.tuning.evaluate.fitting import FoldFitter
from bayesopt.tuning.evaluate.folds import SplitData
from bayesopt.tuning.evaluate.samples import Rung
from bayesopt.tuning.evaluate.scoring import SINGLE, Scoring
from bayesopt.tuning.record import FoldRecord, fold_scores, mean_from_sample, metric_names, raced_mean, seconds_of
from bayesopt.tuning.sharing.cache import Cache
from bayesopt.tuning.sharing.trees import SharedFit
from bayesopt.tuning.spaces.settings import configured


class Caller:
    """The caller's global settings, carried to a worker."""

    def __init__(self) -> None:
        self._process, self._config = os.getpid(), get_config()
        # Categories travel by name: a worker may lack the library of one, such as a notebook's.
        self._filters = [
            (action, text, (category.__module__, category.__name__), module, line)
            for action, text, categories, module, line in warnings.filters
            for category in (categories if isinstance(categories, tuple) else [categories])
        ]

    @contextmanager
    def imitated(self) -> Iterator[None]:
        with ExitStack() as stack:
            stack.enter_context(config_context(**self._config))  # it is kept for each thread
            if os.getpid() != self._process:
                stack.enter_context(warnings.catch_warnings())
                warnings.filters[:] = [  # type: ignore[index]
                    (action, text, category, module, line)
                    for action, text, (home, name), module, line in self._filters
                    if (category := getattr(sys.modules.get(home), name, None))
                ]
            yield


@dataclass(frozen=True)
class Candidate:
    settings: Params
    leader: Trial | None = None  # the best complete one; without one it runs to its end
    shared: SharedFit | None = None
    rungs: list[Rung] = field(default_factory=list)
    seconds: float = math.inf  # within which it must end


@dataclass(frozen=True)
class CrossValidation:
    estimator: Any
    folds: SplitData
    scoring: Scoring
    error_score: float
    train_scores: bool
    racing: bool
    cache: Cache = field(default_factory=Cache)
    caller: Caller = field(default_factory=Caller)

    def __call__(self, candidate: Candidate, attempt: Attempt) -> Evaluation:
        """The evaluation carries an exception only if that is to end the search."""
        start = time.perf_counter()
        try:
            with self.caller.imitated():
                evaluation = self._evaluate(candidate, attempt, start + candidate.seconds)
        except Exception as error:
            traceback.clear_frames(error.__traceback__)
            evaluation = Evaluation.failure(error)
        return replace(evaluation, duration=time.perf_counter() - start)

    def fitter(self, model: Any) -> FoldFitter:
        return FoldFitter(model, self.folds, self.scoring, self.train_scores, self.cache)

    def _evaluate(self, candidate: Candidate, attempt: Attempt, deadline: float) -> Evaluation:
        fitter, samples = self.fitter(configured(self.estimator, candidate.settings)), []
        for rung in candidate.rungs:
            samples.append(fitter.on_sample(rung.rows) | {"reference": rung.reference and rung.reference.number})
            if evaluation := self._stopped_on_sample(candidate, rung, samples, deadline):
                return evaluation
        evaluation = attempt.ending(self._on_folds(candidate, attempt, fitter, deadline))
        return replace(evaluation, metadata=evaluation.metadata | {"samples": samples}) if samples else evaluation

    def _stopped_on_sample(
        self, candidate: Candidate, rung: Rung, samples: list[FoldRecord], deadline: float
    ) -> Evaluation | None:
        last, reference, leader = samples[-1:], rung.reference, candidate.leader
        if not leader or not self._may_stop(last) or not math.isfinite(self.followed_scores(last)[0]):
            return None
        cost = seconds_of(last) * rung.growth * len(self.folds)
        if not rung.stops(self.followed_scores(last)[0]) and time.perf_counter() + cost <= deadline:
            return None
        likely = mean_from_sample(last[0], reference, reference.value if reference else 0, self.followed(last))
        value, metadata = min(likely, leader.value), {"leader": leader.number, "samples": samples}
        return Evaluation((value,), pruned=True, cost=cost, metadata=metadata | {"folds": []})

    def _on_folds(self, candidate: Candidate, attempt: Attempt, fitter: FoldFitter, deadline: float) -> Evaluation:
        """Each fold is a case."""
        leader, records, n_folds = candidate.leader, [], len(self.folds)
        for fold in range(n_folds):
            records.append(fitter.on_fold(fold, candidate.shared))
            is_finite = np.isfinite(scores := self.followed_scores(records)).all()
            if not (may_stop := leader and is_finite and self._may_stop(records)):
                attempt.pruner = None
            late = time.perf_counter() + seconds_of(records) * (n_folds / len(records) - 1) > deadline
            if (is_finite and attempt.report(float(scores[-1]))) or (late and may_stop):
                break
        metadata = dict[str, Any](folds=records)
        if not metric_names(records) or not is_finite:
            causes = (record["error"] for record in records if "error" in record)
            return Evaluation(error=next(causes, f"the fold scores were {scores.tolist()}"), metadata=metadata)
        value, raced = float(scores.mean()), len(records) < n_folds
        lead = self.followed_scores(leader.metadata["folds"]) if leader else scores
        if raced and leader:
            value, metadata["leader"] = min(raced_mean(scores, lead, leader.value), leader.value), leader.number
        if candidate.shared and (trees := fitter.size_above(max(scores.mean(), lead[: len(scores)].mean()))):
            metadata["next"] = {candidate.shared.title: trees}
        # What the setting costs to win with, or the search would take the losers and the shared fits for bargains.
        cost = (seconds_of(records) + fitter.saved) * n_folds / len(records)
        return Evaluation((value,), pruned=raced, cost=cost, metadata=metadata)

    def _may_stop(self, records: list[FoldRecord]) -> bool:
        """A fold that failed holds `error_score`, which is no measure of the others."""
        if not self.racing or any("error" in record for record in records):
            return False
        return self.scoring.refit is not False or len(metric_names(records)) == 1  # or no metric picks a winner

    def metrics(self, records: list[FoldRecord]) -> list[str]:
        """A scoring function shows only by its answers whether it gives several."""
        return list(self.scoring.scorers) if self.scoring.several else metric_names(records) or [SINGLE]

    def followed(self, records: list[FoldRecord]) -> str:
        return self.scoring.followed(self.metrics(records))

    def followed_scores(self, records: list[FoldRecord]) -> np.ndarray:
        return fold_scores(records, self.followed(records), self.error_score)
