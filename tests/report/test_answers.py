import tomllib
from dataclasses import replace

import numpy as np
import pytest

import bayesopt as bo
from bayesopt.analysis.bounds import bounds_reached
from bayesopt.report.answers import helped, more_trials, what_matters
from bayesopt.report.bounds import on_bounds
from bayesopt.report.holdout import Holdout, misses
from bayesopt.study.result import findings_of


def study(xs, objective, dimension=None, name="x", direction="minimize"):
    trials = tuple(bo.Trial(number, {name: x}, "complete", objective(x)) for number, x in enumerate(xs))
    return bo.Result(trials, {name: dimension or bo.Real(0, 1)}, direction)


def outlook(result):
    return more_trials(result).headline


def advice(result):
    return on_bounds(result)


def test_more_trials_are_likely_to_help_while_the_best_value_improves():
    assert outlook(study(np.linspace(1, 0.3, 21), lambda x: x)) == "Likely"
    assert outlook(study(np.linspace(0, 0.7, 21), lambda x: x, direction="maximize")) == "Likely"
    assert outlook(study([0.5, 0.6], lambda x: x)) == "Likely: it is early"


def test_more_trials_are_unlikely_to_help_once_the_optimum_is_found():
    result = study([0.5, *np.linspace(0, 1, 20)], lambda x: (x - 0.5) ** 2)
    assert outlook(result) == "Unlikely"
    assert outlook(replace(result, stop_reason="exhausted")) == "No"


def test_a_stalled_search_with_a_slope_left_to_follow_may_still_gain():
    assert outlook(study(np.linspace(0.5, 1, 21), lambda x: x)) == "Possibly"


@pytest.mark.parametrize("slope", [0, 5])
def test_a_gain_and_a_bound_are_seen_under_noise_and_not_in_it(slope):
    rng = np.random.default_rng(0)
    xs = [0.5, *rng.random(19), *rng.random(10) / 100, *1 - rng.random(10) / 100]
    results = [study(xs, lambda x: slope * x + rng.normal()) for _ in range(20)]
    gains = sum(helped(result, None).headline.startswith("Yes") for result in results)
    widenings = sum(advice(result).headline.startswith("Yes") for result in results)
    assert min(gains, widenings) >= 16 if slope else max(gains, widenings) <= 2


def test_a_gain_is_seen_when_nearly_every_trial_was_pruned():
    result = study([0.5, 1.0, *np.linspace(0, 0.9, 12)], lambda x: 1 - x)
    trials = [*result.trials[:2], *(replace(trial, state="pruned") for trial in result.trials[2:])]
    assert helped(replace(result, trials=tuple(trials)), None).headline == "Yes, against the first trial"


def test_a_first_trial_that_only_luck_beats_is_not_improved_on():
    rng = np.random.default_rng(1)
    result = study([0.5, *rng.random(39)], lambda x: 30 * (x - 0.5) ** 2 + rng.normal())
    assert result.best_trial.number != 0
    assert helped(result, None).headline.startswith("Not")


