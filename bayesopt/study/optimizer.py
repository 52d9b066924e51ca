"""The search, driven by hand."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

from bayesopt import arguments
from bayesopt.search.acquisition import Acquisition
from bayesopt.space import Dimension
from bayesopt.space.labels import label
from bayesopt.storage.location import Location
from bayesopt.study.attempt import Attempt
from bayesopt.study.evaluation import Evaluation, in_order, log_trial, plain
from bayesopt.study.options import AcquisitionName, Directions, KernelName, RandomState, WarmStart
from bayesopt.study.result import Result
from bayesopt.study.starting import enqueue_or_warn, open_study, restore_study
from bayesopt.study.study import Study
from bayesopt.trial import Params, Trial


class Optimizer:
    """Suggests points with `ask`, and learns from `tell`.

    Parameters
    ----------
    space : dict of str to Real, Integer, Ordinal or Categorical
    direction : {"minimize", "maximize"}, a list of them, or a dict of them by name
        Several make a study of several objectives, whose values are tuples. With names, a value may be given as a
        dict, whose other entries are kept as notes.
    kernel : {"rbf", "matern32", "matern52"}
    acquisition : {"pi", "ei", "ucb"}, PI, EI or UCB
    where : callable, optional
        A known constraint: only points with a true ``where(params)`` are suggested.
    allow_repeats : bool
        Whether a point may be suggested twice, which can pay when the objective is noisy.
    prune : bool
        Whether `report` stops hopeless trials.
    warmup_steps : int
        No trial is pruned at its first `warmup_steps` reports.
    storage : path or URL, optional
        An SQLite file, or a ``postgresql://`` URL. A study that is there is resumed. Processes may share it.
    random_state : int or NumPy generator, optional
        The same seed and the same results give the same suggestions.
    study_name : str, optional
        Which study in `storage` is meant. A file holds one only.
    budget : float, optional
        The study's total cost, stored trials included: seconds, unless costs are given. The search looks for the best
        value that the rest can buy. It only guides `ask`, which never refuses.
    enqueue : list of dict, optional
        Settings to try first, as by `enqueue`.
    update_space : bool
        Whether a stored study takes `space` in place of its own. Its trials stay as they are.
    warm_start : Result, StoredStudy, path, or a list of them, optional
        Studies of a like problem. They guide the search as far as the new trials bear them out, and are never counted.
        A stored study keeps what it needs of them, until it is given others.
    metadata : dict, optional
        Your notes on the study, for `Result.metadata`. On a resume they are laid over the stored ones.
    per_case : bool
        Whether each step is the score of one case, such as a question, in the same order in every trial. Trials are
        then compared case by case, and the value is the mean.

    Examples
    --------
    >>> import bayesopt as bo
    >>> optimizer = bo.Optimizer({"x": bo.Real(-5, 5)}, random_state=0)
    >>> for _ in range(15):
    ...     trial = optimizer.ask()
    ...     _ = optimizer.tell(trial, (trial.params["x"] - 2) ** 2)
    >>> round(optimizer.result().best_params["x"], 1)
    2.0
    """

    def __init__(
        self,
        space: Mapping[str, Dimension],
        *,
        direction: Directions = "minimize",
        kernel: KernelName = "matern52",
        acquisition: AcquisitionName | Acquisition = "ei",
        where: Callable[[Params], bool] | None = None,
        allow_repeats: bool = False,
        prune: bool = True,
        warmup_steps: int = 0,
        storage: Location | None = None,
        random_state: RandomState = None,
        study_name: str | None = None,
        budget: float | None = None,
        enqueue: Iterable[Params] | Params | None = None,
        update_space: bool = False,
        warm_start: WarmStart = None,
        metadata: Mapping[str, Any] | None = None,
        per_case: bool = False,
    ) -> None:
        options = {name: value for name, value in locals().items() if name != "self"}
        self._drive(open_study(**options))

    def _drive(self, study: Study, amendable: Iterable[int] = ()) -> None:
        self._study = study
        self._attempts: dict[int, tuple[Attempt, int]] = {}  # each with the number of trials that its pruner knows
        self._amendable = set(amendable)  # trials that `report` stopped, or whose cost or notes were refused

    def ask(self) -> Trial:
        """A new pending trial, kept apart from the other pending ones.

        Raises `SpaceExhausted` when every point has been handed out.
        """
        return cast(Trial, self._study.hand_out())  # only a run has limits

    def tell(
        self,
        trial: Trial | int,
        value: Any,
        *,
        constraints: Sequence[float] | None = None,
        metadata: Mapping[str, Any] | None = None,
        cost: float | None = None,
    ) -> Trial:
        """Finishes a trial, given as itself or by its number, and returns it.

        NaN, an infinity, None or an exception object marks it failed, and ``Pruned()`` pruned. `constraints` are
        feasible at ``<= 0``. The notes in `metadata` are kept, with any written to ``trial.metadata``. `cost` is in
        the unit of `budget`; by default it is the seconds since `ask`.

        A training loop may end in `tell` also after `report` has pruned the trial. A value that is none of its steps
        then becomes its value, and if that is the best of the study, the trial is complete after all.
        """
        study, evaluation = self._study, self._read(trial, value, constraints, metadata, cost)
        with study.lock:
            if evaluation.pruned:  # its value is the best of its steps, wherever they were reported
                study.refresh()
            record = study.record(number := self._find(trial))
            agrees = record.state == "failed" or record.objectives == evaluation.values
            if record.state == "pruned" or (number in self._amendable and agrees):
                amendment = replace(evaluation, metadata=_notes_on(trial) | evaluation.metadata)
                if record.state == "failed":
                    amendment = amendment.noting_unused(evaluation.value)
                return self._complain(study.amend(number, amendment), evaluation)
            # Its steps are stored already, and another process may have added to them.
            evaluation = replace(self._attempt(number, trial).ending(evaluation), curve=())
            finished = self._finish(number, evaluation)
        if finished is None:
            raise ValueError(f"trial {number} was already told; use add to record another result at its point")
        return self._complain(finished, evaluation)

    def report(self, trial: Trial | int, value: Any, step: float | None = None) -> bool:
        """Records the value after one more step. `step` is the work done so far; by default 1, 2, 3.

        True means stop: the trial was pruned, or the value marked it failed. A trial that reaches its last step is
        finished with `tell`. In a study with constraints, report an `Outcome`.
        """
        study = self._study
        with study.lock:
            study.refresh()
            state = study.record(number := self._find(trial)).state
            if state == "complete":
                raise ValueError(f"trial {number} is already complete")
            if state != "pending":
                return True
            attempt = self._attempt(number, trial)
            if not attempt.report(self._in_order(trial, value, attempt.notes), step):
                study.extend([attempt])
                return False
            if self._finish(number, attempt.so_far()):
                self._amendable.add(number)
            return True

    def add(
        self,
        params: Params,
        value: Any,
        *,
        constraints: Sequence[float] | None = None,
        metadata: Mapping[str, Any] | None = None,
        cost: float | None = None,
    ) -> Trial:
        """Records a result known from before, as `tell` would.

        The same result at the same point is kept once, or with `allow_repeats` as often as one optimizer is given it.
        So a script may be run again.
        """
        evaluation = self._read(None, value, constraints, metadata, cost)
        return self._complain(self._study.add(params, evaluation), evaluation)

    def enqueue(self, params: Params, times: int = 1) -> None:
        """Has `ask` hand out this point next, `times` times in all. The search fills in any parameter that is left out.

        The queue takes a setting as often as one optimizer is given it, so a script may be run again. Without
        `allow_repeats` a point's earlier trials count among `times`, and one that has had them all gets a warning.
        """
        enqueue_or_warn(self._study, params, times)

    def result(self) -> Result:
        """A snapshot of the study, which shares nothing with it."""
        self._study.refresh()
        return self._study.result()

    def _read(self, trial: Trial | int | None, value: Any, *more: Any) -> Evaluation:
        notes: dict[str, Any] = {}
        evaluation = Evaluation.of(self._in_order(trial, value, notes), *more)
        return replace(evaluation, metadata=plain(notes) | evaluation.metadata)

    def _in_order(self, trial: Trial | int | None, value: Any, notes: dict[str, Any]) -> Any:
        """A dict that is refused is kept in the trial's notes."""
        try:
            return in_order(value, self._study.arguments.objective_names, notes)
        except ValueError:
            if trial is not None:
                self._study.amend(self._find(trial), Evaluation(metadata=plain(notes)))
            raise

    def _find(self, trial: Trial | int) -> int:
        number = trial.number if isinstance(trial, Trial) else arguments.whole("trial", trial, at_least=0)
        study = self._study
        if number >= study.n_trials:
            study.refresh()
        if number >= study.n_trials:
            raise ValueError(f"trial must be one that ask handed out, got number {number} of {study.n_trials}")
        record = study.record(number)
        # The start tells a trial best, since the user may change its params.
        if isinstance(trial, Trial) and (trial.started is None or trial.started != record.started):
            foreign = trial.started is not None and record.owner is None
            if foreign or label(trial.params) != label(study.trial(number).params):
                raise ValueError(f"trial must come from this study, whose trial {number} is another, got {trial!r}")
        return number

    def _attempt(self, number: int, trial: Trial | int) -> Attempt:
        """It is read again only where another process has added to it, and gets a new pruner when a trial has ended."""
        study = self._study
        attempt, n_known = self._attempts.get(number, (None, 0))
        if attempt is None or len(attempt.curve) != study.n_steps(number):
            attempt = study.attempt(number)
        elif n_known != study.n_finished:
            attempt.pruner = study.pruner()
        attempt.notes = json.loads(study.record(number).metadata) | _notes_on(trial)
        self._attempts[number] = attempt, study.n_finished
        return attempt

    def _finish(self, number: int, evaluation: Evaluation) -> Trial | None:
        finished = self._study.finish(number, evaluation)
        del self._attempts[number]
        if finished:
            log_trial(finished)
        return finished

    def _complain(self, trial: Trial, evaluation: Evaluation) -> Trial:
        if evaluation.complaint:
            self._amendable.add(trial.number)  # so that it can be told again, put right
            raise evaluation.complaint
        return trial

    def __getstate__(self) -> dict[str, Any]:
        """Its arguments and the rows of the study format, so that a pickle depends on nothing inside."""
        given, rows = self._study.as_stored()
        return {"arguments": given, "rows": rows, "amendable": sorted(self._amendable)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "rows" not in state:
            from bayesopt.retired.optimizer import converted

            state = converted(state)
        self._drive(restore_study(state["arguments"], state["rows"]), state["amendable"])


def _notes_on(trial: Trial | int) -> dict[str, Any]:
    """Those written on the user's copy."""
    return plain(trial.metadata) if isinstance(trial, Trial) else {}
