"""An Optuna study as the search sees it, kept up to date a trial at a time."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

import numpy as np
from optuna.trial import FrozenTrial, TrialState

from bayesopt.analysis.best import signs
from bayesopt.integrations.optuna.spaces import Distributions, InferredSpace, dimension, share_of, value_at
from bayesopt.integrations.optuna.trials import constraint_names, converted
from bayesopt.search.domain import Domain, SpaceExhausted
from bayesopt.search.fitting import Fits
from bayesopt.search.observations import History
from bayesopt.search.strategy import Strategy
from bayesopt.space import Dimension, Key, Space
from bayesopt.space.dimension import Code
from bayesopt.trial import Params

WINDOW = 20  # trials after which a range that was narrowed, or a parameter that was removed, is forgotten
N_PROBES = 200  # random points, among which one must be new for the search to look for the best such


class Mirror:
    """Optuna asks for one parameter at a time. A *plan* is a whole suggestion, from which those are answered.

    Where a range changes from trial to trial, as it may with another parameter, the search and its plans have a share
    of the range in place of a value. So every plan can be followed.
    """

    def __init__(self, directions: list[str], seed: int) -> None:
        self._signs, self._seed = signs(directions), seed
        self._strategy = Strategy(seed)
        self._space = InferredSpace(WINDOW)
        self._relative: set[str] = set()
        self._constraints: list[str] = []
        self._first: tuple[int, datetime | None] | None = None
        self._plans: dict[tuple[int, datetime | None], Params] = {}
        self._finished: set[int] = set()
        self._rows: dict[int, int] = {}  # by Optuna's number
        self._shown: dict[int, tuple[TrialState, Params]] = {}  # what the history has of each
        self._history: History | None = None
        self._fits: dict[int, Fits] = {}  # as the last two plans left them, by the row of each

    def reflects(self, trials: Sequence[FrozenTrial]) -> bool:
        """One sampler may serve one study after another, even of the same name."""
        return bool(trials) and _identity(trials[0]) == self._first

    def planned(self, trial: FrozenTrial, asked: Distributions) -> Params | None:
        """None unless the trial has followed its plan so far, and the plan holds an answer."""
        plan = self._plans.get(_identity(trial), {})
        if not plan or not self._agrees(plan, trial):
            return None
        if any(self._space.is_unsteady(name, asked[name]) for name in asked.keys() - self._relative):
            return None
        dimensions = {name: dimension(distribution) for name, distribution in asked.items()}
        for name, own in dimensions.items():
            if name not in plan and name not in self._relative and self._space.is_new(name):
                # No model knows anything of it, so a new plan would be no better than chance.
                rng = np.random.default_rng([self._seed, trial.number, len(plan)])
                plan[name] = own.value_of(own.code_at(rng.random()))
        if not asked.keys() <= plan.keys():
            return None
        codes = _codes(dimensions, self._values(plan, asked))
        return {name: dimensions[name].value_of(codes[name]) for name in asked} if len(codes) == len(asked) else None

    def plan(self, trial: FrozenTrial, asked: Distributions, trials: Sequence[FrozenTrial]) -> Params:
        """Makes a new plan, around the parameters that the trial already has, or was enqueued with."""
        self._first = _identity(trials[0]) if trials else None
        others = [other for other in trials if self._counts(other, trial)]
        news = [other for other in others if other.number not in self._finished]
        for other in news:
            if other.state.is_finished():
                self._finished.add(other.number)
                self._plans.pop(_identity(other), None)
                self._notice_unsteady(other.distributions)
                self._space.see(other)
        self._plans.pop(_identity(trial), None)
        self._notice_unsteady(trial.distributions | dict(asked))
        enqueued = trial.system_attrs.get("fixed_params", {})
        given = {name: enqueued[name] for name in enqueued.keys() - self._relative - asked.keys()} | self._placed(trial)
        dimensions = self._space.dimensions_for(given, trial.distributions, asked, self._relative)
        history = self._history_of(dimensions, others, news)
        plan = self._plans[_identity(trial)] = self._suggestion(history, given, others) | given
        return self._values(plan, asked)

    def _notice_unsteady(self, distributions: Distributions) -> None:
        for name, distribution in distributions.items():
            if name not in self._relative and self._space.is_unsteady(name, distribution):
                self._relative.add(name)
                self._history, self._plans = None, {}

    def _placed(self, trial: FrozenTrial) -> Params:
        """Its parameters as a plan has them."""
        relative = self._relative & trial.params.keys()
        return trial.params | {name: share_of(trial.distributions[name], trial.params[name]) for name in relative}

    def _values(self, plan: Params, asked: Distributions) -> Params:
        return {name: value_at(asked[name], plan[name]) if name in self._relative else plan[name] for name in asked}

    def _agrees(self, plan: Params, trial: FrozenTrial) -> bool:
        """Whether they have the same values, where both have one."""
        return all(
            float(value_at(trial.distributions[name], plan[name])) == float(value)
            if name in self._relative
            else plan[name] == value
            for name, value in trial.params.items()
            if name in plan
        )

    def _counts(self, other: FrozenTrial, trial: FrozenTrial) -> bool:
        """A later trial that has no point yet is left out, so that two that start together get different numbers."""
        if other.number == trial.number or other.state == TrialState.WAITING:
            return False
        return other.number < trial.number or bool(other.params) or _identity(other) in self._plans

    def _history_of(
        self, dimensions: dict[str, Dimension], trials: list[FrozenTrial], news: list[FrozenTrial]
    ) -> History:
        constraints = list(dict.fromkeys([*self._constraints, *constraint_names(news)]))
        history = self._history
        if history is None or history.space.dimensions != dimensions or constraints != self._constraints:
            history = self._history = History(Space(dimensions), self._signs)
            self._constraints, self._rows, self._shown, self._fits, news = constraints, {}, {}, {}, trials
        for trial in news:
            params = self._plans.get(_identity(trial), {}) | self._placed(trial)
            if self._shown.get(trial.number) != (trial.state, params):
                self._shown[trial.number] = trial.state, params
                row = self._rows.setdefault(trial.number, len(self._rows))
                history.put(converted(trial, row, constraints), _key(history.space, params))
        return history

    def _suggestion(self, history: History, given: Params, others: list[FrozenTrial]) -> Params:
        """Points that differ to the search may be one trial, as two shares of a range of whole numbers are."""

        def is_new(plan: Params) -> bool:
            return not any(self._agrees(plan, other) and other.params.keys() <= plan.keys() for other in scored)

        def suggest(domain: Domain) -> Params:
            key, self._fits[row] = self._strategy.suggest(domain, history.observations(), self._fits[before])
            return space.params_of(key)

        scored = [other for other in others if other.params and (other.values or other.intermediate_values)]
        space, row = history.space, len(self._rows)
        before = max((other for other in self._fits if other < row), default=-1)  # a plan made anew leaves no trace
        self._fits = {before: self._fits.get(before, {})}
        domain = Domain(space, None, history.seen, fixed=_codes(space.dimensions, given))
        try:
            plan = suggest(domain)
        except SpaceExhausted:  # Optuna's loop goes on regardless
            return suggest(replace(domain, taken=set()))
        if not is_new(plan):
            domain = replace(domain, where=is_new)
            probes = np.random.default_rng(len(others)).random((N_PROBES, len(space)))
            if domain.first(domain.snap(probes), 1):
                with suppress(SpaceExhausted):
                    plan = suggest(domain)
        return plan


def _identity(trial: FrozenTrial) -> tuple[int, datetime | None]:
    return trial.number, trial.datetime_start


def _codes(dimensions: dict[str, Dimension], params: Params) -> dict[str, Code]:
    """Of the parameters that lie in their dimension."""
    found = {name: dimension.find(params[name]) for name, dimension in dimensions.items() if name in params}
    return {name: code for name, code in found.items() if code is not None}


def _key(space: Space, params: Params) -> Key | None:
    """A parameter that a trial never asked for counts as inactive. With one out of range, the trial has no place."""
    codes = _codes(space.dimensions, params)
    placed = codes and len(codes) == len(space.dimensions.keys() & params.keys())
    return tuple(codes.get(name) for name in space.names) if placed else None