@pytest.mark.parametrize(
    ("dimension", "best", "side", "wider"),
    [
        (bo.Real(1e-3, 1e3, log=True, default=1), 900.0, "upper", bo.Real(1e-3, 1e4, log=True, default=1)),
        (bo.Real(0.1, 0.7), 0.7, "upper", bo.Real(0.1, 1)),
        (bo.Real(0.1, 0.7), 0.1, "lower", bo.Real(0.01, 0.7)),
        (bo.Real(0.3, 0.9, step=0.2), 0.3, "lower", bo.Real(0.1, 0.9, step=0.2)),
        (bo.Real(1000.1, 1000.2), 1000.2, "upper", bo.Real(1000.1, 1000.3)),
        (bo.Real(0, 1e308), 1e308, "upper", None),
        (bo.Integer(2, 6), 2, "lower", bo.Integer(1, 6)),
        (bo.Integer(1, 6), 1, "lower", None),
        (bo.Integer(10, 50, step=20, when={"a": [1]}), 50, "upper", bo.Integer(10, 90, step=20, when={"a": [1]})),
        (bo.Ordinal([64, 32, 16]), 64, "upper", bo.Ordinal([128, 64, 32, 16])),
        (bo.Ordinal([2, 3, 4]), 2, "lower", bo.Ordinal([1, 2, 3, 4])),
        (bo.Real(0, 1), 2.51234, "outside", bo.Real(0, 5)),
        (bo.Categorical(["a"]), "b", "outside", bo.Categorical(["a", "b"])),
    ],
)
def test_a_best_value_on_or_beyond_a_bound_gets_a_wider_dimension(dimension, best, side, wider):
    (bound,) = bounds_reached([{"x": best}], {"x": dimension})
    assert (bound.side, repr(bound.wider)) == (side, repr(wider))


def test_a_value_inside_a_category_and_a_constant_are_on_no_bound():
    space = {"a": bo.Real(1e-3, 1e3, log=True), "b": bo.Categorical([1, 2, 3]), "c": bo.Integer(4, 4)}
    assert list(bounds_reached([{"a": 0.1, "b": 3, "c": 4}], space)) == []


def test_the_advice_on_a_bound_gives_a_line_that_python_takes():
    answer = advice(study(range(2, 12), lambda x: -x, bo.Integer(2, 11)))
    assert answer.headline == "Yes: x"
    assert "x is at its upper bound, 11: if it can go higher" in answer.reason
    assert "update_space=True" in answer.reason
    assert eval(f"{{{answer.code}}}") == {"x": bo.Integer(2, 20)}


def test_a_programs_advice_is_in_the_words_of_its_space_file():
    result = study([0.1, 0.01, *np.geomspace(1e-5, 1e-3, 6)], float, bo.Real(1e-5, 1, log=True), "model.rate")
    answer = advice(replace(result, tools={"metric": "loss"}))
    assert "--update-space" in answer.reason
    assert tomllib.loads(answer.code) == {"model.rate": {"low": 1e-6}}


def test_a_bound_that_cannot_move_or_does_not_matter_is_not_to_be_widened():
    result = study(range(1, 11), float, bo.Integer(1, 20), "leaf")
    search = {"search_cv": {"parameters": {"leaf": "forest__min_samples_leaf"}}}
    assert "can go no lower" in advice(replace(result, tools=search)).reason
    trials = [
        replace(t, params={"x": t.value - 5, "idle": t.number % 3}, value=(t.value - 5) ** 2) for t in result.trials
    ]
    answer = advice(bo.Result(tuple(trials), {"x": bo.Real(-4, 5), "idle": bo.Integer(1, 3)}, "minimize"))
    assert (answer.headline, answer.reason) == ("No", "idle is at its lower bound, 1, but matters little.")


@pytest.mark.parametrize(
    ("outcome", "tuned", "interval", "headline"),
    [
        ("better", 2.5, None, "Cannot tell"),
        ("better", 2.9, [0, 0], "No"),
        ("better", 2.5, [-0.9, 0.1], "Cannot tell"),
        ("within_noise", 2.5, [-0.7, -0.1], "Yes"),
        ("unknown", 2.5, [-0.9, 0.1], "Cannot tell"),
        ("better", 3.3, [0.1, 0.7], "No"),
    ],
)
def test_the_test_rows_outrank_the_folds(outcome, tuned, interval, headline):
    verdict = {
        "outcome": outcome,
        "best_score": -2.0,
        "baseline_score": -3.0,
        "gain": 1.0,
        "margin": 0.5,
        "summary": "",
    }
    result = replace(study([0.5], lambda x: 2.0), tools={"search_cv": {"verdict": verdict}})
    holdout = Holdout(0, 10, tuned, 2.9, 9.0, "untuned", "mean", [], [], [], gain_interval=interval)
    assert helped(result, replace(holdout, verdict="no better than guessing")).headline == "Cannot tell"
    answer = helped(result, holdout)
    assert answer.headline == headline
    assert "score 2, and the untuned ones 3" in answer.reason


