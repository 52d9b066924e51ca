"""The trials as the search sees them: arrays, in the minimizing sign."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bayesopt.search.pareto import beaten_by, non_dominated
from bayesopt.space import Key, Space
from bayesopt.stopping.curves import Curve, curve_of, outlook_type
from bayesopt.stopping.forecasts import Pruner
from bayesopt.stopping.precedents import Precedents
from bayesopt.trial import Trial

PENDING, COMPLETE, FAILED, PRUNED, IGNORED = range(5)
STATES = {"pending": PENDING, "complete": COMPLETE, "failed": FAILED, "pruned": PRUNED}


def violation(constraints: np.ndarray) -> np.ndarray:
    """By how much the constraints along the last axis are broken. Feasible is 0, and unknown is NaN."""
    return np.maximum(constraints, 0).sum(axis=-1)


@dataclass(frozen=True)
class Observations:
    """A row for each trial. Losses and constraints mean something in complete and pruned rows only.

    An ignored row is a trial that has no place in the space, which has changed since. A trial that was pruned before
    it had a value counts as failed. What is not known, such as the constraints of a pruned trial, is NaN.
    """

    points: np.ndarray
    states: np.ndarray
    losses: np.ndarray
    constraints: np.ndarray
    curves: list[Curve]
    outlooks: np.ndarray  # of the curves
    costs: np.ndarray  # those that the user gave, and NaN elsewhere
    durations: np.ndarray
    keys: list[Key | None]

    @property
    def scored(self) -> np.ndarray:
        return (self.states == COMPLETE) | (self.states == PRUNED)

    @property
    def feasible(self) -> np.ndarray:
        """The rows that may be the best trial."""
        return (self.states == COMPLETE) & (violation(self.constraints) == 0)

    @property
    def n_trials(self) -> int:
        return int((self.states != IGNORED).sum())

    @property
    def n_finished(self) -> int:
        return self.n_trials - int((self.states == PENDING).sum())

    @cached_property
    def places(self) -> np.ndarray:
        """0 for the best trial or the front. The feasible go by their losses, then the others by their violation."""
        rows, places = np.flatnonzero(self.scored), np.full(len(self.states), np.inf)
        losses, excess = self.losses[rows], violation(self.constraints[rows])
        if losses.shape[1] == 1:
            places[rows[np.lexsort([losses[:, 0], excess])]] = np.arange(len(rows))
        else:
            places[rows] = len(rows) + np.sort(excess).searchsorted(excess)
            places[rows[excess == 0]] = beaten_by(losses[excess == 0])
        return places

    @cached_property
    def ranking(self) -> np.ndarray:
        """The scored rows, best first, and among equals the latest."""
        rows = np.flatnonzero(self.scored)[::-1]
        return rows[np.argsort(self.places[rows], kind="stable")]

    @cached_property
    def precedents(self) -> Precedents:
        has_steps = self.outlooks["count"] > 0
        complete, pruned = (np.flatnonzero(has_steps & (self.states == state)) for state in (COMPLETE, PRUNED))
        return Precedents(self.curves, self.outlooks, self.losses, complete, pruned)

    @cached_property
    def projected(self) -> np.ndarray:
        """The losses, where a pruned trial gets those that it was heading for."""
        return self.precedents.projected()

    @cached_property
    def least_share(self) -> float:
        """What a hopeless trial costs, as a share of a whole one's work. It is 1 until a trial has been pruned."""
        return float(self.precedents.shares().min(initial=1))

    def pruner(self, warmup_steps: int) -> Pruner | None:
        """None until a feasible trial with steps is complete."""
        rows = np.flatnonzero(self.feasible & (self.outlooks["count"] > 0))
        return self.precedents.pruner(rows[non_dominated(self.losses[rows])], rows, warmup_steps) if len(rows) else None

    def only(self, kept: np.ndarray) -> "Observations":
        """The other rows are ignored."""
        return replace(self, states=np.where(kept, self.states, IGNORED))


class History:
    """Keeps the arrays up to date a row at a time, so that a suggestion never loops over the trials."""

    def __init__(self, space: Space, signs: np.ndarray) -> None:
        self.space, self.signs = space, signs
        self.seen: set[Key] = set()
        self._points: np.ndarray = np.zeros((0, len(space)))
        self._states: np.ndarray = np.zeros(0, int)
        self._losses: np.ndarray = np.zeros((0, len(signs)))
        self._constraints: np.ndarray = np.zeros((0, 0))
        self._costs: np.ndarray = np.zeros((0, 2))
        self._outlooks: np.ndarray = np.zeros(0, outlook_type(len(signs)))
        self._keys: list[Key | None] = []
        self._curves: list[Curve] = []

    def put(self, trial: Trial, key: Key | None) -> None:
        """Without a key the trial is ignored."""
        row = trial.number
        if row >= len(self._states):
            self._points, self._states, self._losses, self._constraints, self._costs, self._outlooks = (
                np.concatenate([array, np.zeros((row + 64, *array.shape[1:]), array.dtype)])
                for array in (self._points, self._states, self._losses, self._constraints, self._costs, self._outlooks)
            )
        if len(trial.constraints) > self._constraints.shape[1]:
            self._constraints = np.full((len(self._states), len(trial.constraints)), np.nan)
        if key is None:
            self._points[row], self._states[row] = 0.5, IGNORED
        else:
            state = FAILED if trial.state == "pruned" and trial.value is None else STATES[trial.state]
            self._points[row], self._states[row] = self.space.point_of(key), state
            self.seen.add(key)
        self._costs[row] = None if trial.cost == trial.duration else trial.cost, trial.duration
        self._keys[row : row + 1] = [key]
        self._losses[row] = np.nan if trial.value is None else self.signs * trial.value
        self._constraints[row] = trial.constraints or np.nan
        self._curves[row : row + 1] = [curve_of(trial.steps, trial.curve, self.signs, trial.per_case)]
        self._outlooks[row] = self._curves[row].outlook() if trial.curve else 0

    def observations(self, withheld: Collection[int] = ()) -> Observations:
        """The trials numbered in `withheld` look pending, whatever became of them."""
        n = len(self._curves)
        states = self._states[:n].copy()
        states[list(withheld)] = PENDING
        costs, durations = self._costs[:n].T
        rows = self._points[:n], states, self._losses[:n], self._constraints[:n], self._curves[:n]
        return Observations(*rows, self._outlooks[:n], costs, durations, self._keys[:n])
