"""What each part of the search is worth.

It is a factorial experiment. Each seed leaves out a random half of the parts, and is run again with the other half left
out, so that every run speaks of every part. Each part is thus judged beside every mix of the others.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import bayesopt as bo
from bayesopt.gp import Hyperprior
from bayesopt.search.constants import Constants
from bayesopt.search.cost import Budget
from bayesopt.search.domain import Domain
from bayesopt.search.observations import History
from bayesopt.search.strategy import Strategy
from bayesopt.space import Space
from experiments.benchmark import searchers, seconds
from experiments.benchmark.quality import best_so_far, measured, optimum
from experiments.benchmark.runs import (
    BOOSTING,
    BRANCHES,
    FIRST_SEED,
    FLOOR,
    FOLDER,
    LONG,
    MAIN,
    MANY,
    SEVERAL,
    STRESS,
    Suite,
    raw_file,
)
from experiments.benchmark.searchers import OURS
from experiments.benchmark.tasks import Task
from experiments.pages import write_table
from experiments.records import Row, collect, rounded

Removal = Callable[[Constants], Constants]
Scale = tuple[str, float, float]  # a task, its optimum, and the regret below which it counts as solved


def with_hyperpriors(change: Callable[[Hyperprior], Hyperprior]) -> Removal:
    return lambda c: replace(c, warpings=tuple(replace(w, hyperprior=change(w.hyperprior)) for w in c.warpings))


NEVER = (1e9, 1e9)
MODEL: dict[str, Removal] = {
    "the second warping": lambda c: replace(c, warpings=c.warpings[:1]),
    "the learned, bold hyperprior": with_hyperpriors(lambda hyperprior: Hyperprior(hyperprior.length_scale)),
    "the trend": with_hyperpriors(partial(replace, trend=0)),
    "widening": lambda c: replace(c, warpings=tuple(replace(w, widened_until=0) for w in c.warpings)),
    "the discount for noise": partial(replace, noise_discount=0),
    "the veto on near-copies": partial(replace, copy_distance=1e-9),
}
OF_MANY = "the second warping", "the trend", "widening", "the discount for noise"
LEAN: dict[str, Removal] = {"the lean to large models": partial(replace, top_weight=0, size_weight=0)}
RIVALS: dict[str, Removal] = {
    "rival categories": partial(replace, category_price=NEVER),
    "rival basins": partial(replace, basin_price=NEVER),
    "the debt for ties": partial(replace, tie_debt=0),
}
BRANCHING: dict[str, Removal] = {
    "branches": partial(replace, overlap=0),
    "the debt for stalling": partial(replace, stall_weight=0),
    "less debt for a large branch": partial(replace, least_size=1e9),
    "the sure share": partial(replace, sure_share=0),
}
NEIGHBOURHOOD: dict[str, Removal] = {"the neighbourhood": partial(replace, long_study=NEVER)}
ELLIPSOID: dict[str, Removal] = {
    "its rebirth": partial(replace, patience=NEVER, hopeless=-1),
    "repulsion from the worst": partial(replace, repulsion=0),
}
COST: dict[str, Removal] = {
    "dividing by the cost": partial(replace, cost_powers=(0, 0)),
    "the cheap opening": partial(replace, n_cheap=1),
    "expecting counts to cost": partial(replace, count_slope=0),
}


class Search:
    """What `Optimizer` does, with constants that it would not take."""

    def __init__(self, dimensions: dict, constants: Constants, seed: int, n_objectives: int = 1) -> None:
        self.strategy = Strategy(seed, constants=constants)
        self.history, self.fits = History(Space(dimensions), np.ones(n_objectives)), {}

    def ask(self, budget: Budget | None = None) -> bo.Trial:
        space, observations = self.history.space, self.history.observations()
        key, self.fits = self.strategy.suggest(Domain(space, None, self.history.seen), observations, self.fits, budget)
        self.history.put(trial := bo.Trial(len(observations.states), space.params_of(key)), key)
        return trial

    def tell(self, trial: bo.Trial, **outcome: Any) -> None:
        self.history.put(replace(trial, state="complete", **outcome), self.history.space.key_of(trial.params))


def by_trials(constants: Constants, task: Task, observe: searchers.Observe, seed: int) -> None:
    search = Search(task.space, constants, seed, max(len(task.reference), 1))
    for _ in range(task.budget // task.batch):
        for trial in [search.ask() for _ in range(task.batch)]:
            loss, constraints = observe(trial.params)
            search.tell(trial, value=loss, constraints=tuple(constraints))


def by_seconds(constants: Constants, space: dict, train: seconds.Train, total: float, seed: int) -> None:
    search, left = Search(space, constants, seed), total
    while True:
        loss, cost = train((trial := search.ask(Budget(total, left))).params)
        search.tell(trial, value=loss, cost=cost)
        left -= cost


def trials_run(suite: Suite, constants: Constants, task: str, seed: int) -> np.ndarray:
    return best_so_far(suite, task, searchers.run(partial(by_trials, constants), suite.task(task), seed)["losses"])


def seconds_run(constants: Constants, task: str, seed: int) -> np.ndarray:
    return np.array(seconds.replay(partial(by_seconds, constants), task, seed)["best"])


@dataclass(frozen=True)
class Experiment:
    name: str
    parts: dict[str, Removal]
    run: Callable[[Constants, str, int], np.ndarray]  # gives the best loss so far
    checkpoints: dict[str, int]  # places in that
    n_seeds: int

    def measure(self, task: str, seed: int, without: list[str], **_: str) -> Row:
        constants = Constants()
        for part in without:
            constants = self.parts[part](constants)
        return {"best": rounded(self.run(constants, task, seed)[list(self.checkpoints.values())])}

    def differences(self, task: str, least: float, floor: float) -> tuple[np.ndarray, np.ndarray]:
        """By seed: 1 for each part that the first twin lacks, else -1; the log of its regrets over the other's."""
        seeds = range(FIRST_SEED, FIRST_SEED + self.n_seeds)
        out = np.array([np.random.default_rng([seed, *task.encode()]).random(len(self.parts)) < 0.5 for seed in seeds])
        keys = [
            {"suite": self.name, "task": task, "seed": seed, "without": np.array(list(self.parts))[chosen].tolist()}
            for half in (out, ~out)
            for seed, chosen in zip(seeds, half, strict=True)
        ]
        rows = collect(raw_file("ablation", OURS), keys, self.measure)
        first, second = np.split(np.log(np.maximum([row["best"] for row in rows] - np.float64(least), 0) + floor), 2)
        return np.where(out, 1, -1), first - second

    def table(self, tasks: Iterable[Scale]) -> pd.DataFrame:
        """By least squares, so that a part with a large effect adds no noise to the others."""
        signs, gaps = map(np.concatenate, zip(*(self.differences(*task) for task in tasks), strict=True))
        effects, squares, *_ = np.linalg.lstsq(signs, 100 * gaps)
        errors = np.sqrt(np.outer(np.linalg.inv(signs.T @ signs).diagonal(), squares / np.subtract(*signs.shape)))
        cells = np.vectorize("{:+.0f} ({:.0f})".format)(effects, errors)
        return pd.DataFrame(cells, list(self.parts), list(self.checkpoints))


