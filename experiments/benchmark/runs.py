"""The raw runs of the benchmark. Ours and the peers' lie in separate files, so that ours can be made again alone."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from experiments.benchmark import regime_tasks, searchers, tasks, tradeoff_tasks
from experiments.benchmark.searchers import OURS, SEARCHERS, SLOW
from experiments.records import REPORTS, Row, collect

FOLDER = REPORTS / "benchmark"
FIRST_SEED = 1000  # the defaults were chosen on lower seeds
SLOW_SEEDS = 3
FLOOR = 0.02  # a task solved to this share of random search's regret counts as solved
NOT_RUN = {"DTLZ2, 4 objectives", "two branches: error, size"}  # by Optuna's GP: minutes a run, and a conditional space


def raw_file(suite: str, searcher: str) -> Path:
    return FOLDER / "raw" / ("ours" if searcher.startswith(OURS) else "peers") / f"{suite}.jsonl"


@dataclass(frozen=True, eq=False)
class Suite:
    name: str
    makers: dict[str, Callable[[], tasks.Task]]
    searchers: tuple[str, ...]
    n_seeds: int
    floor: float = FLOOR

    @cache  # noqa: B019 - the suites live as long as the process
    def task(self, name: str) -> tasks.Task:
        return self.makers[name]()

    @cache  # noqa: B019
    def losses(self, name: str) -> np.ndarray:
        """Of every searcher's runs; NaN where a trial was infeasible."""
        return np.array([row["losses"] for s in self.searchers for row in self.runs(s) if row["task"] == name], float)

    @cache  # noqa: B019
    def runs(self, searcher: str) -> list[Row]:
        seeds = range(FIRST_SEED, FIRST_SEED + (SLOW_SEEDS if searcher in SLOW else self.n_seeds))
        names = [name for name in self.makers if searcher not in SLOW or name not in NOT_RUN]
        keys = [{"searcher": searcher, "task": name, "seed": seed} for name in names for seed in seeds]
        return collect(raw_file(self.name, searcher), keys, self._measure)

    def _measure(self, searcher: str, task: str, seed: int) -> Row:
        return searchers.run(SEARCHERS[searcher], self.task(task), seed)


MAIN = Suite("main", tasks.MAIN, (OURS, "Optuna GP", "gp_minimize", "Optuna TPE", "random"), 20)
MANY = Suite("many", tasks.MANY, ("random",), 10)  # for the ablation alone
STRESS = Suite("stress", tasks.STRESS, (OURS, "Optuna TPE", "random"), 10)
SEVERAL = Suite("several", tradeoff_tasks.SEVERAL, (OURS, "Optuna GP", "Optuna TPE", "Optuna NSGA-II", "random"), 10)
CONSTRAINED = Suite("constrained", tradeoff_tasks.CONSTRAINED, (OURS, "Optuna GP", "Optuna TPE", "random"), 10)
BOOSTING = Suite("boosting", regime_tasks.BOOSTING, (OURS, "Optuna TPE", "random"), 20)
BRANCHES = Suite("branches", regime_tasks.BRANCHES, (OURS, "SMAC", "Optuna TPE", "random"), 12)
LONG = Suite("long", regime_tasks.LONG, (OURS, "lq-CMA-ES", "Optuna CMA-ES", "random"), 5, floor=1e-4)
