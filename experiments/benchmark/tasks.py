"""The benchmark's problems. All are minimized, and all come from PyPI packages."""

import math
import pickle
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib.resources import files
from typing import Any

import hpo_benchmarks
import ioh
import numpy as np
from sklearn.datasets import load_diabetes, load_digits
from sklearn.model_selection import KFold
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeRegressor

import bayesopt as bo

Params = dict[str, Any]


@dataclass(frozen=True)
class Task:
    space: dict[str, Any]
    loss: Callable[[Params], Any]  # a tuple where there are several objectives
    optimum: float | None = None  # None: the best that any run found stands in
    budget: int = 60
    batch: int = 1
    noise: float = 0.0  # the standard deviation that the searcher sees on top of the loss
    constraints: Callable[[Params], list[float]] | None = None
    reference: tuple[float, ...] = ()  # the worst values that count towards a hypervolume


@cache
def table(family: str, dataset: str) -> tuple[dict[str, Any], dict[str, dict[str, float]]]:
    """The space and the metrics of recorded training runs, averaged over their repetitions."""
    bench = getattr(hpo_benchmarks, family)
    space = {
        name: bo.Categorical(values) if bench.param_types[name] is str else bo.Integer(0, len(values) - 1)
        for name, values in bench.search_space.items()
    }
    # The package's own call draws one repetition at random, which would hide the optimum.
    rows = pickle.loads((files(hpo_benchmarks) / "datasets" / family.lower() / f"{dataset}.pkl").read_bytes())
    return space, {key: {name: _mean(runs) for name, runs in row.items()} for key, row in rows.items()}


def _mean(runs: float | list[float]) -> float:
    return sum(runs) / len(runs) if isinstance(runs, list) else runs


def look_up(family: str, dataset: str, params: Params) -> dict[str, float]:
    space, rows = table(family, dataset)
    positions = (d.choices.index(params[n]) if isinstance(d, bo.Categorical) else params[n] for n, d in space.items())
    return rows["".join(map(str, positions))]


def tabular(family: str, dataset: str) -> Task:
    space, rows = table(family, dataset)
    metric, sign = ("val_loss", 1) if family == "HPOLib" else ("val_acc", -1)
    return Task(
        space, lambda p: sign * look_up(family, dataset, p)[metric], min(sign * r[metric] for r in rows.values())
    )


def cube(size: int, loss: Callable[[np.ndarray], Any], optimum: float | None = None, **options: Any) -> Task:
    return Task({f"x{i}": bo.Real(0, 1) for i in range(size)}, lambda p: loss(vector(p)), optimum, **options)


def vector(params: Params) -> np.ndarray:
    return np.array([params[f"x{i}"] for i in range(len(params))])


def bbob(function: int, size: int) -> Task:
    problem = ioh.get_problem(function, instance=7, dimension=size)
    return cube(size, lambda x: problem(10 * x - 5), problem.optimum.y)


def among_idle(task: Task, size: int) -> Task:
    """With parameters that do nothing, up to so many in all."""
    idle = {f"idle{i}": bo.Real(0, 1) for i in range(size - len(task.space))}
    return replace(task, space=task.space | idle, loss=lambda p: task.loss({name: p[name] for name in task.space}))


def svm_digits() -> Task:
    x, y = load_digits(return_X_y=True)

    def loss(params: Params) -> float:
        return 1 - SVC(**params).fit(x[:200], y[:200]).score(x[1400:], y[1400:])

    space = {
        "kernel": bo.Categorical(["rbf", "poly", "sigmoid"]),
        "C": bo.Real(1e-3, 1e3, log=True),
        "gamma": bo.Real(1e-6, 1, log=True),
        "coef0": bo.Real(-2, 2),
    }
    return Task(space, loss)


def tree_diabetes() -> Task:
    x, y = load_diabetes(return_X_y=True)
    folds = list(KFold(3, shuffle=True, random_state=0).split(x))

    def loss(params: Params) -> float:
        tree = DecisionTreeRegressor(random_state=0, **params)
        return float(np.mean([np.mean((tree.fit(x[a], y[a]).predict(x[b]) - y[b]) ** 2) for a, b in folds]))

    space = {
        "max_depth": bo.Integer(1, 16),
        "min_samples_leaf": bo.Integer(1, 100, log=True),
        "max_features": bo.Integer(1, 10),
        "ccp_alpha": bo.Real(0.1, 1000, log=True),
        "splitter": bo.Categorical(["best", "random"]),
    }
    return Task(space, loss)


