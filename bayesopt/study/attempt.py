"""A trial while it runs: its steps, judged as they come, and its notes."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from bayesopt import arguments
from bayesopt.stopping.curves import curve_of, mean
from bayesopt.stopping.forecasts import Pruner
from bayesopt.study.evaluation import Evaluation, plain
from bayesopt.trial import Outcome

MAX_STEPS = 5_000_000


@dataclass
class Attempt:
    """It carries its pruner, so a worker stops it without asking back.

    Other threads may read `curve`, `steps` and `notes`. A step is added before its value.
    """

    number: int = 0
    signs: tuple[float, ...] = (1.0,)
    pruner: Pruner | None = None
    curve: list[Any] = field(default_factory=list)  # of numbers, or of tuples with several objectives
    notes: dict[str, Any] = field(default_factory=dict)
    steps: list[float] = field(default_factory=list)
    per_case: bool = False
    worker: int = 0  # no two trials that one call runs at once have the same
    after_step: Callable[[], None] | None = None
    called_off: bool = False  # it was ended from outside, and is no longer waited for
    _ran_on: bool = False  # it was told to stop, and gave more steps
    _latest: Evaluation = field(default_factory=Evaluation)  # the last step that was more than a number, or the stop

    @property
    def has_ended(self) -> bool:
        return bool(self._latest.pruned or self._latest.error)

    def report(self, value: Any, step: Any = None) -> bool:
        """True once the trial has been pruned, has failed or is called off. Later steps are passed over."""
        if self.has_ended:
            self._ran_on = True
            return True
        work = self._work(value, step)
        is_plain = isinstance(value, float) and math.isfinite(value) and len(self.signs) == 1  # skips the checks
        if (point := float(value) if is_plain else self._point(value)) is not None:
            self.steps.append(work)
            self.curve.append(point)
        if self.after_step:
            self.after_step()
        if not self.has_ended and (self.called_off or self._is_hopeless()):
            self._latest = replace(self._latest, pruned=True)
        return self.has_ended

    def _work(self, value: Any, step: Any) -> float:
        if isinstance(value, Outcome) and value.step is not None:
            if step is not None:
                raise TypeError("give step either in the Outcome or as an argument, not both")
            step = value.step
        if len(self.steps) >= MAX_STEPS:
            raise ValueError(f"a trial may have at most {MAX_STEPS:,} steps: report less often")
        if step is None:
            work = len(self.steps) + 1.0
        elif self.per_case:
            raise ValueError(f"step is refused with per_case=True, as a case is known by its place; got {step!r}")
        else:
            work = float(arguments.number("step", step.item() if getattr(step, "ndim", 1) == 0 else step, at_least=0))
        if self.steps and work <= self.steps[-1] and not isinstance(value, BaseException):
            given = f"none, which counts as {work:g}" if step is None else repr(step)
            raise ValueError(f"step is the work done so far, so it must rise: after {self.steps[-1]:.15g}, got {given}")
        return work

    def _point(self, given: Any) -> Any:
        """Keeps whatever else the step says. None if it ends the trial."""
        step = Evaluation.of(given)
        if not (step.error or step.pruned) and len(step.values) != len(self.signs):
            if len(self.signs) == 1:
                raise TypeError(f"each step must give one value, got {given!r}")
            raise ValueError(f"each step must give {len(self.signs)} values, one for each objective, got {given!r}")
        self.notes.update(step.metadata)
        self._latest = replace(
            step,
            metadata={},
            error=step.error and f"{step.error} at step {len(self.curve) + 1}",
            constraints=step.constraints or self._latest.constraints,
            cost=self._latest.cost if step.cost is None else step.cost,
            complaint=step.complaint or self._latest.complaint,
        )
        return step.value

    def _is_hopeless(self) -> bool:
        if not self.pruner or not self.pruner.looks_at(len(self.curve)):
            return False
        return self.pruner.stops(curve_of(self.steps, self.curve, self.signs, self.per_case))

    def _values(self, pruned: bool) -> tuple[float, ...]:
        """The mean of cases. Else the last step, but for a pruned trial of one objective, which has its best."""
        if not self.curve:
            return ()
        if self.per_case:
            return tuple(np.atleast_1d(mean(self.curve)).tolist())
        if len(self.signs) > 1:
            return self.curve[-1]
        return ((min if self.signs[0] > 0 else max)(self.curve) if pruned else self.curve[-1],)

    def so_far(self) -> Evaluation:
        """By the steps alone."""
        return self.ending(replace(self._latest, values=self._values(self._latest.pruned)))

    def returning(self, returned: Any) -> Evaluation:
        """What came of an objective that has returned this."""
        if returned is None and (self.curve or self.has_ended):
            return self.so_far()
        given = self.ending(Evaluation.of(returned))
        if not self.has_ended:
            return given
        stopped = replace(self.so_far(), cost=given.cost, metadata=given.metadata, complaint=given.complaint)
        stopped = replace(stopped, constraints=given.constraints or stopped.constraints)
        if given.pruned or len(given.values) != len(self.signs):
            return stopped
        if self._ran_on and stopped.pruned:
            return replace(stopped, values=given.values, ran_on=True)
        # An objective that stops when it is told may return anything, such as 0, so that is no value of the trial.
        is_known = given.value in self.curve or (stopped.values and np.allclose(given.values, stopped.values, atol=0))
        return stopped if is_known else stopped.noting_unused(given.value)

    def ending(self, evaluation: Evaluation) -> Evaluation:
        """With the curve and the notes, and with what the steps have said where the evaluation is silent."""
        latest, curve = self._latest, tuple(self.curve)
        values = evaluation.values or (self._values(pruned=True) if evaluation.pruned else ())
        return replace(
            evaluation,
            values=values,
            constraints=evaluation.constraints or (latest.constraints if values else ()),
            curve=curve,
            steps=tuple(self.steps[: len(curve)]),
            cost=latest.cost if evaluation.cost is None else evaluation.cost,
            metadata=plain(self.notes) | evaluation.metadata,
            complaint=evaluation.complaint or latest.complaint,
        )
