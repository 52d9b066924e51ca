"""The posterior of a zero-mean GP, through the Cholesky factor L of K + noise I."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import LinAlgError, blas, lapack

from bayesopt.gp.kernels import Kernel, Trend, squared_distances


@dataclass(frozen=True)
class Hyperparameters:
    length_scales: np.ndarray  # one for each column of the inputs
    signal: float  # the prior variance of the stationary part
    noise: float  # the variance of an observation about the function
    trend: Trend | None = None


def cholesky(matrix: np.ndarray) -> np.ndarray:
    """The lower factor. Near-equal points can make the matrix singular in floating point; jitter mends that."""
    factor, failed = lapack.dpotrf(matrix, lower=True)
    jitter = 1e-10
    while failed:
        if jitter > 1:
            raise LinAlgError("the covariance matrix is not positive definite")
        factor, failed = lapack.dpotrf(matrix + jitter * max(matrix.max(), 1) * np.eye(len(matrix)), lower=True)
        jitter *= 100
    return factor


@dataclass(frozen=True)
class Inputs:
    """Points in the two forms that the covariance needs."""

    scaled: np.ndarray  # centred, and in units of the length scales
    trend: np.ndarray

    @classmethod
    def of(cls, x: np.ndarray, centre: np.ndarray, h: Hyperparameters) -> "Inputs":
        return cls((x - centre) / h.length_scales, h.trend(x) if h.trend else x[:, :0])

    def covariance(self, other: "Inputs", kernel: Kernel, signal: float) -> np.ndarray:
        covariance = kernel(squared_distances(self.scaled, other.scaled))
        covariance *= signal
        covariance += self.trend @ other.trend.T
        return covariance


@dataclass(frozen=True)
class Posterior:
    kernel: Kernel
    hyperparameters: Hyperparameters
    centre: np.ndarray
    inputs: Inputs
    factor: np.ndarray  # L
    whitened: np.ndarray  # L^-1 y

    @classmethod
    def given(cls, x: np.ndarray, y: np.ndarray, kernel: Kernel, hyperparameters: Hyperparameters) -> "Posterior":
        centre = x.mean(axis=0)
        inputs = Inputs.of(x, centre, hyperparameters)
        covariance = inputs.covariance(inputs, kernel, hyperparameters.signal)
        covariance.flat[:: len(x) + 1] += hyperparameters.noise
        factor = cholesky(covariance)
        return cls(kernel, hyperparameters, centre, inputs, factor, blas.dtrsv(factor, y, lower=True))

    def _projected(self, inputs: Inputs) -> np.ndarray:
        """L^-1 k(X, x), a column for each input."""
        covariance = inputs.covariance(self.inputs, self.kernel, self.hyperparameters.signal)
        return blas.dtrsm(1.0, self.factor, covariance.T, lower=True, overwrite_b=True)

    def predict(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the standard deviation of the function, without the noise."""
        inputs = Inputs.of(x, self.centre, self.hyperparameters)
        projected = self._projected(inputs)
        prior = self.hyperparameters.signal + np.einsum("ij,ij->i", inputs.trend, inputs.trend)
        variance = prior - np.einsum("ij,ij->j", projected, projected)
        return self.whitened @ projected, np.sqrt(np.maximum(variance, 1e-14 * prior))

    @property
    def weights(self) -> np.ndarray:
        """(K + noise I)^-1 y"""
        return blas.dtrsv(self.factor, self.whitened, lower=True, trans=True)

    def at_inputs(self) -> np.ndarray:
        """The mean at the observed points, without a new kernel matrix."""
        return self.factor @ self.whitened - self.hyperparameters.noise * self.weights

    def log_likelihood(self) -> float:
        """Of the observations, less a constant."""
        return -0.5 * self.whitened @ self.whitened - np.log(self.factor.diagonal()).sum()

    def condition(self, x: np.ndarray, y: np.ndarray, noise: float) -> "Posterior":
        """The posterior after further observations. The factor grows by a block, and is not computed again."""
        new = Inputs.of(x, self.centre, self.hyperparameters)
        projected = self._projected(new)
        prior = new.covariance(new, self.kernel, self.hyperparameters.signal)
        corner = cholesky(prior - projected.T @ projected + noise * np.eye(len(x)))
        return replace(
            self,
            inputs=Inputs(np.vstack([self.inputs.scaled, new.scaled]), np.vstack([self.inputs.trend, new.trend])),
            factor=np.asfortranarray(np.block([[self.factor, np.zeros(projected.shape)], [projected.T, corner]])),
            whitened=np.append(self.whitened, blas.dtrsv(corner, y - self.whitened @ projected, lower=True)),
        )