def hartmann6(x: np.ndarray) -> float:
    """Its minimum is -3.32237, and a wide basin far away ends at -3.2032."""
    a = [[10, 3, 17, 3.5, 1.7, 8], [0.05, 10, 17, 0.1, 8, 14], [3, 3.5, 1.7, 10, 17, 8], [17, 8, 0.05, 10, 0.1, 14]]
    p = [
        [0.1312, 0.1696, 0.5569, 0.0124, 0.8283, 0.5886],
        [0.2329, 0.4135, 0.8307, 0.3736, 0.1004, 0.9991],
        [0.2348, 0.1451, 0.3522, 0.2883, 0.3047, 0.6650],
        [0.4047, 0.8828, 0.8732, 0.5743, 0.1091, 0.0381],
    ]
    return -float(np.exp(-np.sum(a * (x - p) ** 2, axis=1)) @ [1, 1.2, 3, 3.2])


def three_of_forty(x: np.ndarray) -> float:
    a, b, c = x[7] - 0.2, x[19] - 0.85, x[33] - 0.35
    return 1 - math.exp(-4 * a**2 - 6 * (b + a) ** 2) + c**2 + 0.3 * math.sin(5 * c) ** 2


def bowl_at(*centre: float) -> Task:
    return cube(len(centre), lambda x: math.log1p(20 * np.sum((x - centre) ** 2 * np.linspace(0.3, 2, len(x)))), 0)


def decoy(x: np.ndarray) -> float:
    """A wide basin near the centre, and a deeper, narrower one away from it."""
    wide, deep = np.sum((x - [0.6, 0.55, 0.4, 0.6]) ** 2), np.sum((x - [0.15, 0.2, 0.85, 0.2]) ** 2)
    return -max(math.exp(-wide / 0.15), 1.5 * math.exp(-deep / 0.06))


HARTMANN = cube(6, hartmann6, -3.322368)
TUNED_ON = {"mlp/vehicle", "mlp/credit_g", "net/protein", "nas/cifar100"}
MAIN: dict[str, Callable[[], Task]] = {
    "mlp/vehicle": partial(tabular, "HPOBench", "vehicle"),
    "mlp/credit_g": partial(tabular, "HPOBench", "credit_g"),
    "mlp/phoneme": partial(tabular, "HPOBench", "phoneme"),
    "mlp/segment": partial(tabular, "HPOBench", "segment"),
    "net/protein": partial(tabular, "HPOLib", "protein_structure"),
    "net/slice": partial(tabular, "HPOLib", "slice_localization"),
    "nas/cifar100": partial(tabular, "NASBench201", "cifar100"),
    "nas/imagenet": partial(tabular, "NASBench201", "imagenet"),
    "bbob/rosenbrock-4": partial(bbob, 8, 4),
    "bbob/sharp-ridge-6": partial(bbob, 13, 6),
    "bbob/gallagher-3": partial(bbob, 21, 3),
    "sklearn/svm-digits": svm_digits,
    "sklearn/tree-diabetes": tree_diabetes,
}
MANY: dict[str, Callable[[], Task]] = {
    "mlp/vehicle among 30": lambda: among_idle(tabular("HPOBench", "vehicle"), 30),
    "net/protein among 40": lambda: among_idle(tabular("HPOLib", "protein_structure"), 40),
    "Gallagher among 60": lambda: among_idle(bbob(21, 3), 60),
    "Rosenbrock among 80": lambda: among_idle(bbob(8, 4), 80),
    "sharp ridge, 25": partial(bbob, 13, 25),
}
STRESS: dict[str, Callable[[], Task]] = {
    "noisy": lambda: replace(HARTMANN, noise=0.2, budget=100),
    "3 of 40 matter": lambda: cube(40, three_of_forty, 0),
    "near an edge": lambda: bowl_at(0.98, 0.4, 0.03, 0.6, 0.3, 0.7),
    "near a corner": lambda: bowl_at(0.97, 0.02, 0.04, 0.99, 0.95, 0.01),
    "batches of 4": lambda: replace(HARTMANN, batch=4, budget=64),
    "batches of 8": lambda: replace(HARTMANN, batch=8, budget=64),
    "200: Hartmann": lambda: replace(HARTMANN, budget=200),
    "200: decoy basin": lambda: cube(4, decoy, -1.5, budget=200),
    "200: Gallagher": lambda: replace(bbob(21, 4), budget=200),
    "200: mlp/segment": lambda: replace(tabular("HPOBench", "segment"), budget=200),
}
