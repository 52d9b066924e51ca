import numpy as np
import pytest
from scipy import stats

import bayesopt as bo
from bayesopt.analysis.surface import Surface
from bayesopt.gp import KERNELS
from bayesopt.gp.warps import Warping, standardize
from bayesopt.search.acquisition import log_acquisition
from bayesopt.search.constants import Constants
from bayesopt.search.domain import Domain
from bayesopt.search.fitting import Fitter
from bayesopt.search.regions import Region
from bayesopt.search.score import Score, improvement
from bayesopt.search.surrogate import Candidates, Surrogate

LINE = {"x": bo.Real(0, 1)}
BETWEEN = np.array([[0.1], [0.35], [0.6], [0.9]])


def wave(xs):
    return [({"x": x}, {"value": 500 + 20 * np.sin(5 * x)}) for x in xs]


def modelled(space, observations):
    fitter = Fitter(KERNELS["matern52"], Constants(), {}, 0)
    warping = Warping("linear", standardize, widened_until=40)
    return Surrogate(Region(Domain(space), observations.only(observations.scored)), fitter, warping, None)


def test_predictions_are_in_the_units_of_the_loss(observed):
    surface = Surface(*observed(LINE, [*wave(np.linspace(0, 1, 12)), ({"x": 0.5}, {"state": "pending"})]), 0, 1)
    mean, std = surface.predict(BETWEEN)
    assert mean == pytest.approx(500 + 20 * np.sin(5 * BETWEEN[:, 0]), abs=0.1) and (std < 0.2).all()


def test_the_score_is_the_expected_improvement_under_the_widened_posterior(observed):
    surrogate = modelled(*observed(LINE, wave([0, 0.25, 0.5, 0.75, 1])))
    mean, std = surrogate.objectives[0].predict(Candidates.at(surrogate.region, BETWEEN))
    gain, std = surrogate.means.min() - mean, 8**0.3 * std
    score = Score(
        surrogate.region, improvement(surrogate, surrogate.incumbents(), bo.EI(), Constants(noise_discount=0))
    )
    assert np.exp(score(BETWEEN)) == pytest.approx(gain * stats.norm.cdf(gain / std) + std * stats.norm.pdf(gain / std))


@pytest.mark.parametrize("acquisition", [bo.PI(), bo.UCB(kappa=2)], ids=repr)
def test_pi_and_ucb_see_the_posterior_as_it_is(observed, acquisition):
    surrogate = modelled(*observed(LINE, wave([0, 0.25, 0.5, 0.75, 1])))
    mean, std = surrogate.objectives[0].predict(Candidates.at(surrogate.region, BETWEEN))
    score = Score(surrogate.region, improvement(surrogate, surrogate.incumbents(), acquisition, Constants()))
    assert score(BETWEEN) == pytest.approx(log_acquisition(acquisition, mean, std, surrogate.means.min()))


def test_a_pruned_trial_may_lack_its_constraints_or_its_value(observed):
    trials = [({"x": 0.1}, {"state": "pruned", "value": 3.0}), ({"x": 0.2}, {"state": "pruned"})]
    trials += [({"x": x}, {"value": x, "constraints": (0.6 - x,)}) for x in (0.4, 0.7, 0.9)]
    surrogate = modelled(*observed(LINE, trials))
    assert surrogate.rows.tolist() == [3, 4, 2, 0] and surrogate.feasible.tolist() == [True, True, False, False]
    [(model, level)] = surrogate.constraints
    assert (model.means <= level).tolist() == [True, True, False]
