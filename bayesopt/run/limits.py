"""What ends a run: a limit that is reached, or an objective that is broken."""

import math
import time
from dataclasses import dataclass, field

from bayesopt import arguments
from bayesopt.analysis.confirmation import Confirmation
from bayesopt.messages import logger
from bayesopt.search.cost import Budget
from bayesopt.study.evaluation import NO_VALUE, Evaluation
from bayesopt.study.ownership import Ownership
from bayesopt.study.result import StopReason, is_running
from bayesopt.study.study import Study

DEFAULT_TRIALS = 100
MAX_FREE_TRIALS = 200
MAX_FIRST_ERRORS = 10  # with no success, after which the objective is taken to be broken


class Limits:
    """The arguments of `optimize` that end a run, checked. An absent limit is infinite."""

    def __init__(
        self,
        n_trials: int | None = None,
        timeout: float | None = None,
        patience: int | None = None,
        has_budget: bool = False,
        costs_are_seconds: bool = False,
        confirmation: Confirmation | None = None,
    ) -> None:
        self.confirmation = confirmation
        self._by_durations = not costs_are_seconds
        self._only_time = n_trials is None and patience is None and not has_budget
        if self._only_time and timeout is None:
            n_trials, self._only_time = DEFAULT_TRIALS, False
        self.n_trials = math.inf if n_trials is None else arguments.whole("n_trials", n_trials, at_least=1)
        self.timeout = math.inf if timeout is None else arguments.number("timeout", timeout, above=0)
        self.patience = None if patience is None else arguments.whole("patience", patience, at_least=1)
        self._last_spending = math.nan, 0  # what had been spent when that last rose, and by how many trials
        self.start()

    def start(self) -> None:
        self._deadline = time.monotonic() + self.timeout

    @property
    def is_out_of_time(self) -> bool:
        return time.monotonic() > self._deadline

    def time_budget(self, n_workers: int) -> Budget | None:
        """A timeout that is the only limit guides the search. Beside another it must not, or no seed would fix it."""
        if not self._only_time:
            return None
        left = max(self._deadline - time.monotonic(), 1e-9)
        return Budget(self.timeout * n_workers, left * n_workers, longest=left, timed=self._by_durations)

    def reached(self, study: Study, ownership: Ownership, n_workers: int) -> StopReason | None:
        """But for `n_trials`, which the study counts."""
        if ownership.confirmation:
            return "timeout" if self.is_out_of_time else None
        if study.n_finished >= self.n_trials:
            return None
        if study.n_trials and self.is_out_of_time:
            return "timeout"
        if study.budget is not None and (study.spent >= study.budget or self._spends_nothing(study)):
            return "budget"
        if self.patience and study.has_stalled(self.patience) and not ownership.awaits_others():
            return "patience"
        return self._needed_to_confirm(study, n_workers)

    def _needed_to_confirm(self, study: Study, n_workers: int) -> StopReason | None:
        """A search without `n_trials` would leave nothing, so it leaves what the repeats should take, up to half."""
        budget, seconds = study.budget or math.inf, self._deadline - time.monotonic()
        is_early = study.spent < budget / 2 and seconds >= self.timeout / 2
        if not self.confirmation or self.n_trials < math.inf or is_early:
            return None
        trials = study.result().trials
        if not (repeats := self.confirmation.repeats(trials, study.direction)):
            return None
        under_way = 1 + sum(map(is_running, trials)) / len(repeats)  # they too are taken to cost what the best do
        if seconds < min(under_way * sum(trial.duration or 0 for trial in repeats) / n_workers, self.timeout / 2):
            return "timeout"
        searched = sum(trial.cost or 0 for trial in trials if trial.repeat_of is None)
        return "budget" if searched + min(under_way * sum(t.cost or 0 for t in repeats), budget / 2) >= budget else None

    def _spends_nothing(self, study: Study) -> bool:
        """A budget that is the only limit would then never end the run."""
        if study.spent != self._last_spending[0]:
            self._last_spending = study.spent, study.n_finished
        if self.patience or min(self.n_trials, self.timeout) < math.inf:
            return False
        if stuck := study.n_finished - self._last_spending[1] >= MAX_FREE_TRIALS:
            logger.warning("the last %d trials cost nothing, so the budget would never be spent", MAX_FREE_TRIALS)
        return stuck


@dataclass
class Failures:
    """Which trials end a run, with an exception."""

    raise_errors: bool = False
    fatal: BaseException | None = field(default=None, init=False)  # raised once the other trials have ended
    _last: BaseException | None = field(default=None, init=False)
    _n_errors: int = field(default=0, init=False)  # before any success
    _n_trials: int = field(default=0, init=False)

    def allows_another(self, n_running: int) -> bool:
        return not self._n_errors or self._n_errors + n_running < MAX_FIRST_ERRORS

    def forget(self) -> None:
        """Before another trial starts, since an exception can hold on to a model."""
        self._last = None

    def hear(self, evaluation: Evaluation, proven: bool) -> None:
        """`proven`: whether any trial of the study has succeeded."""
        error = evaluation.exception
        if evaluation.error == NO_VALUE:
            error = TypeError("the objective returned None: it must return its value")
        self._n_trials += 1
        self._n_errors, self._last = (0, None) if proven else (self._n_errors + (error is not None), error)
        self.fatal = self.fatal or evaluation.complaint or (evaluation.exception if self.raise_errors else None)
        if self._last and not self.fatal and (evaluation.misuse or self._n_errors >= MAX_FIRST_ERRORS):
            self.fatal = self._explained(self._last)

    def conclude(self) -> None:
        """A short run, all of whose trials raised, is broken too."""
        if self._last and self._n_errors == self._n_trials:
            raise self._explained(self._last)

    def _explained(self, error: BaseException) -> BaseException:
        error.add_note(f"bayesopt stopped the study, since no trial has succeeded ({self._n_trials} tried).")
        return error
