import json

import numpy as np
import pytest

import bayesopt as bo
from bayesopt.search.constants import SOURCE_SIZE, Constants
from bayesopt.search.domain import Domain
from bayesopt.search.observations import History
from bayesopt.search.prior import Prior, Pull
from bayesopt.search.source import summarize
from bayesopt.search.strategy import Strategy
from bayesopt.search.surrogate import Candidates
from bayesopt.search.transfer import Transfer
from bayesopt.space import Space

CUBE = {name: bo.Real(0, 1) for name in "wxyz"}
GRID = np.random.default_rng(1).random((200, 4))


def bowl(params, centre=0.8):
    return sum((params[name] - centre) ** 2 for name in "wxyz" if name in params)


def drawn(objective, dimensions=CUBE, n=50):
    space = Space(dimensions)
    settings = [space.params_of(space.key_at(point)) for point in np.random.default_rng(0).random((n, len(space)))]
    return [bo.Trial(number, params, "complete", objective(params)) for number, params in enumerate(settings)]


def summary(trials, dimensions=CUBE, direction="minimize"):
    return json.loads(json.dumps(summarize(trials, direction, Space(dimensions)), allow_nan=False))


def searched(dimensions, n, sources=(), seed=0):
    space, fits, settings = Space(dimensions), {}, []
    history, strategy = History(space, np.ones(1)), Strategy(seed, sources=sources)
    for number in range(n):
        key, fits = strategy.suggest(Domain(space, None, history.seen), history.observations(), fits)
        settings.append(space.params_of(key))
        history.put(bo.Trial(number, settings[-1], "complete", bowl(settings[-1])), key)
    return settings


def best(*arguments):
    return np.mean([min(map(bowl, searched(*arguments, seed=seed))) for seed in range(4)])


def guessed(value):
    return {name: bo.Real(0, 1, default=value) for name in CUBE}


def agreement(sources, dimensions=CUBE, objective=bowl):
    """The correlation between the objective and the prior mean, after ten trials."""
    space = Space(dimensions)
    points = space.snap(GRID[:, : len(space)])
    losses = np.array([objective(space.params_of(space.key_at(point))) for point in points])
    mean = Transfer(space, sources, Constants()).prior_mean(points[:10], losses[:10] / losses[:10].std())
    return np.corrcoef(mean(points), losses)[0, 1] if mean else 0.0


def test_the_defaults_that_apply_are_the_first_trial_to_the_last_digit():
    space = {
        "rate": bo.Real(1e-5, 1, log=True, default=3e-4),
        "pool": bo.Categorical(["max", None], default=None),
        "size": bo.Integer(2, 5, default=2, when={"pool": ["max"]}),
        "layers": bo.Integer(1, 9),
    }
    assert bo.Optimizer(space).ask().params == {"rate": 3e-4, "pool": None, "layers": 5}


def test_a_guess_is_tried_once_though_other_trials_came_first():
    optimizer = bo.Optimizer(CUBE | {"x": bo.Real(0, 1, default=0.123)}, random_state=0)
    for trial in drawn(bowl, n=8):
        optimizer.add(trial.params, trial.value)
    assert [optimizer.ask().params["x"] == 0.123 for _ in range(3)] == [True, False, False]


def test_a_guess_is_completed_as_where_allows_or_else_passed_over():
    space = CUBE | {"x": bo.Real(0, 1, default=0.9)}
    first = bo.Optimizer(space, where=lambda p: p["x"] + p["y"] < 1.1, random_state=0).ask().params
    assert (first["x"], first["y"] < 0.2) == (0.9, True)
    assert bo.Optimizer(space, where=lambda p: p["x"] < 0.1, random_state=0).ask().params["x"] < 0.1


def test_a_good_guess_speeds_the_search_and_a_bad_one_is_left_behind():
    assert best(guessed(0.7), 8) < best(CUBE, 8) / 2
    assert best(guessed(0.05), 30) < 0.01


def test_a_source_on_another_scale_speeds_the_search_and_a_misleading_one_is_left_behind():
    like = summary(drawn(lambda p: -50 - 100 * bowl(p, 0.75)), direction="maximize")
    assert best(CUBE, 7, [like]) < best(CUBE, 7) / 2
    assert best(CUBE, 30, [summary(drawn(lambda p: -bowl(p)))]) < 0.01


