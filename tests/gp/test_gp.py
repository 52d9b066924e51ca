import numpy as np
import pytest
from numpy.polynomial.legendre import legvander
from scipy import optimize, stats
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

from bayesopt.gp import KERNELS, Hyperparameters, Posterior, fit
from bayesopt.gp.likelihood import Likelihood, hyperparameters
from bayesopt.gp.warps import capped, sharpened, softened, standardize

rng = np.random.default_rng(0)
X, QUERIES = rng.random((25, 3)), rng.random((40, 3))
Y = np.sin(5 * X[:, 0]) + X[:, 1]
SMOOTHNESS = {"rbf": np.inf, "matern32": 1.5, "matern52": 2.5}
each_kernel = pytest.mark.parametrize("name", KERNELS)


@each_kernel
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-6, 1), (1e6, -1e9)])
def test_the_posterior_is_scikit_learns_at_any_scale_of_the_inputs(name, scale, offset):
    lengths = np.array([0.3, 0.9, 2.0])
    reference = GaussianProcessRegressor(1.7 * kernels.Matern(lengths, nu=SMOOTHNESS[name]), alpha=0.01, optimizer=None)
    ours = Posterior.given(scale * X + offset, Y, KERNELS[name], Hyperparameters(scale * lengths, 1.7, 0.01))
    expected = reference.fit(X, Y).predict(QUERIES, return_std=True)
    np.testing.assert_allclose(ours.predict(scale * QUERIES + offset), expected, atol=1e-7)
    np.testing.assert_allclose(ours.at_inputs(), reference.predict(X), atol=1e-7)


@each_kernel
def test_with_the_trend_the_posterior_and_the_likelihood_are_scikit_learns(name):
    lengths, groups = np.array([0.3, 0.9, 2.0]), np.arange(3)
    theta = np.log([*lengths, 1.7, 0.01, 0.4])

    def lifted(x):
        polynomials = legvander(2 * x - 1, 3)[:, :, 1:] * [1, 0.8, 0.4] * np.sqrt(0.4 / lengths)[:, None]
        return np.hstack([x, polynomials.reshape(len(x), -1)])

    stationary = 1.7 * kernels.Matern([*lengths, *[1e12] * 9], nu=SMOOTHNESS[name])
    linear = kernels.PairwiseKernel(metric=lambda a, b, gamma: a[3:] @ b[3:])
    reference = GaussianProcessRegressor(stationary + linear, alpha=0.01, optimizer=None).fit(lifted(X), Y)
    ours = Posterior.given(X, Y, KERNELS[name], hyperparameters(theta, groups))
    np.testing.assert_allclose(ours.predict(QUERIES), reference.predict(lifted(QUERIES), return_std=True), atol=1e-7)
    value, _ = Likelihood(X, Y, groups, KERNELS[name]).negative_log(theta)
    assert -value - len(Y) / 2 * np.log(2 * np.pi) == pytest.approx(reference.log_marginal_likelihood_value_)


@each_kernel
@pytest.mark.parametrize("groups", [[0, 1, 2], [0, 1, 1]], ids=["numeric", "categorical"])
@pytest.mark.parametrize("seed", range(3))
def test_the_gradient_is_that_of_finite_differences(name, groups, seed):
    likelihood = Likelihood(X, Y, np.array(groups), KERNELS[name])
    theta = np.random.default_rng(seed).normal(-1, 1, max(groups) + 4)
    expected = optimize.approx_fprime(theta, lambda t: likelihood.negative_log(t)[0], 1e-6)
    np.testing.assert_allclose(likelihood.negative_log(theta)[1], expected, rtol=1e-3, atol=1e-4)


@each_kernel
def test_conditioning_equals_starting_with_all_the_points(name):
    h = hyperparameters(np.log([0.3, 0.9, 2.0, 1.7, 0.01, 0.4]), np.arange(3))
    grown = Posterior.given(X[:15], Y[:15], KERNELS[name], h).condition(X[15:], Y[15:], h.noise)
    np.testing.assert_allclose(
        grown.predict(QUERIES), Posterior.given(X, Y, KERNELS[name], h).predict(QUERIES), atol=1e-8
    )


@each_kernel
def test_the_fit_finds_the_noise_and_the_parameter_that_matters(name):
    rng = np.random.default_rng(1)
    x = rng.random((120, 3))
    h = hyperparameters(
        fit(x, np.sin(12 * x[:, 1]) + rng.normal(0, 0.2, 120), np.arange(3), KERNELS[name]), np.arange(3)
    )
    assert h.noise**0.5 == pytest.approx(0.2, rel=0.25)
    assert 5 * h.length_scales[1] < h.length_scales[[0, 2]].min()


def test_a_warm_fit_climbs_out_of_zero_noise():
    rng = np.random.default_rng(2)
    x, groups = rng.random((25, 3)), np.arange(3)
    y = np.sin(4 * x[:, 1])
    exact = fit(x, y, groups, KERNELS["matern52"])
    exact[-2] = -14
    noisy = fit(x, y + rng.normal(0, 0.3, 25), groups, KERNELS["matern52"], start=exact)
    assert hyperparameters(noisy, groups).noise ** 0.5 == pytest.approx(0.3, rel=0.4)


@each_kernel
def test_equal_points_without_noise_do_not_break_the_factor(name):
    x, y = np.vstack([X, X, X + 1e-13]), np.tile(Y, 3)
    mean, std = Posterior.given(x, y, KERNELS[name], Hyperparameters(np.ones(3), 1.0, 0.0)).predict(X)
    np.testing.assert_allclose(mean, Y, atol=1e-2)
    assert (std > 0).all()


@pytest.mark.parametrize("warp", [standardize, capped, softened, sharpened])
@pytest.mark.parametrize(
    "y", [Y, 1e-300 * Y, 5e307 * Y, np.exp(12 * Y), np.where(Y > 1, 1e9 + Y, Y), np.full(7, 0.1), Y[:1]]
)
def test_a_warp_keeps_the_order(warp, y):
    assert np.isfinite(warp(y)).all()
    assert (stats.rankdata(warp(y)) == stats.rankdata(y)).all()


def test_the_fence_moves_only_a_penalty():
    assert capped(np.array([1, 3, 1e9, 2, 1e9, 1e9])).tolist() == [1, 3, 4, 2, 4, 4]
    assert (capped(Y) == Y).all()


def test_the_first_values_of_a_study_that_has_found_its_optimum_are_no_penalty():
    y = np.array([0, 3e-5, 4e-5, 1.4e-4, 2e-4, 6e-4, 0.0017, 0.22, 0.42, 0.5, 0.72, 0.91])
    assert capped(y).tolist() == y.tolist()
