"""One call that runs a whole study."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from contextlib import closing
from typing import Any, Literal, Unpack

from bayesopt import arguments
from bayesopt.analysis.confirmation import Confirmation
from bayesopt.messages import logger
from bayesopt.run.limits import Failures, Limits
from bayesopt.run.listeners import Callback, Callbacks
from bayesopt.run.loop import Run
from bayesopt.run.objective import Objective, RunningTrial, is_async, takes_trial
from bayesopt.run.workers import DaskClient, start_workers
from bayesopt.space import Dimension
from bayesopt.study.options import Directions, StudyOptions
from bayesopt.study.result import Result
from bayesopt.study.starting import open_study
from bayesopt.trial import Params

Function = Callable[[Params], Any] | Callable[[Params, RunningTrial], Any]
RetryOn = type[Exception] | tuple[type[Exception], ...] | None


class Options(StudyOptions, total=False):
    """The options of `optimize`, for the functions that pass them on."""

    n_trials: int | None
    timeout: float | None
    patience: int | None
    trial_timeout: float | None
    n_jobs: int | None
    executor: Executor | DaskClient | None
    ordered: bool
    callbacks: Iterable[Callback] | Callback | None
    progress: bool | None
    on_error: Literal["record", "raise"]
    retry_failed: bool
    wait: bool
    retry_on: RetryOn
    confirm: int
    confirm_runs: int


def optimize(
    objective: Function,
    space: Mapping[str, Dimension],
    *,
    direction: Directions = "minimize",
    n_trials: int | None = None,
    timeout: float | None = None,
    patience: int | None = None,
    trial_timeout: float | None = None,
    n_jobs: int | None = None,
    executor: Executor | DaskClient | None = None,
    ordered: bool = False,
    callbacks: Iterable[Callback] | Callback | None = None,
    progress: bool | None = None,
    on_error: Literal["record", "raise"] = "record",
    retry_failed: bool = False,
    wait: bool = True,
    retry_on: RetryOn = None,
    confirm: int = 0,
    confirm_runs: int = 3,
    **options: Unpack[StudyOptions],
) -> Result:
    """Searches `space` for the best value of `objective`.

    Parameters
    ----------
    objective : callable
        Takes a dict of parameters, and a `RunningTrial` if it has a second parameter without a default. It returns a
        number, a tuple for several objectives, or an `Outcome`; or it yields its value after each step of training,
        and is stopped when it is hopeless. The trials of an ``async def`` overlap on one event loop in this process.
    space : dict of str to Real, Integer, Ordinal or Categorical
    direction : {"minimize", "maximize"}, a list of them, or a dict of them by name
        With names the objective may give a dict, whose other entries are kept as notes.
    n_trials : int, optional
        The study's total of finished trials, stored ones included. It is 100 if no other limit is given.
    timeout : float, optional
        Seconds of this call after which no trial starts. Running trials finish. As the only limit, it guides the
        search as a `budget` does.
    patience : int, optional
        Stop after this many trials in a row without a new best.
    trial_timeout : float, optional
        Seconds after which a trial fails. A coroutine is cancelled; any other runs in a worker process, and is killed.
    n_jobs : int, optional
        How many trials run at once, in worker processes, as coroutines or on `executor`; -1 is one a core. By default
        1; with an executor one a core, and with a Dask client one for each of its threads.
    executor : concurrent.futures.Executor or a Dask client, optional
        Runs the trials. It is left open.
    ordered : bool
        Learn from results in trial order, so that the seed and `n_jobs` fix a parallel study. Workers may then idle.
    callbacks : list of callable, optional
        After every trial each gets the `Result` so far, and that `Trial` if it has a second parameter without a
        default. It returns True to stop.
    progress : bool, optional
        Whether to draw a progress bar. By default it is drawn on a terminal only.
    on_error : {"record", "raise"}
        Whether an exception in the objective only fails its trial, or also ends the study. Even with "record" it is
        raised when the first ten trials, or all of fewer, raise.
    retry_failed : bool
        Try the stored failed trials again, as after mending the objective.
    wait : bool
        Whether, with nothing left to start, to wait for the trials of other processes, in case one of those dies.
    retry_on : exception class or tuple of them, optional
        Those that are no fault of the setting, such as a rate limit. The trial runs again after a wait that doubles
        from half a second, and counts once. Meanwhile no new trial starts. After ten minutes the exception is raised.
    confirm, confirm_runs : int
        After the search, the best `confirm` settings each run `confirm_runs` more times: see `Result.confirmed`. These
        runs are never pruned, and are outside `n_trials` but within `budget` and `timeout`.
    **options
        The options of `Optimizer`. A `budget` also ends the run.

    Returns
    -------
    Result
        Also after Ctrl-C, with a warning and ``stop_reason="interrupted"``.

    Examples
    --------
    >>> import bayesopt as bo
    >>> space = {"n": bo.Integer(1, 3)}
    >>> result = bo.optimize(lambda p: (p["n"], p["n"] % 3), space, direction=["minimize", "maximize"])
    >>> sorted(trial.value for trial in result.pareto_front)
    [(1.0, 1.0), (2.0, 2.0)]
    """
    arguments.function("objective", objective)
    if unknown := [name for name in options if name not in Options.__annotations__]:
        raise TypeError(f"unknown argument {unknown[0]!r}; the options are {', '.join(Options.__annotations__)}")
    plan = Confirmation(
        arguments.whole("confirm", confirm, at_least=0), arguments.whole("confirm_runs", confirm_runs, at_least=1)
    )
    limits = Limits(
        n_trials, timeout, patience, options.get("budget") is not None, confirmation=plan if confirm else None
    )
    listeners = Callbacks(callbacks, keep_notes=True)
    failures = Failures(arguments.one_of("on_error", on_error, ("record", "raise")) == "raise")
    flags = {"ordered": ordered, "retry_failed": retry_failed, "wait": wait}
    flags |= {} if progress is None else {"progress": progress}
    flags = {name: arguments.flag(name, value) for name, value in flags.items()}
    names = tuple(direction) if isinstance(direction, Mapping) else ()
    task = Objective(objective, takes_trial(objective), _exception_classes(retry_on), names)
    awaited = task.awaited if is_async(objective) else None
    with closing(start_workers(task, n_jobs, executor, trial_timeout, awaited)) as workers:
        study = open_study(space, direction, **options)  # last, so that a wrong argument leaves no file
        result = Run(
            study,
            workers,
            lambda trial: dict(trial.params),  # the objective may change them, and run again
            limits,
            lambda trial: listeners.hear(study, trial),
            failures,
            **flags,
        ).finish()
    if study.n_waiting:
        logger.warning("%d enqueued setting(s) did not run: the study ended by %s", study.n_waiting, result.stop_reason)
    return result


def _exception_classes(retry_on: Any) -> tuple[type[Exception], ...]:
    listed = () if retry_on is None else tuple(retry_on) if isinstance(retry_on, tuple | list) else (retry_on,)
    if not all(isinstance(each, type) and issubclass(each, Exception) for each in listed):
        raise TypeError(f"retry_on must be a subclass of Exception, or a tuple of them, got {retry_on!r}")
    return listed


def minimize(objective: Function, space: Mapping[str, Dimension], **options: Unpack[Options]) -> Result:
    """`optimize` for the lowest value.

    Examples
    --------
    >>> import bayesopt as bo
    >>> bo.minimize(lambda p: abs(p["n"] - 7), {"n": bo.Integer(1, 20)}, n_trials=12, random_state=0).best_params
    {'n': 7}
    """
    return optimize(objective, space, direction="minimize", **options)


def maximize(objective: Function, space: Mapping[str, Dimension], **options: Unpack[Options]) -> Result:
    """`optimize` for the highest value.

    Examples
    --------
    >>> import bayesopt as bo
    >>> bo.maximize(lambda p: p["n"], {"n": bo.Integer(1, 20)}, n_trials=12, random_state=0).best_value
    20.0
    """
    return optimize(objective, space, direction="maximize", **options)
