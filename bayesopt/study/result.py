"""A snapshot of a study."""

import html
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from bayesopt.analysis.best import best_trial, census, signs, state_of
from bayesopt.analysis.confirmation import confirmed
from bayesopt.analysis.estimate import Estimate
from bayesopt.analysis.findings import Findings
from bayesopt.analysis.surface import Surface
from bayesopt.analysis.terms import Terms
from bayesopt.space import Dimension
from bayesopt.storage.location import Location
from bayesopt.storage.protocol import Changes
from bayesopt.trial import Params, Trial

if TYPE_CHECKING:
    import pandas as pd

StopReason = Literal["n_trials", "timeout", "budget", "patience", "exhausted", "callback", "interrupted", "stopped"]
NOTEBOOK_ROWS = 20


@dataclass(frozen=True, repr=False)
class Result:
    """The trials of a study, and the best of them. Values keep the user's sign.

    Attributes
    ----------
    trials : tuple of Trial
        In order of number.
    space : dict of str to dimension
    direction : str or list of str
    stop_reason : str or None
        "n_trials", "timeout", "budget", "patience", "exhausted", "callback", "interrupted" or "stopped".
        None while it goes on.
    metadata : dict
        Your notes on the study. They are laid over `tools`.
    objective_names : tuple of str
        Empty unless `direction` named them.
    per_case : bool
        Whether each step is the score of one case.
    tools : dict
        What `BayesSearchCV` or ``bayesopt run`` keeps with the study, such as a fingerprint of its data.

    Examples
    --------
    >>> import bayesopt as bo
    >>> result = bo.minimize(lambda p: abs(p["n"] - 2), {"n": bo.Integer(1, 3)})
    >>> result.best_params, result.best_value, result.stop_reason
    ({'n': 2}, 0.0, 'exhausted')
    """

    trials: tuple[Trial, ...]
    space: dict[str, Dimension]
    direction: str | list[str]
    stop_reason: StopReason | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    objective_names: tuple[str, ...] = ()
    per_case: bool = False
    tools: dict[str, Any] = field(default_factory=dict)
    _origin: Changes | None = field(default=None, compare=False)  # the study as it was stored, for `save`

    @property
    def pareto_front(self) -> list[Trial]:
        """The complete, feasible trials that no other beats in every objective."""
        return list(self._findings.front)

    @property
    def best_trial(self) -> Trial:
        """The first of the best complete, feasible trials. Raises ValueError, with the reason, when there is none."""
        return best_trial(self.trials, self.direction)

    @property
    def best_params(self) -> Params:
        return dict(self.best_trial.params)

    @property
    def best_value(self) -> float:
        return self.best_trial.value

    @property
    def estimated_best(self) -> Estimate:
        """The tried, feasible setting that a model of the trials rates best, and its value with the luck taken out.

        It has `params`, `value`, that value's `std`, and its trial's `number`. Until the trials show noise, it is
        `best_trial`'s. After ``confirm`` it is the first row of `confirmed`, and `runs` counts its fresh runs. Raises
        ValueError as `best_trial` does.
        """
        best = self._findings.estimates.best
        return replace(best, params=dict(best.params))

    @cached_property
    def _findings(self) -> Findings:
        return Findings(self.trials, self.space, self.direction)

    @property
    def confirmed(self) -> "pd.DataFrame | None":
        """The settings that ``confirm`` ran again, best first by those fresh runs alone; None if there are none.

        The columns are the first trial's ``number``, the parameters, and the ``mean``, the ``std`` and the count
        (``runs``) of the complete runs. Several objectives each have a mean and a std, named as in `to_frame`. With
        constraints, ``feasible`` says whether their means hold.
        """
        from bayesopt.analysis.frame import confirmed_frame

        rows = confirmed(self.trials, self.direction)
        return confirmed_frame(rows, self.space, self.objective_names) if rows else None

    def importances(self, *, objective: int | str = 0) -> dict[str, float]:
        """Each parameter's share in how the objective varies over the space, largest first. They sum to 1.

        These are the total-effect Sobol indices of a model of the trials, divided by their sum. If no parameter has
        an effect, the shares are equal. `objective` picks one of several, by position or by name.

        Examples
        --------
        >>> import bayesopt as bo
        >>> space = {"minor": bo.Real(0, 1), "major": bo.Real(0, 1)}
        >>> result = bo.minimize(lambda p: 3 * p["major"] + p["minor"], space, n_trials=15, random_state=0)
        >>> {name: round(share, 1) for name, share in result.importances().items()}
        {'major': 0.9, 'minor': 0.1}
        """
        return dict(surface_of(self, objective).importances)

    def to_frame(self) -> "pd.DataFrame":
        """A row for each trial, and a column for each parameter.

        After ``duration`` and ``error`` come ``started`` (in UTC), ``cost``, ``steps``, ``excluded``, ``repeat_of``,
        and ``metadata.<key>`` for each of the user's notes. Named objectives are ``value.<name>``, several without
        names ``value_0`` and so on, and constraints ``constraint_0`` and so on. A parameter named like another column
        gets the prefix ``param_``.
        """
        from bayesopt.analysis.frame import frame  # pandas is slow to import

        return frame(
            self.trials, self.space, self.direction, self.objective_names, terms_of(self).note_keys(self.trials)
        )

    def save(self, storage: Location, study_name: str | None = None) -> None:
        """Stores it whole, as a study that resumes. Raises FileExistsError rather than overwrite anything.

        Examples
        --------
        >>> import bayesopt as bo
        >>> bo.minimize(lambda p: p["n"], {"n": bo.Integer(1, 3)}).save("kept.db")
        >>> bo.load("kept.db").best_params
        {'n': 1}
        """
        from bayesopt.study.saving import save  # which builds on this module

        save(self, storage, study_name)

    def _summary(self) -> str:
        if not self.pareto_front:
            best = "no feasible trial" if "complete" in map(state_of, self.trials) else "no complete trial"
        elif isinstance(self.direction, str):
            best = f"best_value={self.best_value:.6g}, best_params={self.best_params!r}"
            if likely := estimate_to_show(self):
                best += f"; estimated_best={likely.value:.6g} +/- {likely.std:.2g} at {likely.params!r}"
        else:
            best = f"{len(self.pareto_front)} on the pareto_front"
        return f"{best}; {census(map(state_of, self.trials))}; stop_reason={self.stop_reason!r}"

    def __repr__(self) -> str:
        return f"Result({self._summary()})"

    def _repr_html_(self) -> str:
        """For a notebook. The classes keep MathJax from reading the user's `$` as mathematics."""
        frame = self.to_frame().dropna(axis="columns", how="all" if self.trials else "any")
        table = frame.to_html(index=False, na_rep="", border=0, max_rows=NOTEBOOK_ROWS, notebook=True)
        return f'<div class="tex2jax_ignore mathjax_ignore"><p>{html.escape(self._summary())}</p>{table}</div>'

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self) if each.compare}  # without what was cached

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update({"tools": state["metadata"]} | state)  # before 1.2.0 all metadata was the tools'


