from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import stats

import bayesopt as bo
from bayesopt.plots import importance, partial_dependence, surrogate
from bayesopt.space import Distribution, Space
from bayesopt.study.result import surface_of

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning", "ignore::DeprecationWarning")


def sampled(objective, space, n=40, direction="minimize"):
    """Random trials, so that no test here depends on the search. None fails a trial."""
    inner, trials = Space(space), []
    for number, point in enumerate(np.random.default_rng(0).random((n, len(space)))):
        value = objective(params := inner.params_of(inner.key_at(point)))
        trials.append(bo.Trial(number, params, "failed" if value is None else "complete", value))
    return bo.Result(tuple(trials), space, direction)


def bars(result, **options):
    ax = importance(result, **options)
    return {label.get_text(): bar.get_width() for label, bar in zip(ax.get_yticklabels(), ax.patches, strict=True)}


CUBE = {name: bo.Real(0, 1) for name in "abc"}
FAMILIES = {
    "model": bo.Categorical(["tree", "svm", "other"]),
    "kernel": bo.Categorical(["linear", "poly"], when={"model": ["svm"]}),
    "degree": bo.Integer(1, 5, when={"kernel": ["poly"]}),
    "depth": bo.Integer(1, 64, log=True, when={"model": ["tree"]}),
}


def test_importance_matches_the_known_indices_of_the_ishigami_function():
    def ishigami(p):
        return np.sin(p["a"]) * (1 + 0.1 * p["c"] ** 4) + 7 * np.sin(p["b"]) ** 2

    # The variances that a and b explain alone, and a and c together, integrated by hand.
    a, b, ac = (1 + 0.1 * np.pi**4 / 5) ** 2 / 2, 49 / 8, 0.01 * np.pi**8 * (1 / 18 - 1 / 50)
    found = bars(sampled(ishigami, {name: bo.Real(-np.pi, np.pi) for name in "abcd"}, 250))
    assert_allclose([found[name] for name in "abcd"], np.array([a + ac, b, ac, 0]) / (a + b + 2 * ac), atol=0.04)


@pytest.mark.parametrize("scale", [1e-200, -1, 1e200])
def test_importance_of_a_sum_is_the_share_of_each_squared_slope(scale):
    found = bars(sampled(lambda p: scale * (p["a"] + 3 * p["b"]), CUBE))
    assert found == pytest.approx({"b": 0.9, "a": 0.1, "c": 0}, abs=0.02)


def test_the_bars_are_the_importances_of_the_result():
    result = sampled(lambda p: p["b"] * p["c"] + p["c"], CUBE)
    assert list(bars(result).items()) == list(result.importances().items())
    assert list(result.importances()) == ["c", "b", "a"]
    assert sum(result.importances().values()) == pytest.approx(1)


def test_one_huge_penalty_does_not_hide_what_matters():
    result = sampled(lambda p: p["b"], CUBE, 60)
    assert bars(replace(result, trials=(replace(result.trials[0], value=1e9), *result.trials[1:])))["b"] > 0.9


def test_each_of_several_objectives_has_its_own_importance():
    result = sampled(lambda p: (p["a"], p["c"]), CUBE, direction=["minimize", "maximize"])
    assert bars(result)["a"] > 0.95
    assert bars(result, objective=1)["c"] > 0.95


def test_a_flat_objective_gives_every_parameter_the_same_share():
    assert set(bars(sampled(lambda p: 0.1, CUBE)).values()) == {1 / 3}


@pytest.mark.parametrize("direction", ["minimize", "maximize"])
def test_partial_dependence_is_the_average_over_the_other_parameters(direction):
    result = sampled(lambda p: 100 + p["a"] ** 2 + 2 * p["b"], CUBE, direction=direction)
    x, y = partial_dependence(result, "a").axes[0].lines[0].get_data()
    assert_allclose(y, 101 + x**2, atol=0.05)


def test_a_conditional_parameter_is_averaged_only_where_it_applies():
    result = sampled(lambda p: p.get("degree", 10), FAMILIES, 120)
    degree, kernel = (ax.lines[0].get_ydata() for ax in partial_dependence(result, ["degree", "kernel"]).axes)
    assert_allclose(degree, [1, 2, 3, 4, 5], atol=0.2)
    assert_allclose(kernel, [10, 3], atol=0.2)


def test_a_parameter_that_no_trial_has_says_so():
    result = sampled(lambda p: p.get("depth"), FAMILIES)
    assert partial_dependence(result, "degree").axes[0].texts[0].get_text() == "no trial has it"
    with pytest.raises(ValueError, match="no complete trial has 'degree'"):
        surrogate(result, "degree")


