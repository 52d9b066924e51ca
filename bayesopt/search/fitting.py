"""The GPs of one suggestion: which trials they see, and when their hyperparameters are fitted again."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesopt.gp import Kernel, Posterior, fit
from bayesopt.gp.kernels import squared_distances
from bayesopt.gp.likelihood import Hyperprior, hyperparameters
from bayesopt.search.constants import Constants

Fits = dict[str, Any]  # JSON, stored with each trial: the last fit of each GP, and what the regions remember


@dataclass(frozen=True)
class Fitter:
    kernel: Kernel
    constants: Constants
    fits: Fits  # at first those of the suggestion before, and in the end those for the next
    n_finished: int  # the clock by which a fit grows old

    def posterior(
        self, name: str, x: np.ndarray, y: np.ndarray, groups: np.ndarray, hyperprior: Hyperprior
    ) -> Posterior:
        constants, n_groups, last = self.constants, groups.max() + 1, self.fits.get(name)
        if last and len(last["theta"]) != n_groups + 3:
            last = None  # from another space
        interval = len(y) ** 2 / (constants.refit_rate * max(n_groups, 8))  # a fit takes time as n ** 2 or more
        if last is None or abs(self.n_finished - last["finished"]) >= interval:
            start, iterations = (
                (np.array(last["theta"]), constants.warm_iterations) if last else (None, constants.cold_iterations)
            )
            theta = fit(x, y, groups, self.kernel, start, iterations, hyperprior)
            self.fits[name] = {"finished": self.n_finished, "theta": theta.round(4).tolist()}
        theta = np.array(self.fits[name]["theta"])
        return Posterior.given(x, y, self.kernel, hyperparameters(theta, groups, hyperprior.slope))


def subset(points: np.ndarray, ranking: np.ndarray, rng: np.random.Generator, size: int) -> np.ndarray:
    """At most `size` of the rows in `ranking`, which is best first, in the same order.

    The best and their neighbours shape the optimum, the latest keep the search from trying the same thing twice, and
    random ones stand for the rest of the space.
    """
    if len(ranking) <= size:
        return ranking
    share = size // 5
    distances = squared_distances(points[ranking], points[ranking[:1]])[:, 0]
    priority = rng.random(len(ranking))
    for order in (np.arange(len(ranking)), distances, -ranking):
        priority[np.argpartition(order, share)[:share]] = -1
    return ranking[np.sort(np.argpartition(priority, size)[:size])]