def test_the_centre_follows_a_sources_best_as_a_control():
    misleading = drawn(lambda p: -bowl(p))
    first, second, *rest = searched(CUBE, 10, [summary(misleading)])
    assert first == min(misleading, key=lambda trial: trial.value).params
    assert second == dict.fromkeys(CUBE, 0.5) and min(map(bowl, rest)) < bowl(second)


def test_the_new_trials_decide_which_source_is_trusted():
    right, wrong = summary(drawn(bowl)), summary(drawn(lambda p: -bowl(p)))
    assert agreement([wrong, right, wrong]) > 0.9
    assert agreement([wrong]) == 0


@pytest.mark.parametrize(
    "other",
    [
        CUBE | {"x": bo.Real(-0.5, 1.5)},
        CUBE | {"y": bo.Real(0.01, 1, log=True)},
        CUBE | {"x": bo.Ordinal([0, 0.3, 0.6, 1])},
        CUBE | {"more": bo.Categorical([len, None, "a"]), "deep": bo.Integer(1, 9, when={"more": ["a"]})},
        {name: CUBE[name] for name in "xyz"},
        CUBE | {"w": bo.Real(0.2, 0.2)},
    ],
)
def test_a_source_in_another_space_predicts_todays_losses(other):
    assert agreement([summary(drawn(bowl, other))]) > 0.7


def test_a_source_is_read_at_the_value_that_a_parameter_is_now_held_at():
    def valley(params):
        return (params["x"] - params["y"]) ** 2

    plane = {"x": bo.Real(0, 1), "y": bo.Real(0, 1)}
    for held in (0.1, 0.9):
        space = plane | {"x": bo.Real(held, held)}
        assert agreement([summary(drawn(valley, plane), space)], space, valley) > 0.8


def test_choices_are_matched_by_value_and_not_by_position():
    def loss(params):
        return ["a", max, None, "gone"].index(params["c"])

    trials = drawn(loss, {"c": bo.Categorical(["gone", "a", max, None])})
    space = {"c": bo.Categorical([None, max, "a"])}
    assert agreement([summary(trials, space)], space, loss) > 0.9


def test_a_summary_is_small_and_keeps_the_best_and_the_failures():
    trials = [t if t.params["x"] > 0.1 else bo.Trial(t.number, t.params, "failed") for t in drawn(bowl, n=500)]
    losses = summary(trials)["losses"]
    assert len(losses) <= SOURCE_SIZE
    assert [None] in losses
    assert [min(trial.value for trial in trials if trial.value)] in losses


def test_an_infeasible_trial_is_not_a_sources_best():
    trials = [bo.Trial(t.number, t.params, "complete", t.value, (t.params["x"] - 0.3,)) for t in drawn(bowl)]
    assert searched(CUBE, 1, [summary(trials)])[0]["x"] <= 0.3


def test_a_source_without_a_value_is_empty_and_one_without_a_shared_parameter_is_refused():
    assert summary([]) is summary([bo.Trial(0, {"x": 0.5}, "failed")]) is None
    with pytest.raises(ValueError, match=r"it has no parameter in common.*'other'"):
        summary(drawn(bowl, {"other": bo.Real(0, 1)}))


def test_the_pull_of_several_settings_lets_them_mix_and_keeps_what_they_agree_on():
    space = Space({name: bo.Real(0, 1) for name in "abcd"})
    pull = Pull(space, np.array([[0, 0, 1, np.nan], [1, 1, 1, np.nan]]), width=0.25, weight=1)
    points = np.array([[0, 1, 1, 0.3], [0, 0, 0.5, 0.3]])
    assert pull(Candidates(points, space.features(points))) == pytest.approx([0, -2])


@pytest.mark.parametrize(("others", "pulls"), [((2, 3, 4), 1), ((0, 3, 4), 1), ((0, 0.5, 4), 0), ((0,), 1)])
def test_a_guess_stops_pulling_once_most_other_trials_have_matched_it(others, pulls):
    space = Space(guessed(0.5))
    history = History(space, np.ones(1))
    for number, loss in enumerate((1, *others)):
        params = dict.fromkeys(CUBE, 0.5 + number / 10)
        history.put(bo.Trial(number, params, "complete", loss), space.key_of(params))
    assert len(Prior(space, [], Constants()).terms(history.observations())) == pulls