def on(suite: Suite, parts: dict[str, Removal], checkpoints: dict[str, int], n_seeds: int) -> pd.DataFrame:
    random = measured(suite)["random"]
    scales = [(task, optimum(suite, task), suite.floor * random[task][:, -1].mean()) for task in suite.makers]
    return Experiment(suite.name, parts, partial(trials_run, suite), checkpoints, n_seeds).table(scales)


def write(name: str, tables: list[pd.DataFrame]) -> None:
    write_table(FOLDER, name, pd.concat(tables, axis=1).fillna("").rename_axis("without"))


def ablation() -> None:
    tables = [
        on(BOOSTING, LEAN | {"widening": MODEL["widening"]}, {"boosters at 10": 9, "at 20": 19}, 30),
        on(MAIN, MODEL | LEAN | RIVALS, {"main at 20": 19, "at 60": 59}, 30),
        on(MANY, {part: MODEL[part] for part in OF_MANY}, {"many parameters": -1}, 40),
        on(STRESS, MODEL | RIVALS | NEIGHBOURHOOD, {"awkward": -1}, 12),
        on(SEVERAL, RIVALS | {"branches": BRANCHING["branches"]}, {"fronts": -1}, 8),
        on(BRANCHES, RIVALS | BRANCHING, {"branches": -1}, 16),
        on(LONG, NEIGHBOURHOOD | ELLIPSOID, {"long": -1}, 4),
    ]
    write("ablation", tables)
    recorded, live = seconds.regrets(seconds.runs("random")), measured(BOOSTING)["random"]
    networks = [(task, seconds.timed(task).task.optimum, FLOOR * recorded[task][:, -1].mean()) for task in recorded]
    boosters = [(task, optimum(BOOSTING, task), FLOOR * live[task][:, -1].mean()) for task in live]
    tables = [
        Experiment("seconds", COST, seconds_run, {f"{name} at 10": 9, f"{name} at 40": 39}, n_seeds).table(scales)
        for name, scales, n_seeds in (("networks", networks, 16), ("boosters", boosters, 24))
    ]
    write("cost ablation", tables)
