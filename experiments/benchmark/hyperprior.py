"""Learns `LEARNED` of bayesopt/search/constants.py: `python -m experiments.benchmark.hyperprior` prints it.

It is the hyperprior under which a GP of a few trials best predicts further ones, on recorded networks and live boosters
that are not in the main suite. The search keeps `growth`, `spread` and `category`. The four scales are fitted only so
that they do not distort those: each warping sets its own, to be bolder or closer than the best predictor.
"""

from collections.abc import Iterator

import numpy as np
from scipy.optimize import minimize
from scipy.stats import norm

from bayesopt.gp import Hyperprior, Posterior, fit
from bayesopt.gp.likelihood import hyperparameters
from bayesopt.search.constants import WIDE, Constants
from bayesopt.search.strategy import Strategy
from bayesopt.space import Space
from experiments.benchmark.regime_tasks import boosting, friedman
from experiments.benchmark.tasks import tabular

FIELDS = "length_scale", "growth", "spread", "category", "signal", "trend", "slope"
TABLES = {
    "HPOBench": ("car", "kc1", "australian", "blood_transfusion"),
    "HPOLib": ("naval_propulsion", "parkinsons_telemonitoring"),
    "NASBench201": ("cifar10",),
}
N_KNOWN, N_PREDICTED, REPEATS = (8, 16, 32), 40, 3
Sample = tuple[np.ndarray, np.ndarray, np.ndarray, int]  # features, targets, the features' groups, how many are known


def samples() -> Iterator[Sample]:
    rng = np.random.default_rng(0)
    tasks = [tabular(family, name) for family, names in TABLES.items() for name in names]
    for task in [*tasks, boosting(friedman(300)), boosting(friedman(3000))]:
        space = Space(task.space)
        for n_known in N_KNOWN * REPEATS:
            points = space.snap(rng.random((n_known + N_PREDICTED, len(space))))
            y = WIDE.targets(np.array([task.loss(space.params_of(space.key_at(point))) for point in points]))
            yield space.features(points), (y - y[:n_known].mean()) / y[:n_known].std(), space.feature_groups, n_known


def surprise(hyperprior: Hyperprior, x: np.ndarray, y: np.ndarray, groups: np.ndarray, n: int) -> float:
    kernel = Strategy.kernel
    theta = fit(x[:n], y[:n], groups, kernel, None, Constants().cold_iterations, hyperprior)
    fitted = hyperparameters(theta, groups, hyperprior.slope)
    mean, std = Posterior.given(x[:n], y[:n], kernel, fitted).predict(x[n:])
    return -norm.logpdf(y[n:], mean, np.sqrt(std**2 + fitted.noise)).mean()


def learn() -> dict[str, float]:
    """From the generic one, with a small price on the distance from it."""
    found, generic = list(samples()), np.array([getattr(Hyperprior(), field) for field in FIELDS])

    def at(logs: np.ndarray) -> dict[str, float]:
        return dict(zip(FIELDS, (generic * np.exp(logs)).round(2).tolist(), strict=True))

    def loss(logs: np.ndarray) -> float:
        hyperprior = Hyperprior(**at(logs))
        return np.mean([surprise(hyperprior, *sample) for sample in found]) + 0.01 * logs @ logs

    options = {"maxfev": 70, "initial_tr_radius": 0.5}
    return at(minimize(loss, np.zeros(len(FIELDS)), method="COBYQA", options=options).x)


if __name__ == "__main__":
    print(learn())
