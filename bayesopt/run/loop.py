"""The run loop. Only this process asks, tells and writes; workers only evaluate."""

import math
import time
import warnings
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import closing, nullcontext, suppress
from dataclasses import dataclass, field, replace
from typing import Any

from bayesopt.messages import logger
from bayesopt.run.limits import Failures, Limits
from bayesopt.run.listeners import Display
from bayesopt.run.outage import Outage
from bayesopt.run.termination import Termination
from bayesopt.run.workers import Workers
from bayesopt.search.domain import SpaceExhausted
from bayesopt.storage.protocol import SpaceChanged
from bayesopt.study.evaluation import Evaluation
from bayesopt.study.result import Result, StopReason
from bayesopt.study.study import Study
from bayesopt.trial import Trial

POLL_SECONDS = 0.1
LIMITS = ("n_trials", "timeout", "budget", "patience", "exhausted")


@dataclass
class Run:
    """One call of `optimize`. The workers are the caller's, and are closed here only to cut their trials short.

    `job(trial)` is what the workers' task gets. `listener(trial)` hears of each that ends, and gives True to stop.
    """

    study: Study
    workers: Workers
    job: Callable[[Trial], Any]
    limits: Limits
    listener: Callable[[Trial], bool | None]
    failures: Failures = field(default_factory=Failures)
    ordered: bool = False
    retry_failed: bool = False
    progress: bool | None = None
    wait: bool = True
    interruption: BaseException | None = field(default=None, init=False)  # Ctrl-C, or the executor's failure
    _futures: dict[int, Future[Evaluation]] = field(default_factory=dict, init=False)  # in order, until announced
    _trials: dict[int, Trial] = field(default_factory=dict, init=False)  # as they were handed out, until they end
    _stored: dict[int, Evaluation] = field(default_factory=dict, init=False)  # of those that have ended
    _stop: StopReason | None = field(default=None, init=False)

    def finish(self) -> Result:
        """Runs until a limit is reached and the running trials have ended."""
        study = self.study
        self.limits.start()
        self._outage = Outage(self.workers.slots)
        ended_in_order = study.stop_reason is not None
        study.set_stop_reason(None)
        with (
            Termination(study.is_durable) as self._termination,
            study.ownership() as self._ownership,
            closing(Display(study, self.limits.n_trials, self.progress)) as self._display,
        ):
            try:
                if self.retry_failed or not study.is_proven:
                    # After a crash, a trial that has used up its lives must not be given new ones.
                    also_dead = self.retry_failed or ended_in_order
                    self._ownership.reopen_failed(self.limits.n_trials, also_dead)
                self._loop()
                self._confirm()
            except BaseException as error:
                self._abandon(error)
                if not isinstance(error, KeyboardInterrupt):
                    raise
                self.interruption, self._stop = error, "interrupted"
        return self._conclude()

    def _loop(self) -> None:
        while True:
            idle_because = self._fill()
            if self._futures:
                self._collect()
            elif self._stop:
                return
            elif self.wait and self._awaits_others():
                time.sleep(POLL_SECONDS)  # their owners may yet die, and then it is for us to finish them
            else:
                self._stop = idle_because
                return

    @property
    def _n_trials(self) -> float:
        return math.inf if self._ownership.confirmation else self.limits.n_trials

    @property
    def _is_cut_short(self) -> bool:
        return self._stop not in (None, *LIMITS) or self.limits.is_out_of_time or self._ownership.is_asked_to_stop

    def _awaits_others(self) -> bool:
        return self.study.n_finished < self._n_trials and self._ownership.awaits_others()

    def _confirm(self) -> None:
        """Runs the best settings again, unless the search was cut short or goes on in another process."""
        ownership, searched = self._ownership, self._stop
        if not self.limits.confirmation or searched not in LIMITS:
            return
        self.study.refresh()
        if self._awaits_others():
            return
        ownership.confirmation, self._stop = self.limits.confirmation, None
        if self.retry_failed:
            ownership.reopen_failed(math.inf, also_dead=True)
        self._display.confirm(ownership.n_repeats_due)
        self._loop()
        if n_left := ownership.n_repeats_due:
            logger.warning("%d run(s) to confirm the best did not start: the study ended by %s", n_left, self._stop)
        elif self._stop in LIMITS:
            self._stop = searched

    def _fill(self) -> StopReason | None:
        """Gives every free worker a trial, or the reason why one stays idle."""
        study, limits = self.study, self.limits
        while not self._stop and len(self._futures) < self.workers.slots and not self._outage.is_on:
            self._stop = limits.reached(study, self._ownership, self.workers.slots)
            if self._stop or not self.failures.allows_another(len(self._futures)):
                break
            try:
                trial = self._ownership.hand_out(self._n_trials, limits.time_budget(self.workers.slots))
            except SpaceExhausted:
                return "exhausted"
            except SpaceChanged as error:
                self.failures.fatal, self._stop = error, "interrupted"
                break
            if not isinstance(trial, Trial):
                return trial
            if trial.state == "pending":
                self._start(trial)
            else:
                self._announce(trial.number)
        return None

    def _start(self, trial: Trial) -> None:
        self._termination.check()
        # A trial in this thread runs within `submit`, and Ctrl-C must find it on the books.
        self._futures[trial.number], self._trials[trial.number] = Future(), trial
        self._ownership.start(trial.number, withheld=self.ordered)
        self._submit(trial.number)

    def _submit(self, number: int) -> None:
        self.failures.forget()
        future = self.workers.submit(self.job(self._trials[number]), self._ownership.attempts[number])
        self._termination.check()
        self._futures[number] = future

    def _collect(self) -> None:
        """Stores each result as it arrives. With `ordered`, the search learns of them one at a time, in order."""
        due = list(self._futures)[: 1 if self.ordered else None]
        running = self._ownership.attempts
        while all(number in running for number in due):
            self._poll()
            if self._outage.has_trials:  # once it is over there may be workers to fill
                break
        while self.ordered and self._outage.is_on:  # or the next trial would know of more than without the outage
            self._poll()
        for number in [number for number in due if number not in running]:
            self._ownership.reveal(number)
            del self._futures[number]
            if stored := self._stored.pop(number, None):
                self.failures.hear(stored, self.study.is_proven)
                self._announce(number)

    def _poll(self) -> None:
        running = self._ownership.attempts
        self._termination.check()
        # Without a timeout it can miss a signal, and an executor's shutdown never wakes it.
        wait([self._futures[number] for number in running], POLL_SECONDS, FIRST_COMPLETED)
        for number in list(running):
            if self._futures[number].done():
                self._settle(number)
        for number in self._outage.waiting:
            if self.limits.is_out_of_time or self._ownership.is_asked_to_stop:
                self._stop = self._stop or ("stopped" if self._ownership.is_asked_to_stop else "timeout")
            if running[number].called_off:
                self._futures[number].set_result(Evaluation(pruned=True))
            elif self._is_cut_short:  # it stays pending, for the resume
                self._release(number)
            elif self._outage.take_if_due(number):
                self._submit(number)

    def _settle(self, number: int) -> None:
        future = self._futures[number]
        error = BrokenExecutor("the executor cancelled a trial") if future.cancelled() else future.exception()
        if isinstance(error, KeyboardInterrupt):
            raise error
        if isinstance(error, BrokenExecutor):  # the trials that still run are waited for
            self.interruption, self._stop = error, "interrupted"
        else:
            evaluation = (
                self._ownership.attempts[number].ending(Evaluation.failure(error)) if error else future.result()
            )
            if evaluation.is_transient:
                return self._postpone(number, evaluation)
            if self.study.finish(number, evaluation := self._checked(evaluation)):
                self._stored[number] = evaluation
            else:
                gave = evaluation.error or evaluation.metadata.get("returned", evaluation.value)
                logger.warning("trial %d was ended elsewhere, so what it gave here is not stored: %s", number, gave)
        self._release(number)

    def _postpone(self, number: int, evaluation: Evaluation) -> None:
        self._futures[number], is_first = Future(), not self._outage.waiting
        self._ownership.restart(number)
        if (seconds := self._outage.postpone(number, evaluation)) is None:
            assert evaluation.exception
            evaluation.exception.add_note(f"bayesopt gave up waiting. Trial {number} runs when the study is resumed.")
            self.failures.fatal, self._stop = self.failures.fatal or evaluation.exception, "interrupted"
            self._release(number)
        elif is_first:
            self._display.wait(number, seconds, evaluation.error or "")

    def _release(self, number: int) -> None:
        del self._ownership.attempts[number], self._trials[number]
        self._outage.end(number)

    def _checked(self, evaluation: Evaluation) -> Evaluation:
        try:
            self.study.check(evaluation)
        except ValueError as error:
            error.__traceback__ = None  # it is ours, and of no use to the user
            return replace(evaluation, error=f"ValueError: {error}", constraints=(), exception=error, misuse=True)
        return evaluation

    def _announce(self, number: int) -> None:
        if self.failures.fatal:
            self._stop = "interrupted"
        trial = self.study.trial(number)
        self._display.advance(trial, self._outage.is_on)
        if self.listener(trial):
            self._stop = self._stop or "callback"

    def _abandon(self, cause: BaseException) -> None:
        """Keeps what the running trials have given so far, and stops them before they are free for others to take."""
        if not isinstance(cause, Exception):
            self._ownership.hurry()
        try:
            for number in list(self._ownership.attempts):
                # A failure may be the work of the same signal, so that trial is left to be run again.
                if _has_succeeded(self._futures[number]):
                    self._settle(number)
            self._ownership.store_progress()
        except (OSError, ValueError) as error:
            if not isinstance(cause, OSError | ValueError):
                logger.warning("; ".join([str(error), *getattr(error, "__notes__", ())]))
        finally:
            self._ownership.call_off()
            self.workers.close()

    def _conclude(self) -> Result:
        study, interruption = self.study, self.interruption
        if self.failures.fatal:
            raise self.failures.fatal
        if isinstance(interruption, BrokenExecutor) and not study.n_finished:
            raise interruption
        if interruption:
            cause = f" by a broken executor ({interruption})" if isinstance(interruption, BrokenExecutor) else ""
            advice = "; run it again to resume" if study.is_durable else ""
            warnings.warn(f"the study was interrupted{cause} after {study.n_finished} trials{advice}", stacklevel=4)
        else:
            self.failures.conclude()
        with suppress(OSError) if interruption else nullcontext():  # Ctrl-C may have come because the file is locked
            study.set_stop_reason(self._stop)
        return replace(study.result(), stop_reason=self._stop)


def _has_succeeded(future: Future[Evaluation]) -> bool:
    return future.done() and not future.cancelled() and not future.exception() and not future.result().error
