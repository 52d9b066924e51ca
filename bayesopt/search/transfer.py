"""Earlier studies as the surrogate's prior mean.

Each source gets a GP of its own, once. The prior mean is a weighted sum of their predictions, and the weights are
fitted to the new trials at every suggestion, so a source that misleads loses its say.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import nnls

from bayesopt.gp.kernels import basis, layout
from bayesopt.search.constants import Constants
from bayesopt.search.source import Setting, Summary, sources_of
from bayesopt.search.surrogate import Mean
from bayesopt.space import Space


class Transfer:
    def __init__(self, space: Space, summaries: Sequence[Summary], constants: Constants) -> None:
        self._space, self._constants = space, constants
        self._sources = [source for summary in summaries for source in sources_of(summary, space)]
        self.bests = [source.best for source in self._sources]
        self._numeric = layout(space.feature_groups)[0]
        self._predict = self._combined(np.eye(len(self._sources)))

    def portfolio(self, count: int) -> list[Setting]:
        """Some of the sources' best settings. Each is the one that adds most, over all sources, to those before it."""
        predictions = self._predict(np.array([source.point for source in self._sources]))
        left, reached = list(range(len(predictions))), np.inf
        chosen: list[Setting] = []
        while left and len(chosen) < count:
            row = left.pop(np.minimum(predictions[left], reached).sum(axis=1).argmin())
            chosen.append(self._sources[row].best)
            reached = np.minimum(predictions[row], reached)
        return chosen

    def prior_mean(self, points: np.ndarray, targets: np.ndarray) -> Mean | None:
        """By ridge regression towards equal weights. None is negative: the opposite of a wrong source is no guide."""
        predictions, n = self._predict(points), len(self._sources)
        centre, root = predictions.mean(axis=0), self._constants.trust_ridge**0.5
        expected = np.full(n, self._constants.trust / n)
        matrix = np.vstack([predictions - centre, root * np.eye(n)])
        weights = nnls(matrix, np.append(targets - targets.mean(), root * expected))[0]
        if not weights.any():
            return None
        total, shift = self._combined(weights[:, None]), centre @ weights
        return lambda points: total(points)[:, 0] - shift

    def _combined(self, weights: np.ndarray) -> Mean:
        """A function of unit points, with one weighted sum of the sources for each column of weights."""
        used = [(source, row) for source, row in zip(self._sources, weights, strict=True) if row.any()]
        exponents = np.hstack([source.exponents for source, _ in used])
        heights = np.vstack([np.outer(source.heights, row) for source, row in used]).astype(np.float32)
        trend = sum(np.outer(source.trend, row) for source, row in used)

        def predict(points: np.ndarray) -> np.ndarray:
            x = self._space.features(points)
            kernel = np.hstack([x, x * x, np.ones((len(x), 1))], dtype=np.float32) @ exponents
            return np.exp(kernel, out=kernel) @ heights + basis(x, self._numeric) @ trend

        return predict
