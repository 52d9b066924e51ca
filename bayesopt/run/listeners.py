"""Who hears of each trial as it ends: the user's callbacks, the log and the progress bar."""

import logging
import math
import sys
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
from tqdm.auto import tqdm

from bayesopt import arguments
from bayesopt.analysis.best import front
from bayesopt.messages import logger, one_line
from bayesopt.run.objective import takes_trial
from bayesopt.study.evaluation import MAX_ERROR_CHARACTERS, Evaluation, log_trial, plain
from bayesopt.study.result import Result
from bayesopt.study.study import Study
from bayesopt.trial import Trial

Callback = Callable[[Result], Any] | Callable[[Result, Trial], Any]


class Callbacks:
    """With `keep_notes`, what they write to their trial's metadata is stored."""

    def __init__(self, given: Iterable[Callback] | Callback | None, keep_notes: bool = False) -> None:
        self._keep_notes = keep_notes
        listed: list[Any] = [] if given is None else list(given) if isinstance(given, Iterable) else [given]
        for callback in listed:
            arguments.function("each of callbacks", callback)
        self._callbacks = [(callback, takes_trial(callback)) for callback in listed]

    def hear(self, study: Study, trial: Trial) -> bool:
        """Calls every one. Only True stops the study: a lambda that saves a file may well return its name."""
        if not self._callbacks:
            return False
        result, notes = study.result(), plain(trial.metadata)
        answers = [call(result, trial) if with_trial else call(result) for call, with_trial in self._callbacks]
        if self._keep_notes and (written := plain(trial.metadata)) != notes:
            study.amend(trial.number, Evaluation(metadata=written))
        return any(answer is True or answer is np.True_ for answer in answers)


class Display:
    """A line in the log for each trial, and the bar. With `show=None` the bar is drawn on a terminal only."""

    def __init__(self, study: Study, n_trials: float, show: bool | None) -> None:
        self._study = study
        self._explained: set[str] = set()  # the types of exception whose traceback has been logged
        total = None if math.isinf(n_trials) else n_trials
        disable = None if show is None else not show
        self._bar = tqdm(total=total, initial=study.n_finished, unit="trial", disable=disable)
        self._front = [] if self._bar.disable else study.result().pareto_front

    def advance(self, trial: Trial, is_waiting: bool) -> None:
        kind = (trial.error or "").partition(":")[0]
        with self._above_the_bar():
            log_trial(trial, with_traceback=kind not in self._explained)
        self._explained.add(kind)
        if self._bar.disable:
            return
        direction = self._study.direction
        self._front = front([*self._front, trial], direction)[:1]
        if not is_waiting:
            has_best = self._front and isinstance(direction, str)
            self._bar.set_postfix_str(f"best={self._front[0].value:.6g}" if has_best else "", refresh=False)
        self._bar.update(self._study.n_finished - self._bar.n if trial.repeat_of is None else 1)

    def confirm(self, n_runs: int) -> None:
        if n_runs:
            self._bar.set_description("confirming", refresh=False)
            self._bar.reset(n_runs)

    def wait(self, number: int, seconds: float, error: str) -> None:
        """For `retry_on`. Without a bar it is a warning, or the run would seem to hang."""
        message = f"waiting {seconds:.3g} s to run trial {number} again after {one_line(error, MAX_ERROR_CHARACTERS)}"
        with self._above_the_bar():
            logger.log(logging.WARNING if self._bar.disable else logging.INFO, "%s", message)
        self._bar.set_postfix_str(f"waiting {seconds:.3g} s: {one_line(error.partition(':')[0], 40)}")

    def _above_the_bar(self) -> AbstractContextManager[None]:
        return nullcontext() if self._bar.disable else tqdm.external_write_mode(sys.stderr)

    def close(self) -> None:
        self._bar.close()
