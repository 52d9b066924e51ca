"""One run of the study behind a search: the baseline, the candidates, and what is stored about them."""

import math
import sys
import time
from concurrent.futures import BrokenExecutor, Future
from dataclasses import replace

from tqdm.auto import tqdm

from bayesopt.run.limits import Failures, Limits
from bayesopt.run.listeners import Callbacks
from bayesopt.run.loop import Run
from bayesopt.run.workers import Workers
from bayesopt.space.labels import label
from bayesopt.study.attempt import Attempt
from bayesopt.study.evaluation import Evaluation
from bayesopt.study.study import Study
from bayesopt.trial import Params, State, Trial
from bayesopt.tuning.evaluate.candidate import Candidate, CrossValidation
from bayesopt.tuning.evaluate.samples import rungs
from bayesopt.tuning.record import Verdict, judge
from bayesopt.tuning.resume.rescoring import probe
from bayesopt.tuning.resume.stored import search_record, update_record
from bayesopt.tuning.sharing.trees import Sharing
from bayesopt.tuning.spaces.branches import Branches

GRACE = 0.1  # of the timeout, by which a candidate may expect to end late


class Search:
    """The estimator's own settings are the baseline. Where they are no candidate, they are scored on the side."""

    def __init__(
        self, study: Study, task: CrossValidation, branches: Branches, first: list[Params], verbose: int
    ) -> None:
        self.study, self.task, self.branches, self._first, self._verbose = study, task, branches, first, verbose
        self.interruption: BaseException | None = None
        self._leader: Trial | None = None
        # The best trial with samples. More rows help one family far more than another, so each branch has its own.
        self._references: dict[int | None, Trial] = {}
        self._sharing = Sharing(task.estimator, branches, task.folds, task.scoring)
        self._baseline: Future[Evaluation] | None = None
        self._seen: dict[int, State] = {}  # a failed trial may run again
        self._resized: list[Params] = []  # candidates that are the best size of an earlier fit

    def run(
        self, workers: Workers, n_trials: int | None, timeout: float | None, start: float, callbacks: Callbacks
    ) -> None:
        """After Ctrl-C, or the loss of the executor, it returns with `interruption` set."""
        self._timeout, self._deadline = timeout, start + (timeout or math.inf)

        def hear(trial: Trial) -> bool:
            self._catch_up()
            return callbacks.hear(self.study, trial)

        try:
            self._begin(workers)
            self._catch_up(printing=False)
            left = timeout and max(self._deadline - time.monotonic(), 1e-9)
            run = Run(
                self.study,
                workers,
                self._candidate,
                Limits(n_trials, left, costs_are_seconds=True),
                hear,
                Failures(raise_errors=True),
                ordered=True,
                retry_failed=self.task.scoring.raise_errors,  # or a stored failure would never be raised
                progress=self._verbose > 0,
            )
            run.finish()
            self.interruption = run.interruption
            if self._baseline and not self.interruption:
                self._baseline.exception()  # waits
        except (KeyboardInterrupt, BrokenExecutor) as error:
            self.interruption = error
            self.study.set_stop_reason("interrupted")
        self._catch_up()

    def _begin(self, workers: Workers) -> None:
        neighbour, shared = (not self._first and self._sharing.with_baseline()) or (None, None)
        for params in [neighbour] if neighbour else self._first:
            self.study.enqueue(params)
        if not self._first and search_record(self.study).baseline is None:
            self._baseline = workers.submit(Candidate({}, shared=shared), Attempt())

    def _candidate(self, trial: Trial) -> Candidate:
        settings, shared = self.branches.settings(trial.params), self._sharing.shared_fit(trial.params)
        if not (leader := self._leader) or self._is_baseline(trial):  # it must run on all the rows anyway
            return Candidate(settings, None, shared)
        if shared and any(self.branches.same(trial.params, params) for params in self._resized):
            return Candidate(settings, leader, replace(shared, smaller=[]))
        reference = self._references.get(self.branches.index(trial.params))
        metric = self.task.followed(leader.metadata["folds"])
        samples = rungs(self.task.folds.sizes, reference, metric, leader.value, self._timeout)
        seconds = self._deadline - time.monotonic() + GRACE * (self._timeout or 0)
        return Candidate(settings, leader, shared, samples, seconds)

    def _is_baseline(self, trial: Trial) -> bool:
        stored = search_record(self.study).baseline
        is_missing = not stored or bool(stored["error"])
        return is_missing and any(self.branches.same(trial.params, own) for own in self._first[:1])

    def _catch_up(self, printing: bool = True) -> None:
        """Takes in the trials that have ended, in order, so that neither timing nor a restart changes the search."""
        last_leader, last_baseline = self._leader, search_record(self.study).baseline
        for number, state in self.study.finished().items():
            if state != self._seen.get(number):
                self._seen[number] = state
                trial = self.study.trial(number)
                self._enter(trial)
                if printing and self._verbose > 1:
                    tqdm.write(self._line(trial), file=sys.stderr)
        if self._baseline and self._baseline.done():
            future, self._baseline = self._baseline, None
            if not future.cancelled() and not future.exception():  # or the next run scores it
                self._store_baseline(future.result())
        leader, record = self._leader, search_record(self.study)
        if leader and (leader is not last_leader or record.baseline != last_baseline):
            self.judge(leader)  # so that a report can be made while the search runs
            if record.fingerprint and not record.probe:
                update_record(self.study, probe=probe(self.task, self.branches.settings(leader.params), leader.number))

    def _enter(self, trial: Trial) -> None:
        if trial.state != "failed" and trial.excluded is None and trial.metadata.get("folds"):
            if trial.state == "complete" and _beats(trial, self._leader):
                self._leader = trial
            branch, samples = self.branches.index(trial.params), trial.metadata.get("samples")
            if samples and not any("error" in each for each in samples) and _beats(trial, self._references.get(branch)):
                self._references[branch] = trial
        if self._is_baseline(trial):
            self._store_baseline(trial)
        if "next" in trial.metadata and self.branches.holds(params := trial.params | trial.metadata["next"]):
            self._resized.append(params)
            self.study.enqueue(params)

    def _store_baseline(self, outcome: Trial | Evaluation) -> None:
        update_record(self.study, baseline={"folds": outcome.metadata.get("folds", []), "error": outcome.error})

    def _line(self, trial: Trial) -> str:
        settings = ", ".join(f"{name}={label(value)}" for name, value in self.branches.settings(trial.params).items())
        if trial.state == "failed":
            return f"[{trial.number}] {settings}: failed with {trial.error}"
        if trial.state == "complete":
            return f"[{trial.number}] {settings}: {trial.value:.4g}"
        if (folds := trial.metadata.get("folds")) is None:
            return f"[{trial.number}] {settings}: stopped"
        where = f"after {len(folds)} folds" if folds else f"on {trial.metadata['samples'][-1]['rows']:,} rows"
        return f"[{trial.number}] {settings}: {trial.value:.4g}, raced {where}"

    def judge(self, best: Trial) -> Verdict:
        """Stores the verdict on this trial, and gives it."""
        metric = self.task.followed(best.metadata.get("folds", []))
        verdict = judge(best, search_record(self.study).baseline, metric, self.task.folds.splits)
        update_record(self.study, verdict=verdict, metric=metric)
        return verdict


def _beats(trial: Trial, other: Trial | None) -> bool:
    return other is None or trial.value > other.value