def terms_of(result: Result) -> Terms:
    """The names and words in which status, the plots and the report show this study."""
    return Terms.of(result.tools, result.objective_names)


def findings_of(result: Result) -> Findings:
    """They are kept with it, so the plots, the report and the dashboard fit each model once."""
    return result._findings


def surface_of(result: Result, objective: int | str) -> Surface:
    return result._findings.surface(terms_of(result).position(objective, len(signs(result.direction))))


def leaders_of(result: Result) -> list[Trial]:
    """The trials that are marked as best: the first of those that tie, or with several objectives the whole front."""
    return result.pareto_front[:1] if isinstance(result.direction, str) else result.pareto_front


def estimate_to_show(result: Result) -> Estimate | None:
    """The estimated best, where it means something, and is confirmed or differs from the best."""
    if not (isinstance(result.direction, str) and result.pareto_front and terms_of(result).has_own_luck):
        return None
    best = result.estimated_best
    return best if best.runs or best.value != result.best_value else None


def is_running(trial: Trial) -> bool:
    """A pending trial without a start has lost its process, and waits for a run to take it up."""
    return trial.state == "pending" and trial.started is not None


def has_ended(result: Result) -> bool:
    """Whether it was stopped, and no other process still runs a trial."""
    return result.stop_reason is not None and not any(map(is_running, result.trials))