def test_what_the_model_misses_is_said_in_a_sentence():
    two = Holdout(0, 132, 0.8, 0.8, 0.7, "", "", ["stayed", "left"], [[94, 6], [17, 15]], [], positive=1)
    assert (
        misses(two) == "It misses 17 of 32 test rows of class 'left', and wrongly says 'left' for 6 of the other 100."
    )
    three = replace(two, labels=list("abc"), confusion=[[9, 1, 0], [0, 1, 1], [0, 0, 0]], positive=None)
    assert misses(three).startswith("It gets 2 of 12 wrong. It misses 1 of 2 test rows of class 'b'")
    assert misses(replace(two, confusion=[[3, 0], [0, 2]])) == "It gets all 5 test rows right."
    regression = replace(two, labels=[], typical_error=1234.5, large_error=5.0e5)
    assert (
        misses(regression) == "Half of its predictions are off by more than 1,230, and one in ten by more than 500,000."
    )


def test_what_matters_is_named_only_where_the_settings_explain_the_values():
    def answer(objective, n_trials=30):
        points = [dict(zip("abc", row, strict=True)) for row in np.random.default_rng(0).random((n_trials, 3))]
        trials = tuple(bo.Trial(n, point, "complete", objective(point)) for n, point in enumerate(points))
        return what_matters(findings_of(bo.Result(trials, dict.fromkeys("abc", bo.Real(0, 1)), "minimize")), ["loss"])

    found = answer(lambda p: p["a"] + 3 * p["b"])
    assert found.headline == "b"
    assert found.reason == "Shares in how loss varies: b 90%, a 10%. 1 other setting has under 5%."
    noise = np.random.default_rng(1)
    # Pure noise passes for a pattern in one study of twenty.
    assert [answer(lambda p: noise.normal()).headline for _ in range(10)].count("Cannot tell") >= 8
    assert answer(lambda p: p["a"], n_trials=3).headline == "Cannot tell"


@pytest.mark.parametrize("best", [25, 7])
def test_the_changed_lines_of_a_space_file_hold_a_best_value_from_between_or_beyond_its_steps(best):
    dimension = bo.Integer(10, 50, step=10)
    result = study([10, 20, 30, 40, 50, 45, 35, 15, 12, best], lambda n: abs(n - best), dimension, "n")
    changed = tomllib.loads(advice(replace(result, tools={"metric": "loss"})).code)["n"]
    assert bo.Integer(**{"low": 10, "high": 50, "step": 10} | changed).find(best) == best


def test_a_step_that_must_go_is_named():
    result = study([0.1, 0.2, 0.3, 0.4, 0.5, 0.45, 0.15, 0.25], lambda x: abs(x - 0.25), bo.Real(0.1, 0.5, step=0.1))
    assert advice(replace(result, tools={"metric": "loss"})).code == "[x]\n# remove step"


@pytest.mark.parametrize(("choices", "added"), [([0.8, 0.9, 0.99], 1), ([0.1, 0.5, 0.9], 1), ([0.1, 0.2, 0.3], 0.4)])
def test_listed_shares_stay_shares(choices, added):
    (bound,) = bounds_reached([{"x": choices[-1]}], {"x": bo.Ordinal(choices)})
    assert bound.wider == bo.Ordinal([*choices, float(added)])


def test_excluded_trials_are_not_called_complete_where_there_is_nothing_to_model():
    result = study([0.1, 0.5, 0.9], float)
    with pytest.raises(ValueError, match=r"\(3 excluded\)"):
        replace(result, trials=tuple(replace(trial, excluded="why") for trial in result.trials)).importances()
