"""The records of one trial."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal

Params = dict[str, Any]
State = Literal["pending", "complete", "failed", "pruned"]


@dataclass(frozen=True)
class Trial:
    """One point of a study, and what became of it.

    Attributes
    ----------
    number : int
        Its position in the study, from 0.
    params : dict
        The active parameters.
    state : {"pending", "complete", "failed", "pruned"}
    value : float, tuple of float or None
        In the user's sign; a tuple with several objectives. A pruned trial has the best value reported, or one measured
        after its stop, and a pending or failed one has None.
    constraints : tuple of float
        The measured constraints. Feasible is ``<= 0``.
    curve : tuple
        The value after each step of training: a float, or a tuple of them with several objectives.
    error : str or None
        Why it failed.
    duration : float or None
        Seconds in the objective, or from ``ask`` to ``tell``.
    metadata : dict
        The notes kept with the trial: yours, or the fold scores of a `BayesSearchCV`.
    cost : float or None
        The cost given. Without one it is what the trial was charged: its duration, unless other trials have a cost.
    traceback : str or None
        Of the exception that failed it.
    started : float or None
        When it was handed out, in seconds since the epoch. `load` gives None for a pending one whose run has ended.
    steps : tuple of float
        The work done at each value of `curve`: 1, 2, 3 and so on, unless it was given.
    repeat_of : int or None
        The trial that this one ran again, to confirm it.
    excluded : str or None
        Why it was excluded. Such a trial is kept and shown, but is never best, modelled or counted.
    per_case : bool
        Whether `curve` holds the scores of cases.
    """

    number: int
    params: Params
    state: State = "pending"
    value: Any = None
    constraints: tuple[float, ...] = ()
    curve: tuple[Any, ...] = ()
    error: str | None = None
    duration: float | None = None
    metadata: dict[str, Any] = field(default_factory=dict, repr=False)
    cost: float | None = field(default=None, repr=False)
    traceback: str | None = field(default=None, repr=False)
    started: float | None = field(default=None, repr=False, compare=False)
    steps: tuple[float, ...] = field(default=(), repr=False)
    repeat_of: int | None = field(default=None, repr=False)
    excluded: str | None = field(default=None, repr=False)
    per_case: bool = field(default=False, repr=False)

    def __post_init__(self) -> None:
        if self.cost is None:
            object.__setattr__(self, "cost", self.duration)
        if not self.steps:
            object.__setattr__(self, "steps", default_steps(len(self.curve)))

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self.__post_init__()  # a pickle of an earlier release lacks the later fields


@lru_cache(maxsize=256)  # curves of one length share their steps
def default_steps(n_steps: int) -> tuple[float, ...]:
    return tuple(map(float, range(1, n_steps + 1)))


class Pruned(Exception):
    """Ends a trial as pruned, by your own rule: raise it in the objective, or give it to `tell`."""


@dataclass(frozen=True)
class Outcome:
    """What an objective returns when it has more to say than its value.

    Parameters
    ----------
    value : float or tuple of float
    constraints : sequence of float
        The trial is feasible when all are ``<= 0``.
    metadata : dict, optional
        Notes to keep with the trial.
    cost : float, optional
        What the trial cost, in the unit of `budget`. By default it is the duration in seconds.
    step : float, optional
        Where it is yielded or reported, the work done so far.

    Examples
    --------
    >>> import bayesopt as bo
    >>> def objective(params):
    ...     return bo.Outcome(params["x"], constraints=[0.5 - params["x"]])
    >>> bo.minimize(objective, {"x": bo.Real(0, 1)}, n_trials=15, random_state=0).best_value >= 0.5
    True
    """

    value: Any
    constraints: Sequence[float] = ()
    metadata: Mapping[str, Any] | None = None
    cost: float | None = None
    step: float | None = None