@pytest.mark.parametrize(("direction", "sign"), [("minimize", 1), ("maximize", -1)])
def test_the_surrogate_follows_the_objective_and_its_acquisition_peaks_at_the_optimum(direction, sign):
    result = sampled(lambda p: sign * (p["x"] - 0.4) ** 2, {"x": bo.Real(0, 1)}, 14, direction)
    top, foot = surrogate(result).axes
    x, mean = top.lines[0].get_data()
    assert_allclose(mean, sign * (x - 0.4) ** 2, atol=0.02)
    assert x[foot.lines[0].get_ydata().argmax()] == pytest.approx(0.4, abs=0.05)


def test_the_maps_show_the_two_parameters_that_matter_the_right_way_round():
    figure = Figure()
    assert surrogate(sampled(lambda p: p["a"] + 3 * p["c"], CUBE), figure=figure) is figure
    ax = figure.axes[0]
    assert (ax.get_title(), ax.get_xlabel(), ax.get_ylabel()) == ("mean", "a", "c")
    assert_allclose(ax.collections[0].get_array()[[0, -1], [-1, 0]], [1, 3], atol=0.1)


SPACES = {
    "conditional": FAMILIES,
    "constant": {"n": bo.Integer(3, 3)},
    "one category": {r"$\bad{$": bo.Categorical([None, r"$\worse{$", (1, 2), len]), "fixed": bo.Real(1, 1)},
    "log": {"rate": bo.Real(1e-9, 1e3, log=True), "size": bo.Ordinal([16, 32])},
    "distribution": {"d": Distribution(stats.loguniform(1e-3, 1), discrete=False, name="loguniform")},
}


@pytest.mark.parametrize("name", SPACES)
def test_every_kind_of_space_is_drawn_despite_failed_trials(name):
    values = iter([1, None, 3, 2, None, 5, 4, 0])
    result = sampled(lambda p: next(values), SPACES[name], 8)
    assert len(bars(result)) == len(SPACES[name])
    for figure in partial_dependence(result), surrogate(result):
        figure.draw_without_rendering()
        assert figure.axes[0].has_data() or name == "constant"
        assert (figure.axes[0].get_xscale() == "log") == (name in ("log", "distribution"))


@pytest.mark.parametrize("direction", ["minimize", "maximize"])
def test_the_largest_values_and_ranges_are_drawn_in_a_larger_unit(direction):
    result = sampled(lambda p: 1.7 * p["x"], {"x": bo.Real(-1e308, 1e308), "y": bo.Real(0, 1)}, 12, direction)
    figures = partial_dependence(result), surrogate(result, "x"), surrogate(result)
    for figure in figures:
        figure.draw_without_rendering()
    ax = figures[0].axes[0]
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("x / 1e+308", "value / 1e+308")
    assert_allclose(ax.lines[0].get_ydata(), 1.7 * ax.lines[0].get_xdata(), atol=0.1)


def test_trials_outside_a_narrowed_space_are_drawn_and_the_best_keeps_its_star():
    old = {"a": bo.Real(0, 1), "kind": bo.Categorical(["p", "q"]), "gone": bo.Real(0, 1)}
    result = sampled(lambda p: p["a"] + (p["kind"] == "p"), old, 20)
    result = replace(result, space={"a": bo.Real(0.9, 0.9), "kind": bo.Categorical(["p"])})
    a, kind = partial_dependence(result).axes
    assert len(a.collections[0].get_offsets()) == 20
    assert_allclose(a.collections[1].get_offsets()[0], [result.best_params["a"], result.best_value])
    assert [label.get_text() for label in kind.get_xticklabels()] == ["p", "q"]
    assert surrogate(result).axes[0].has_data()


def test_a_long_study_is_thinned_and_keeps_its_best_trial():
    result = sampled(lambda p: p["a"], {"a": bo.Real(0, 1)}, 3000)
    model = surface_of(result, 0)
    assert len(model.values) <= 400
    assert model.values[0] == result.best_value


def test_mistakes_are_named():
    result = sampled(lambda p: p["a"], CUBE, 5)
    with pytest.raises(ValueError, match=r"among \['a', 'b', 'c'\], got 'z'"):
        partial_dependence(result, "z")
    with pytest.raises(ValueError, match="one or two names"):
        surrogate(result, ["a", "b", "c"])
    with pytest.raises(ValueError, match="objective must be below 1"):
        importance(result, objective=1)
    with pytest.raises(ValueError, match="5 failed"):
        importance(sampled(lambda p: None, CUBE, 5))
